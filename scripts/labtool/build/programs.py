"""What the commands that build a program of the user's own have in common."""

from __future__ import annotations

import shutil
import signal
from collections.abc import Sequence
from pathlib import Path

from ..base.errors import LabError
from ..base.terminal import note
from .cmake import Build
from .compiler_line import CompilerLine, Goal, nvcc_line

HEADERS = (".h", ".hpp", ".cuh")
LINKED = (".o", ".a", ".so")


def sources_and_flags(words: Sequence[str]) -> tuple[list[Path], CompilerLine]:
    """The words are those of an nvcc line. Objects and libraries stay with the flags."""
    line = nvcc_line(words[1:] if words and Path(words[0]).name == "nvcc" else words)
    if (
        line.goal not in (Goal.PROGRAM, Goal.OBJECTS)
        or line.is_shared
        or (line.goal is Goal.OBJECTS and not line.is_relocatable)
    ):
        raise LabError(
            "these flags make no program to run; to build in steps, use: scripts/lab with nvcc ..."
        )
    for file in line.files:
        if not Path(file).is_file():
            advice = "" if Path(file).suffix else "; the program's own arguments go after --"
            raise LabError(f"{file} is not a file{advice}")
    files = [file for file in line.files if Path(file).suffix not in LINKED]
    if not files:
        raise LabError("name a source file, such as homework.cu")
    line.inputs = [word for word in line.inputs if word not in files]
    # A * brings headers along.
    sources = [Path(file) for file in files]
    return [source for source in sources if source.suffix not in HEADERS] or sources, line


def build_program(build: Build, sources: list[Path], line: CompilerLine, scratch: Path) -> Path:
    """With -o, a copy is kept."""
    kept = Path(line.output)
    if (
        line.output
        and kept.exists()
        and not (kept.is_file() and kept.read_bytes()[:4] == b"\x7fELF")
    ):
        raise LabError(f"-o {kept} exists and is no program; choose another name")
    build.prepare([])
    program = build.compile_together(sources, scratch, line)
    if line.output:
        kept.unlink(missing_ok=True)
        shutil.copy(program, kept)
    return program


def allowing(kinds: list[str]) -> dict[str, str]:
    return {"LABS_CPU_ALLOW": ",".join(kinds)} if kinds else {}


def following(thread: str | None, block: str | None, launch: int | None) -> dict[str, str]:
    if thread is None and block is None and launch is None:
        return {}
    return {"LABS_CPU_FOLLOW": f"{thread or '0,0,0'},{block or '0,0,0'},{launch or 0}"}


def exit_code_of(status: int) -> int:
    if status < 0:
        note(f"lab: the program was ended by a signal: {signal.strsignal(-status)}")
    return status if status >= 0 else 128 - status
