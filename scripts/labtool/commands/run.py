"""scripts/lab run"""

from __future__ import annotations

import subprocess
from argparse import Namespace
from contextlib import suppress

from ..base.course import find_labs
from ..base.errors import BAD_USAGE, CANNOT_RUN, FAILED, CompileError
from ..base.terminal import note
from ..build import Build


def main(arguments: Namespace) -> int:
    labs = find_labs(arguments.labs)
    for lab in labs:
        lab.source(arguments.solution)
    targets = [lab.name + ("_solution" if arguments.solution else "") for lab in labs]
    build = Build(arguments.backend)
    build.prepare(labs)
    all_built = False
    with suppress(CompileError):  # one broken file must not hide the other labs
        build.make(targets)
        all_built = True

    exit_code = 0
    for target in targets:
        try:
            if not all_built:
                build.make([target])
        except CompileError as error:
            note(f"lab: {error}")
            exit_code = FAILED
            continue
        status = subprocess.run([build.executable(target), *arguments.rest]).returncode
        if status in (BAD_USAGE, CANNOT_RUN):
            return status
        exit_code = FAILED if status != 0 else exit_code
        if target != targets[-1] and not {"--json", "--stable"} & set(arguments.rest):
            print()
    return exit_code
