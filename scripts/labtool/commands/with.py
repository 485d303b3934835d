"""scripts/lab with"""

from __future__ import annotations

import os
import shutil
import subprocess
from argparse import Namespace
from pathlib import Path

from ..base.errors import LabError
from ..base.files import locked, scratch_folder
from ..base.terminal import note
from ..build import Build, stand_ins
from ..build.programs import exit_code_of


def main(arguments: Namespace) -> int:
    command = arguments.words
    if not command:
        raise LabError("with needs a command, as in: scripts/lab with make")
    build = Build("cpu")
    build.prepare([])
    with locked(build.folder):
        root = stand_ins.install(build.folder, build.toolchain)
    environment = os.environ | stand_ins.environment_with(root)
    if not shutil.which(command[0], path=environment["PATH"]):
        raise LabError(f"{command[0]} is no command that can be found or run")
    note(
        "Here nvcc builds for the CPU backend. Any time that such a program prints is not a GPU's."
    )
    with scratch_folder() as scratch:
        witness = scratch / "nvcc"
        environment[stand_ins.WITNESS] = str(witness)
        status = subprocess.run(command, env=environment).returncode
        is_a_build = Path(command[0]).name in ("make", "ninja") or "--build" in command
        if is_a_build and not witness.exists() and "clean" not in command:
            note(
                "The CPU backend's nvcc was not called. If the project was built for a GPU before, "
                "clean it first. If it names nvcc by a full path, override that, as in: "
                "scripts/lab with make NVCC=nvcc"
            )
    return exit_code_of(status)
