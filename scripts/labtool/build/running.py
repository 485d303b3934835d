"""Running a lab's executable for its JSON result."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ..base import machine
from ..base.course import Lab
from ..base.errors import BAD_USAGE, CANNOT_RUN, FAILED, LabError
from ..base.files import Json, scratch_folder, write_json
from ..base.terminal import note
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


def flag_to_borrow(on_cpu: Json, scratch: Path) -> str:
    """Hands a run on a GPU the CPU backend's counts and verdicts."""
    write_json(scratch / "counts.json", on_cpu)
    return f"--counts={scratch / 'counts.json'}"


def flags_for_counts(
    build: Build, lab: Lab, program: Path, source: Path, scratch: Path
) -> list[str]:
    """Only the CPU backend counts, so a table from a GPU borrows its counts."""
    if build.backend == "cpu" or "--counts" not in machine.output_of([program, "--help"]):
        return []
    try:
        counted = result_of(Build("cpu"), lab, source, [])
    except LabError as error:
        note(f"The table has no counts, as the CPU backend could not run this: {error}")
        return []
    return [flag_to_borrow(counted, scratch)]


def result_with_counts(build: Build, lab: Lab, source: Path, flags: Sequence[str]) -> Json:
    build.prepare([lab])
    with scratch_folder() as scratch:
        program = build.compile(source, lab, scratch)
        return run_for_result(
            program, [*flags_for_counts(build, lab, program, source, scratch), *flags]
        )
