"""The commands that build a program of the user's own, for exec and for the stand-in compilers."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..base.files import Json, encode_text
from .compiler_line import CompilerLine

Command = list[str]

# The CPU backend stands in for the first two, and refuses the others' calls by name.
NVIDIAS_LIBRARY = re.compile(
    r"(-l|(.*/)?lib)(cudart|cudadevrt|cublas|cuda|culibos|cudnn|cufft|curand|cusolver|cusparse|"
    r"nccl|npp\w*|nvjpeg|nvrtc|nvToolsExt|nvidia-ml)(Lt)?(_static)?(\.a|\.so[.\d]*)?"
)


def flag_for_preprocessor(flags: Sequence[str], file: Path) -> str:
    """nvcc splits its own flags at commas and hands them to a shell, so these go in a file."""
    file.write_bytes(
        encode_text("\n".join(re.sub(r"""[\s\\'"]""", r"\\\g<0>", flag) for flag in flags))
    )
    return f"-Xcompiler=@{file}"


def standard_of(line: CompilerLine) -> str:
    """The backend's own headers need C++17."""
    year = line.standard[-2:].replace("2a", "20").replace("2b", "23")
    return year if "++" in line.standard and year in ("20", "23") else "17"


def dependency_flags(line: CompilerLine, target: str) -> list[str]:
    """The compiler would name them after its own output, which is only a step on the way."""
    if not line.dependencies:
        return []
    file = [] if "-MF" in line.dependencies else ["-MF", str(Path(target).with_suffix(".d"))]
    has_target = "-MT" in line.dependencies or "-MQ" in line.dependencies
    return [*line.dependencies, *file, *([] if has_target else ["-MT", target])]


def has_relocatable_code(file: str) -> bool:
    path = Path(file)
    return path.suffix in (".o", ".a") and path.is_file() and b"__nv_relfatbin" in path.read_bytes()


class OwnCode:
    def __init__(self, toolchain: Json, line: CompilerLine, scratch: Path) -> None:
        self._tools, self._line, self._scratch = toolchain, line, scratch
        self._is_for_cpu = bool(toolchain["instrumentation"])

    def compile_cuda(self, source: str, target: str) -> Command:
        line = self._line
        first = [*line.device, *dependency_flags(line, target)]
        first += ["-rdc=true"] if line.is_relocatable else []
        first += [flag_for_preprocessor([*line.preprocessor, *line.host], self._scratch / "flags")]
        if self._is_for_cpu:
            flags = [f"-std=gnu++{standard_of(line)}", *line.host, *(f"--first={f}" for f in first)]
            flags += self._tools["for_sm_90a"] if line.names_sm_90a else []
        else:
            flags = [f"-std=c++{standard_of(line)}", *first]
        return [*self._tools["compile_own"], *flags, "-o", target, "-c", source]

    def compile_host(self, source: str, target: str, language: str) -> Command:
        line, tools = self._line, self._tools
        reading = [*line.preprocessor, *self.header_flags()]
        first = [*reading, *dependency_flags(line, target)]
        is_for_language = ("++" in line.standard) == (language == "c++")
        standard = [f"-std={line.standard}"] if line.standard and is_for_language else []
        plain = [tools["linker"], "-x", language, *standard, *line.host]
        if language == "c++" and self._is_for_cpu:
            included = subprocess.run([*plain, *reading, "-M", source], capture_output=True).stdout
            if re.search(rb"/cuda(_runtime_api)?\.h", included):
                flags = [f"-std=gnu++{standard_of(line)}", *line.host, "--host-code"]
                flags += (f"--first={flag}" for flag in first)
                return [*tools["compile_own"], *flags, "-o", target, "-c", source]
        return [*plain, *tools["instrumentation"], *first, "-o", target, "-c", source]

    def header_flags(self) -> list[str]:
        return [flag for folder in self._tools["headers"] for flag in ("-isystem", folder)]

    def link_device_code(self, inputs: Sequence[str], target: str) -> list[Command]:
        """The CPU backend links PTX when it runs. This still tells what is needed, or missing."""
        linked = [word for word in inputs if not word.startswith(("-Wl,", "-r"))]
        linked = [word for word in linked if not NVIDIAS_LIBRARY.fullmatch(word)]
        folders = [Path(word[2:]) for word in linked if word.startswith("-L")]
        libraries = [f"lib{word[2:]}.a" for word in linked if word.startswith("-l")]
        archives = [str(folder / library) for folder in folders for library in libraries]
        if not any(map(has_relocatable_code, [*linked, *archives])):
            return []
        return [[*self._tools["device_link"], *linked, "-o", target]]

    def stand_in_for_device_link(self, linked: Path, target: str) -> Command:
        """Like the real object, it registers each file, and brings in the members of archives."""
        symbols = linked.read_bytes().decode("latin-1") if linked.exists() else ""
        lines = ["void cudacpu_register_linked(void*, void*);"]
        for name in sorted(set(re.findall(r"__fatbinwrap_\w+", symbols, re.ASCII))):
            lines += [f"extern char {name}; __attribute__((used)) static char* of{name} = &{name};"]
        for name in sorted(set(re.findall(r"__cudaRegisterLinkedBinary_\w+", symbols, re.ASCII))):
            lines += [
                f"__attribute__((weak)) void {name}(void* callback, void* code)",
                "{ cudacpu_register_linked(callback, code); }",
            ]
        source = self._scratch / "members.c"
        source.write_text("\n".join(lines))
        return [self._tools["linker"], "-x", "c", "-fPIC", "-c", str(source), "-o", target]

    def link(self, inputs: Sequence[str], program: str) -> Command:
        tools, line = self._tools, self._line
        if self._is_for_cpu:
            inputs = [word for word in inputs if not NVIDIAS_LIBRARY.fullmatch(word)]
        ours = ["-shared"] if line.is_shared else [*tools["own_libraries"], *tools["libraries"]]
        return [tools["linker"], *line.host, *inputs, "-o", program, *ours]
