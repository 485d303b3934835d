"""What the commands that build a program of the user's own have in common."""

from __future__ import annotations

import re
import signal
from pathlib import Path

from ..base.errors import LabError
from ..base.terminal import note

HEADERS = (".h", ".hpp", ".cuh")


def sources_among(files: list[Path]) -> list[Path]:
    for file in files:
        if not file.is_file():
            raise LabError(f"{file} is not a file")
    # A * brings headers along.
    return [file for file in files if file.suffix not in HEADERS] or files


def preprocessor_flags(folders: list[Path], macros: list[str]) -> list[str]:
    for folder in folders:
        if not folder.is_dir():
            raise LabError(f"-I {folder} is not a folder")
    for macro in macros:
        if not re.fullmatch(r"[A-Za-z_]\w*([=(].*)?", macro):
            raise LabError(f"-D {macro} is not NAME or NAME=VALUE")
    return [f"-I{folder.absolute()}" for folder in folders] + [f"-D{macro}" for macro in macros]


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
