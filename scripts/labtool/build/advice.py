"""What to do about the compiler's messages that beginners meet most."""

from __future__ import annotations

import re

IN_ANY_PROGRAM = {
    r"__global__ function call must be configured": (
        "A kernel's launch needs <<<blocks, threads>>> between its name and its arguments."
    ),
    r"Unresolved extern function": (
        "A kernel calls a __device__ function that its own file does not define. Define it in a "
        "header, or compile all the files with -rdc=true."
    ),
    r'identifier "std::(cout|cerr)" is undefined in device code': (
        "A kernel cannot use std::cout. Use printf."
    ),
}
IN_A_LAB = {
    r"multiple definition of .main|duplicate symbol: main": (
        "Remove your main: a lab's file has none, because the driver in main.cu has it."
    ),
    r"undefined reference": (
        "The driver calls your functions: keep their names and parameter types, and make sure "
        "that the file is this lab's."
    ),
}


def with_advice(output: str, is_lab: bool) -> str:
    known = IN_ANY_PROGRAM | (IN_A_LAB if is_lab else {})
    advice = [words for pattern, words in known.items() if re.search(pattern, output)]
    return "\n".join([output.rstrip(), *advice])
