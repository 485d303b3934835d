"""Running a lab's executable for its JSON result."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ..base.course import Lab
from ..base.errors import BAD_USAGE, CANNOT_RUN, FAILED, LabError
from ..base.files import Json, scratch_folder
from .cmake import Build


def run_for_result(
    program: Path, flags: Sequence[str], environment: dict[str, str] | None = None
) -> Json:
    # On a terminal the lab shows its own progress and its own errors.
    errors = None if sys.stderr.isatty() else subprocess.PIPE
    done = subprocess.run(
        [program, "--json", *flags],
        stdout=subprocess.PIPE,
        stderr=errors,
        env=environment,
        text=True,
        errors="replace",
    )
    try:
        # Code outside any function may have printed first.
        result: Json = json.loads(done.stdout[done.stdout.index('{"schema"') :].splitlines()[0])
    except ValueError:
        code = done.returncode if done.returncode in (BAD_USAGE, CANNOT_RUN) else FAILED
        reason = (
            done.stderr or ""
        ).strip() or f"the program ended with code {done.returncode} and no result"
        raise LabError(reason, code) from None
    return result


def result_of(
    build: Build,
    lab: Lab,
    source: Path,
    flags: Sequence[str],
    environment: dict[str, str] | None = None,
) -> Json:
    build.prepare([lab])
    with scratch_folder() as scratch:
        return run_for_result(build.compile(source, lab, scratch), flags, environment)
