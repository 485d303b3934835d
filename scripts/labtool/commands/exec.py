"""scripts/lab exec"""

from __future__ import annotations

import os
import subprocess
from argparse import Namespace

from ..base.errors import LabError
from ..base.files import scratch_folder
from ..base.terminal import note, printable
from ..build import Build
from ..build.profiling import modelling, watching_environment
from ..build.programs import allowing, build_program, exit_code_of, following, sources_and_flags


def main(arguments: Namespace) -> int:
    sources, line = sources_and_flags(arguments.words)
    environment = os.environ | allowing(arguments.allow)
    card = getattr(arguments, "model", None)
    if card is not None:
        if arguments.backend == "gpu":
            raise LabError("--model is for the CPU backend; a GPU measures its own times")
        environment = watching_environment() | allowing(arguments.allow) | modelling(card)
    followed = following(
        *(getattr(arguments, flag, None) for flag in ("thread", "block", "launch"))
    )
    if followed and arguments.backend == "gpu":
        raise LabError("--thread and --block are for the CPU backend")
    environment |= followed
    build = Build(arguments.backend if card is None and not followed else "cpu")
    with scratch_folder() as scratch:
        program = build_program(build, sources, line, scratch)
        if card is not None:
            note(
                "Running on the CPU backend. Events answer in time modelled for "
                f"{printable(card)}, which is not measured. The host's own clocks stay real."
            )
        elif build.backend == "cpu":
            note("Running on the CPU backend. Any time that this program prints is not a GPU's.")
        return exit_code_of(subprocess.run([program, *arguments.rest], env=environment).returncode)
