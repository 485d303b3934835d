"""scripts/lab run"""

from __future__ import annotations

import subprocess
from argparse import Namespace
from contextlib import suppress

from ..base.errors import BAD_USAGE, CANNOT_RUN, FAILED, CompileError, LabError
from ..base.files import scratch_folder
from ..base.terminal import note
from ..build import Build
from ..build.cmake import require_source_text
from ..build.running import flags_for_counts
from .choice import chosen_labs


def main(arguments: Namespace) -> int:
    labs = chosen_labs(arguments.labs, arguments.solution)
    for lab in labs:
        lab.source(arguments.solution)
    targets = [lab.name + ("_solution" if arguments.solution else "") for lab in labs]
    build = Build(arguments.backend)
    build.prepare([])
    all_built = False
    with suppress(CompileError):  # one broken file must not hide the other labs
        build.make(targets)
        all_built = True

    exit_code = 0
    for lab, target in zip(labs, targets):
        try:
            if not all_built:
                require_source_text(lab.source(arguments.solution))
                build.make([target])
        except LabError as error:
            note(f"lab: {error}")
            exit_code = FAILED
            continue
        program, source = build.executable(target), lab.source(arguments.solution)
        with scratch_folder() as scratch:
            counts = flags_for_counts(build, lab, program, source, scratch)
            status = subprocess.run([program, *counts, *arguments.rest]).returncode
        if status in (BAD_USAGE, CANNOT_RUN):
            return status
        exit_code = FAILED if status != 0 else exit_code
        if target != targets[-1] and not {"--json", "--stable"} & set(arguments.rest):
            print()
    return exit_code
