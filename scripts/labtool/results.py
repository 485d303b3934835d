"""Running a lab's executable for its JSON result."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .build import Build
from .course import Lab
from .errors import BAD_USAGE, CANNOT_RUN, FAILED, LabError
from .files import Json

RESULT_SCHEMA = 1


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="lab-") as folder:
        yield Path(folder)


def run_for_result(program: Path, flags: Sequence[str]) -> Json:
    # On a terminal the lab shows its own progress and its own errors.
    errors = None if sys.stderr.isatty() else subprocess.PIPE
    done = subprocess.run(
        [program, "--json", *flags],
        stdout=subprocess.PIPE,
        stderr=errors,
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


def result_of(build: Build, lab: Lab, source: Path, flags: Sequence[str]) -> Json:
    build.prepare([lab])
    with scratch_folder() as scratch:
        return run_for_result(build.compile(source, lab, scratch), flags)


def open_tasks(result: Json, stretch: bool = False) -> list[Json]:
    """Failed tasks, and the ones still to do. Open stretch tasks count only on request."""
    return [
        task
        for task in result["tasks"]
        if task["status"] == "fail"
        or (task["status"] == "todo" and (stretch or not task["stretch"]))
    ]


def figure_text(value: float) -> str:
    """Rounded as the labs' own tables round."""
    size = abs(value)
    if value == int(value) or size >= 100:
        return f"{value:.0f}"
    return f"{value:.{1 if size >= 10 else 2 if size >= 1 else 3 if size >= 0.01 else 5}f}"


def row_text(row: Json) -> str:
    if row["value"] is not None:
        return f"{figure_text(row['value'])} {row['unit']}".strip()
    return str(row["text"] or row["status"].replace("needs_gpu", "needs a GPU"))
