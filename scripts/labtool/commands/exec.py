"""scripts/lab exec"""

from __future__ import annotations

import signal
import subprocess
from argparse import Namespace

from ..base.errors import LabError
from ..base.files import scratch_folder
from ..base.terminal import note
from ..build import Build


def main(arguments: Namespace) -> int:
    if not arguments.file.is_file():
        raise LabError(f"{arguments.file} is not a file")
    build = Build(arguments.backend)
    build.prepare([])
    with scratch_folder() as scratch:
        program = build.compile(arguments.file, None, scratch)
        if build.backend == "cpu":
            note("Running on the CPU backend. Any time that this program prints is not a GPU's.")
        status = subprocess.run([program, *arguments.rest]).returncode
    if status < 0:
        note(f"lab: the program was ended by a signal: {signal.strsignal(-status)}")
    return status if status >= 0 else 128 - status
