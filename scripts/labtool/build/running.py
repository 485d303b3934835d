"""Running a lab's executable for its JSON result."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from ..base.course import Lab
from ..base.errors import BAD_USAGE, CANNOT_RUN, FAILED, LabError
from ..base.files import Json, scratch_folder, write_json
from ..base.terminal import note
from .cmake import Build


def result_in(output: str) -> Json:
    """Raises ValueError if there is none. Code outside any function may have printed first."""
    result: Json = json.loads(output[output.index('{"schema"') :].split("\n")[0])
    return result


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
        return result_in(done.stdout)
    except ValueError:
        code = done.returncode if done.returncode in (BAD_USAGE, CANNOT_RUN) else FAILED
        reason = (
            done.stderr or ""
        ).strip() or f"the program ended with code {done.returncode} and no result"
        raise LabError(reason, code) from None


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


class Program(Protocol):
    """A lab's file, compiled."""

    viewer: Path  # an executable of the lab that may be trusted to print a result
    caution: str  # why its results prove nothing

    def result(self, flags: Sequence[str], on_cpu: Json | None = None) -> Json: ...

    def output_under(self, tool: Sequence[str], flags: Sequence[str]) -> str: ...

    def attach(self, tool: Sequence[str], flags: Sequence[str], settings: dict[str, str]) -> int:
        """Runs it at the terminal, and returns the exit code."""


class OwnProgram:
    """The user's own work, which runs with their rights."""

    caution = ""

    def __init__(
        self, build: Build, lab: Lab, source: Path, scratch: Path, flags: Sequence[str] = ()
    ) -> None:
        self.viewer = build.compile(source, lab, scratch, flags=flags)

    def result(self, flags: Sequence[str], on_cpu: Json | None = None) -> Json:
        borrowed = [flag_to_borrow(on_cpu, self.viewer.parent)] if on_cpu else []
        return run_for_result(self.viewer, [*flags, *borrowed])

    def output_under(self, tool: Sequence[str], flags: Sequence[str]) -> str:
        command = [*tool, str(self.viewer), *flags]
        return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout

    def attach(self, tool: Sequence[str], flags: Sequence[str], settings: dict[str, str]) -> int:
        return subprocess.run([*tool, self.viewer, *flags], env=os.environ | settings).returncode


def own_flags(program: Path) -> list[str]:
    """The flags of this lab that not every lab takes."""
    done = subprocess.run([program, "--flags"], capture_output=True, check=False)
    try:
        return [str(flag) for flag in json.loads(done.stdout)]
    except (ValueError, TypeError):
        return []  # a program that is this broken says why when it runs


def flags_for_counts(
    build: Build, lab: Lab, program: Path, source: Path, scratch: Path
) -> list[str]:
    """Only the CPU backend counts, so a table from a GPU borrows its counts."""
    if build.backend == "cpu" or "--counts" not in own_flags(program):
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
