"""What a command line of nvcc's, or of the C++ compiler's, asks for."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from ..base.errors import LabError
from ..base.files import read_text


class Goal(Enum):
    PROGRAM = auto()
    OBJECTS = auto()
    LIBRARY = auto()
    DEVICE_LINK = auto()
    OTHER = auto()  # such as preprocessing, which is the real compiler's job


@dataclass
class CompilerLine:
    goal: Goal = Goal.PROGRAM
    inputs: list[str] = field(default_factory=list)  # and the linker's flags, whose order counts
    output: str = ""
    language: str = ""
    standard: str = ""
    preprocessor: list[str] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)
    device: list[str] = field(default_factory=list)
    host: list[str] = field(default_factory=list)
    architectures: list[str] = field(default_factory=list)
    portable_words: list[str] = field(default_factory=list, compare=False)  # for the real nvcc
    names_sm_90a: bool = False
    is_relocatable: bool = False
    is_shared: bool = False
    is_verbose: bool = False
    runs: bool = False

    @property
    def files(self) -> list[str]:
        return [word for word in self.inputs if not word.startswith("-")]


def value_after(flag: str, words: Iterator[str]) -> str:
    value = next(words, None)
    if value is None:
        raise LabError(f"{flag} needs a value")
    return value


def words_of(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        raise LabError(f"these flags have an open quote: {text}") from None


def add_macro(line: CompilerLine, macro: str) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*([=(].*)?", macro, re.DOTALL):
        raise LabError(f"-D {macro} is not NAME or NAME=VALUE")
    line.preprocessor.append(f"-D{macro}")


# The backend chooses how host code is optimised, and needs its lines.
HOST_IGNORED = (
    r"-(O\w*|flto.*|f(no-)?fat-lto-objects|Werror.*|static|s|g0|gsplit-dwarf|fsanitize-.*)"
)
HOST_WITH_VALUE = r"(-[IDULlox]|-M[FTQ]|-include|-imacros|-isystem|-iquote|-idirafter)(.*)"


def add_host_flags(line: CompilerLine, flags: Sequence[str]) -> None:
    words = iter(flags)
    for word in words:
        if word.startswith("@"):
            add_host_flags(line, words_of(read_text(Path(word[1:]))))
        elif not word.startswith("-"):
            line.inputs.append(word)
        elif found := re.fullmatch(HOST_WITH_VALUE, word, re.DOTALL):
            add_host_value(line, found[1], found[2] or value_after(word, words))
        elif word in ("-Xlinker", "-z", "-u"):
            flag = "" if word == "-Xlinker" else f"{word},"
            line.inputs.append(f"-Wl,{flag}{value_after(word, words)}")
        elif word.startswith("-Wl,") or word == "-rdynamic":
            line.inputs.append(word)
        elif word.startswith("-fsanitize="):
            raise LabError(f"{word} cannot be used on the CPU backend, which has its own checks")
        elif word.startswith("-std="):
            line.standard = word.removeprefix("-std=")
        elif word in ("-MD", "-MMD", "-MP"):
            line.dependencies.append(word)
        elif word in ("-E", "-S", "-M", "-MM", "-fsyntax-only", "-r", "-"):
            line.goal = Goal.OTHER
        elif word == "-c":
            line.goal = Goal.OTHER if line.goal is Goal.OTHER else Goal.OBJECTS
        elif word == "-shared":
            line.is_shared = True
        elif word == "--param":
            line.host.append(f"--param={value_after(word, words)}")
        elif not re.fullmatch(HOST_IGNORED, word):
            line.host.append(word)


def add_host_value(line: CompilerLine, flag: str, value: str) -> None:
    if flag == "-o":
        line.output = value
    elif flag == "-x":
        line.language = value
    elif flag == "-D":
        add_macro(line, value)
    elif flag in ("-L", "-l"):
        line.inputs.append(flag + value)
    elif flag.startswith("-M"):
        line.dependencies += [flag, value]
    else:
        line.preprocessor += [flag + value] if len(flag) == 2 else [flag, value]


def host_line(words: Sequence[str]) -> CompilerLine:
    line = CompilerLine()
    add_host_flags(line, words)
    return line


def flags_named(names: str) -> dict[str, str]:
    """Each is SHORT or SHORT/LONG. nvcc takes either with one dash or two."""
    return {name: pair.split("/")[0] for pair in names.split() for name in pair.split("/")}


LIKE_THE_HOSTS = flags_named(
    "I/include-path D/define-macro U/undefine-macro L/library-path l/library o/output-file x "
    "include/pre-include isystem/system-include MF/dependency-output MT/dependency-target-name"
)
FOR_THE_DEVICE_WITH_VALUE = flags_named(
    "ftz prec-div prec-sqrt fmad maxrregcount Xptxas/ptxas-options Xcudafe default-stream "
    "diag-suppress diag-warn diag-error"
)
IGNORED_WITH_VALUE = flags_named(
    "O/optimize m/machine ccbin/compiler-bindir cudart cudadevrt keep-dir t/threads Werror "
    "Xnvlink/nvlink-options Xfatbin/fatbin-options dopt split-compile code/gpu-code "
    "target-dir/target-directory"
)
WITH_VALUE = (
    LIKE_THE_HOSTS
    | FOR_THE_DEVICE_WITH_VALUE
    | IGNORED_WITH_VALUE
    | flags_named(
        "std arch/gpu-architecture gencode/generate-code rdc/relocatable-device-code "
        "Xcompiler/compiler-options Xlinker/linker-options optf/options-file"
    )
)
FOR_THE_DEVICE = flags_named(
    "use_fast_math expt-relaxed-constexpr extended-lambda/expt-extended-lambda restrict "
    "res-usage/resource-usage Wreorder Wext-lambda-captures-this Wno-deprecated-declarations"
)
IGNORED = flags_named(
    "G/device-debug lineinfo/generate-line-info Wno-deprecated-gpu-targets keep save-temps link "
    "allow-unsupported-compiler src-in-ptx/source-in-ptx no-compress pg/profile dlto "
    "extra-device-vectorization err-no/display-error-number forward-unknown-to-host-linker"
)
FOR_THE_REAL_NVCC = flags_named(
    "V/version h/help E/preprocess M/generate-dependencies MM/generate-nonsystem-dependencies ptx "
    "cubin fatbin code-ls/list-gpu-code arch-ls/list-gpu-arch"
)
SWITCHES = (
    FOR_THE_DEVICE
    | IGNORED
    | FOR_THE_REAL_NVCC
    | flags_named(
        "c/compile dc/device-c dw/device-w dlink/device-link lib run v/verbose g/debug shared "
        "w/disable-warnings MD/generate-dependencies-with-compile MP/generate-dependency-targets "
        "MMD/generate-nonsystem-dependencies-with-compile "
        "forward-unknown-to-host-compiler/forward-unknown-opts"
    )
)
GOALS = {"c": Goal.OBJECTS, "dc": Goal.OBJECTS, "dw": Goal.OBJECTS}
GOALS |= {"lib": Goal.LIBRARY, "dlink": Goal.DEVICE_LINK}


class NvccReader:
    def __init__(self, splits_lists: bool) -> None:
        self.line = CompilerLine()
        self._splits_lists = splits_lists
        self._forwards_unknown = False

    def read(self, flags: Sequence[str]) -> None:
        words = iter(flags)
        for word in words:
            name, equals, value = word.lstrip("-").partition("=")
            taken = [word]
            if not word.startswith("-"):
                self.line.inputs.append(word)
            elif name in SWITCHES and not equals:
                self._switch(SWITCHES[name])
            elif name in WITH_VALUE:
                taken += [] if equals else [value_after(word, words)]
                self._value(WITH_VALUE[name], value if equals else taken[1])
                # It may name a card or a compiler that this toolkit has dropped.
                if WITH_VALUE[name] in ("arch", "gencode", "code", "ccbin", "optf"):
                    taken = []
            elif re.fullmatch(r"-([IDUL].+|l.+|O\d|m64|t\d+)", word, re.DOTALL):
                self._value(word[1], word[2:])
            elif self._forwards_unknown:
                add_host_flags(self.line, [word])
            else:
                is_hosts = word.startswith(("-W", "-f", "-m", "-pthread"))
                raise LabError(
                    f"{word} is no flag of nvcc's that can be used here; "
                    + (
                        f"for the host's compiler, write -Xcompiler {word}"
                        if is_hosts
                        else "docs/own-programs.md lists those that can"
                    )
                )
            self.line.portable_words += taken

    def _switch(self, name: str) -> None:
        line = self.line
        if name in FOR_THE_REAL_NVCC or line.goal is Goal.OTHER:
            line.goal = Goal.OTHER
        elif name in GOALS:
            line.goal = GOALS[name]
        if name in FOR_THE_DEVICE or name == "w":
            line.device.append(f"-{name}")
        if name in ("g", "w", "shared", "MD", "MMD", "MP"):
            add_host_flags(line, [f"-{name}"])
        line.is_relocatable |= name == "dc"
        line.is_verbose |= name == "v"
        line.runs |= name == "run"
        self._forwards_unknown |= name == "forward-unknown-to-host-compiler"

    def _value(self, name: str, value: str) -> None:
        line = self.line
        if name in LIKE_THE_HOSTS:
            is_list = self._splits_lists and name in "IDULl" and not re.search(r'["(\\]', value)
            for part in filter(None, value.split(",") if is_list else [value]):
                add_host_value(line, f"-{name}", part)
        elif name in FOR_THE_DEVICE_WITH_VALUE:
            line.device.append(f"-{name}={value}")
            if name == "default-stream" and value == "per-thread":  # for the host's files too
                add_macro(line, "CUDA_API_PER_THREAD_DEFAULT_STREAM=1")
        elif name in ("Xcompiler", "Xlinker"):
            parts = re.split(r"(?<!\\),", value)
            flags = [flag for part in parts for flag in words_of(part)]
            add_host_flags(line, flags if name == "Xcompiler" else [f"-Wl,{f}" for f in flags])
        elif name == "optf":
            self.read(words_of(read_text(Path(value))))
        elif name in ("arch", "gencode"):
            line.architectures += re.findall(r"(?:compute|sm)_(\d+)", value)[:1]
            line.names_sm_90a |= "_90a" in value
        elif name == "std":
            if not re.fullmatch(r"c\+\+(03|11|14|17|20|23)", value):
                raise LabError(f"-std={value} is no standard that nvcc knows, such as c++17")
            line.standard = value
        elif name == "rdc":
            line.is_relocatable = value == "true"


def nvcc_line(words: Sequence[str], splits_lists: bool = False) -> CompilerLine:
    """nvcc itself splits -I, -D and the like at commas."""
    reader = NvccReader(splits_lists)
    reader.read(words)
    line = reader.line
    line.inputs.sort(key=lambda word: word.startswith("-l"))  # nvcc puts libraries last
    return line
