"""scripts/lab run"""

from __future__ import annotations

import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from ..base import machine
from ..base.course import Lab
from ..base.errors import BAD_USAGE, CANNOT_RUN, FAILED, CompileError, LabError
from ..base.files import Json, scratch_folder, write_json
from ..base.terminal import note
from ..build import Build
from ..build.cmake import require_source_text
from ..build.running import flags_for_counts, result_in
from ..report.summary import summary
from .choice import chosen_labs

Run = subprocess.CompletedProcess[str]

# With one of these a lab prints no table, so there is nothing to sum up.
WITHOUT_TABLE = {"--json", "--stable", "--help", "-h", "--flags", "--scene", "--task", "--sealed"}


def reference_flags(flags: list[str]) -> list[str]:
    """The only ones that showing a saved result needs again."""
    return [
        flag
        for previous, flag in zip(["", *flags], flags)
        if "--reference" in (previous, flag.partition("=")[0])
    ]


def run_for_json(program: Path, flags: Sequence[str], is_ahead: bool = False) -> Run:
    """A run ahead of its turn keeps its messages until then."""
    return subprocess.run(
        [program, "--json", *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE if is_ahead else None,
        encoding="utf-8",
        errors="replace",
    )


@contextmanager
def running_ahead(programs: Sequence[Path]) -> Iterator[dict[Path, Future[Run]]]:
    pool = ThreadPoolExecutor(machine.parallel_jobs())
    order = [*programs[-1:], *programs[:-1]]  # the last lab takes a third of the time of all
    try:
        yield {program: pool.submit(run_for_json, program, [], True) for program in order}
    finally:
        pool.shutdown(cancel_futures=True)


def show(done: Run, program: Path, flags: list[str], scratch: Path) -> tuple[int, Json | None]:
    """Prints what a plain run prints, and returns its exit code and its result."""
    print(done.stderr or "", end="", file=sys.stderr)
    try:
        result = result_in(done.stdout)
    except ValueError:
        print(done.stdout, end="")
        return done.returncode or FAILED, None
    write_json(scratch / "result.json", result)
    shown = subprocess.run([program, "--show", scratch / "result.json", *reference_flags(flags)])
    return done.returncode or shown.returncode, result


def build_each(build: Build, labs: Sequence[Lab], solution: bool) -> dict[Lab, Path | LabError]:
    """Each lab's executable, or why it has none. One broken file must not hide the other labs."""
    targets = {lab: lab.name + ("_solution" if solution else "") for lab in labs}
    built: dict[Lab, Path | LabError] = {lab: build.executable(targets[lab]) for lab in labs}
    try:
        build.prepare(labs, list(targets.values()))
    except CompileError:
        broken = build.prepare_what_builds(labs)
        built.update(broken)
        for lab in (lab for lab in labs if lab not in broken):
            try:
                require_source_text(lab.source(solution))
                build.make([targets[lab]])
            except LabError as error:
                built[lab] = error
    return built


def main(arguments: Namespace) -> int:
    labs = chosen_labs(arguments.labs, arguments.solution)
    sources = {lab: lab.source(arguments.solution) for lab in labs}
    build = Build(arguments.backend)
    built = build_each(build, labs, arguments.solution)
    sums_up = len(labs) > 1 and not WITHOUT_TABLE & {f.partition("=")[0] for f in arguments.rest}
    # The CPU backend measures no times, so its labs may share the machine.
    may_overlap = sums_up and build.backend == "cpu" and not arguments.rest
    early = [each for each in built.values() if may_overlap and isinstance(each, Path)]

    results: dict[str, Json | None] = {lab.name: None for lab in labs}
    exit_code = 0
    with running_ahead(early) as ahead:
        for lab, program in built.items():
            if isinstance(program, LabError):
                note(f"lab: {program}\n")
                exit_code = FAILED
                continue
            with scratch_folder() as scratch:
                flags = flags_for_counts(build, lab, program, sources[lab], scratch)
                flags += arguments.rest
                if sums_up:
                    done = ahead[program].result() if ahead else run_for_json(program, flags)
                    status, results[lab.name] = show(done, program, flags, scratch)
                else:
                    status = subprocess.run([program, *flags]).returncode
            if status in (BAD_USAGE, CANNOT_RUN):
                return status
            exit_code = FAILED if status != 0 else exit_code
            if lab != labs[-1] and not {"--json", "--stable"} & set(arguments.rest):
                print()
    if sums_up:
        print(f"\n{summary(results)}")
        if not arguments.solution:
            print("  scripts/lab check shows what to do next, and scripts/lab hint helps with it.")
    return exit_code
