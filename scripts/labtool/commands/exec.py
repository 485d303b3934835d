"""scripts/lab exec"""

from __future__ import annotations

import os
import subprocess
from argparse import Namespace

from ..base.files import scratch_folder
from ..base.terminal import note
from ..build import Build
from ..build.programs import allowing, exit_code_of, preprocessor_flags, sources_among


def main(arguments: Namespace) -> int:
    sources = sources_among(arguments.files)
    flags = preprocessor_flags(arguments.folders, arguments.macros)
    build = Build(arguments.backend)
    build.prepare([])
    with scratch_folder() as scratch:
        program = build.compile_together(sources, flags, None, scratch)
        if build.backend == "cpu":
            note("Running on the CPU backend. Any time that this program prints is not a GPU's.")
        environment = os.environ | allowing(arguments.allow)
        return exit_code_of(subprocess.run([program, *arguments.rest], env=environment).returncode)
