"""scripts/lab exec"""

from __future__ import annotations

import os
import re
import signal
import subprocess
from argparse import Namespace

from ..base.errors import LabError
from ..base.files import scratch_folder
from ..base.terminal import note
from ..build import Build

HEADERS = (".h", ".hpp", ".cuh")


def preprocessor_flags(arguments: Namespace) -> list[str]:
    for folder in arguments.folders:
        if not folder.is_dir():
            raise LabError(f"-I {folder} is not a folder")
    for macro in arguments.macros:
        if not re.fullmatch(r"[A-Za-z_]\w*([=(].*)?", macro):
            raise LabError(f"-D {macro} is not NAME or NAME=VALUE")
    folders = [f"-I{folder.absolute()}" for folder in arguments.folders]
    return folders + [f"-D{macro}" for macro in arguments.macros]


def main(arguments: Namespace) -> int:
    for file in arguments.files:
        if not file.is_file():
            raise LabError(f"{file} is not a file")
    # A * brings headers along.
    sources = [file for file in arguments.files if file.suffix not in HEADERS] or arguments.files
    flags = preprocessor_flags(arguments)
    build = Build(arguments.backend)
    build.prepare([])
    with scratch_folder() as scratch:
        program = build.compile_together(sources, flags, None, scratch)
        if build.backend == "cpu":
            note("Running on the CPU backend. Any time that this program prints is not a GPU's.")
        allowed = {"LABS_CPU_ALLOW": ",".join(arguments.allow)} if arguments.allow else {}
        status = subprocess.run([program, *arguments.rest], env=os.environ | allowed).returncode
    if status < 0:
        note(f"lab: the program was ended by a signal: {signal.strsignal(-status)}")
    return status if status >= 0 else 128 - status
