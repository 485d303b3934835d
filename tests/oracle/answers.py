"""Runs the instructions and the kernels on a backend.

On a GPU, this records the answers that the engine is held to:
    PYTHONPATH=scripts:tests python3 -m oracle.answers tests/oracle/h100.json
"""

import hashlib
import json
import math
import os
import subprocess
import sys
import time
from array import array
from pathlib import Path

from labtool.base import machine
from labtool.base.files import scratch_folder
from labtool.build import Build

from . import kernels
from .forms import all_forms
from .operands import CASES, as_float, operands, width

RECORDED = Path(__file__).with_name("h100.json")
BLOCK = 128
# Of an approximate instruction, whose answers cannot be stored as a digest.
SAMPLED = range(0, CASES, 9)


def digest(content):
    return hashlib.sha256(content).hexdigest()[:16]


def output_of(build, source, given, size):
    build.prepare([])
    with scratch_folder() as scratch:
        (scratch / "generated.cu").write_text(source)
        (scratch / "in").write_bytes(given)
        sources = [Path(__file__).with_name("main.cu"), scratch / "generated.cu"]
        program = build.compile_together(sources, scratch, warn=lambda _: None)
        subprocess.run([program, scratch / "in", scratch / "out", str(size)], check=True)
        return (scratch / "out").read_bytes()


def assembly(form):
    """The form between moves from and to the 64-bit values %0 to %5."""

    def register(name, kind):
        return f".reg .{'pred' if width(kind) == 1 else f'b{width(kind)}'} {name};"

    before = [register(*pair) for pair in [*zip("de", form.results), *zip("abcx", form.operands)]]
    after = []
    for number, (name, bits) in enumerate(zip("abcx", map(width, form.operands)), 2):
        before += [
            f"setp.ne.u64 {name}, %{number}, 0;"
            if bits == 1
            else f"cvt.u{bits}.u64 {name}, %{number};"
        ]
    for number, (name, bits) in enumerate(zip("de", map(width, form.results))):
        after += [
            f"selp.u64 %{number}, 1, 0, {name};"
            if bits == 1
            else f"cvt.u64.u{bits} %{number}, {name};"
        ]
    if "_at" in form.text:
        for number, space in enumerate(["global", "shared", "local"], 6):
            before += [f".reg .b64 {space}_at; cvta.to.{space}.u64 {space}_at, %{number};"]
    return " ".join(["{", *before, form.text.replace("%", "%%"), *after, "}"])


def instruction_program(forms):
    """The source, and its input."""
    tables = {}
    source, launches = ["using Word = unsigned long long;"], []
    for first in range(0, len(forms), 50):
        source += [
            f"__global__ void forms{first}(const Word* in, ulonglong2* out) {{",
            f"__shared__ ulonglong2 shared[{BLOCK}]; ulonglong2 local;",
            f"const int i = blockIdx.x * {BLOCK} + threadIdx.x; Word d, e;",
        ]
        for number, form in enumerate(forms[first : first + 50], first):
            starts = [
                tables.setdefault(key, len(tables) * CASES) for key in zip(form.operands, range(4))
            ]
            inputs = [f"in[{start} + i]" for start in starts] + ["0ull"] * (4 - len(starts))
            result = f"out[{number * CASES} + i]"
            inputs += [f"&{result}", "&shared[threadIdx.x]", "&local"]
            bound = ", ".join(f'"l"({value})' for value in inputs)
            source += [
                f'd = e = 0; asm volatile("{assembly(form)}"',
                f' : "+l"(d), "+l"(e) : {bound} : "memory");',
                f"{result} = {{d, e}};",
            ]
        source += ["}"]
        launches += [f"forms{first}<<<{CASES // BLOCK}, {BLOCK}>>>(in, (ulonglong2*)out);"]
    source += ["void launch_all(const Word* in, unsigned* out) {", *launches, "}"]
    return "\n".join(source), b"".join(array("Q", operands(*key)).tobytes() for key in tables)


def name_of(form):
    return f"{form.text} ({' '.join(form.results)})"


def answer_of(form, words):
    if form.error:
        return " ".join(f"{words[2 * case]:x}" for case in SAMPLED)
    for place, kind in enumerate(form.results):
        for at in range(place, len(words), 2) if kind == "f64" else []:
            if math.isnan(as_float(kind, words[at])):  # which NaN is left open by the manual
                words[at] = 2**64 - 1
    return digest(words.tobytes())


def instruction_results(build):
    """The digest of the operands, and each form with its results."""
    forms = all_forms()
    source, given = instruction_program(forms)
    words = array("Q", output_of(build, source, given, len(forms) * CASES * 16))
    parts = (words[2 * CASES * number : 2 * CASES * (number + 1)] for number in range(len(forms)))
    return digest(given), list(zip(forms, parts))


def kernel_answers(build):
    source, size = kernels.source(), 4 * (kernels.THREADS + 4)
    output = output_of(build, source, b"-", kernels.COUNT * size)
    return digest(source.encode()), [
        digest(output[at : at + size]) for at in range(0, len(output), size)
    ]


def record(path):
    build = Build("gpu")
    operands_digest, results = instruction_results(build)
    # This leaves the PTX as it is. Optimised by CUDA 13.0's ptxas, kernel 50 ends in an illegal
    # instruction on an H100.
    os.environ["NVCC_APPEND_FLAGS"] = "-Xptxas=-O0"
    source_digest, answers = kernel_answers(build)
    (card,) = machine.query_gpus(["name", "driver_version"])
    recording = card | {
        "nvcc": machine.output_of([build.toolchain["nvcc"], "--version"]).splitlines()[-2],
        "date": time.strftime("%Y-%m-%d"),
        "operands": operands_digest,
        "instructions": {name_of(form): answer_of(form, words) for form, words in results},
        "kernel_source": source_digest,
        "kernels": answers,
    }
    path.write_text(json.dumps(recording, indent=0) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
