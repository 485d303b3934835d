"""scripts/lab profile"""

from __future__ import annotations

import json
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from ..base.course import Lab, all_labs, find_lab
from ..base.errors import FAILED, LabError
from ..base.files import Json, scratch_folder, write_atomically
from ..base.terminal import note, printable
from ..build import Build
from ..build.compiler_line import nvcc_line
from ..build.profiling import (
    ONLY_PROFILE,
    collected_profile,
    counting_environment,
    modelling,
    result_and_profile,
)
from ..build.programs import allowing, build_program, exit_code_of, sources_and_flags
from ..formats.markup import require_replaceable
from ..report.profile_page import profile_page
from ..report.profile_text import profile_text
from ..report.waste import worst_waste


def card_of(arguments: Namespace) -> str:
    return getattr(arguments, "model", None) or "h100"


def notices_on(result: Json, lab: Lab) -> list[str]:
    """Why the profile of a lab may lack a kernel."""
    notices = []
    unfinished = [task for task in result["tasks"] if task["status"] in ("todo", "fail")]
    if unfinished:
        numbers = ", ".join(str(task["number"]) for task in unfinished)
        notices.append(f"Open or failing tasks: {numbers}. See scripts/lab check {lab.word}")
    if any(task["status"] == "todo" for task in unfinished):
        notices.append("The rows of an open task do not run, so they are not profiled.")
    for task in (task for task in unfinished if task["status"] == "fail"):
        notices.append(
            f"Task {task['number']} ({task['title']}) "
            + (
                "fails on technique. Its answer is right, so its rows at full size are profiled."
                if task["right_answer"]
                else "fails, so its rows are not profiled. Make its answer right first."
            )
        )
    notices += [
        f"A row of the table failed: {check['message']}"
        for check in result["checks"]
        if check["status"] == "fail" and not check["task"]
    ]
    return [*notices, *result["notices"]]


def profile_lab(word: str, arguments: Namespace) -> tuple[int, Json]:
    if len(arguments.words) > 1 or arguments.allow:
        raise LabError(
            "a compiler's flags and --allow are for a file of your own, and not for a lab"
        )
    lab = find_lab(word)
    source = lab.source(arguments.solution)
    settings = ONLY_PROFILE | modelling(card_of(arguments))
    result, profile = result_and_profile(
        Build("cpu"), lab, source, arguments.rest, settings, arguments.ptx is not None
    )
    profile["notices"] = notices_on(result, lab)
    return (FAILED if any(check["status"] == "fail" for check in result["checks"]) else 0), profile


def profile_files(arguments: Namespace) -> tuple[int, Json]:
    if arguments.solution:
        raise LabError("--solution is for a lab, and not for a file")
    sources, line = sources_and_flags(arguments.words)
    settings = allowing(arguments.allow) | modelling(card_of(arguments))
    with scratch_folder() as scratch:
        program = build_program(Build("cpu"), sources, line, scratch)
        note(
            "Counting on the CPU backend. Any time that this program prints is not a GPU's: "
            "its events are modelled."
        )
        status = subprocess.run(
            [program, *arguments.rest],
            stdout=sys.stderr if arguments.json else None,
            env=counting_environment(scratch) | settings,
        ).returncode
        profile = collected_profile(scratch, with_ptx=arguments.ptx is not None)
        return exit_code_of(status), profile | {"notices": []}


def lab_named_by(files: list[Path]) -> str | None:
    """A lab's own file has no main, so it stands for the lab."""
    first = files[0]
    if len(files) > 1:
        if not first.suffix and not first.is_file():
            raise LabError("profile takes one lab at a time, or the files of one program")
        return None
    if not first.is_file():
        return None if first.suffix or len(first.parts) > 2 else str(first)
    labs = (lab for lab in all_labs() if lab.source().resolve() == first.resolve())
    return next((lab.name for lab in labs), None)


def keep_ptx_of(wanted: list[int], profile: Json) -> None:
    """Drops the PTX of all other lines."""
    numbers = {line["line"] for kernel in profile["kernels"] for line in kernel["ptx"]}
    for kernel in profile["kernels"]:
        kernel["ptx"] = [line for line in kernel["ptx"] if line["line"] in wanted]
    for missing in sorted(set(wanted) - numbers) if numbers else []:
        nearest = min((abs(number - missing), number) for number in numbers)[1]
        profile["notices"].append(
            f"Line {missing} has no PTX in the kernels that were profiled. It is not part of their "
            "code, or the compiler removed it or merged it with another line. The nearest line "
            f"with PTX is {nearest}."
        )


def main(arguments: Namespace) -> int:
    if arguments.ptx is not None and min(arguments.ptx) < 1:
        raise LabError(f"--ptx takes the number of a line, from 1 up, and not {min(arguments.ptx)}")
    if arguments.out:
        require_replaceable(arguments.out)
    files = [Path(file) for file in nvcc_line(arguments.words).files]
    if not files:
        raise LabError("name a lab, or the files of a program")
    lab = lab_named_by(files)
    status, profile = profile_lab(lab, arguments) if lab else profile_files(arguments)
    if arguments.ptx is not None:
        keep_ptx_of(arguments.ptx, profile)
    if arguments.json:
        for kernel in profile["kernels"]:
            waste = worst_waste(kernel)
            kernel["worst"] = waste.sentence if waste else None
        print(json.dumps(profile), flush=True)
    elif profile["kernels"]:
        print(f"\n{profile_text(profile)}\n", flush=True)
    # These come last, or a long listing would push them out of sight.
    for notice in profile["notices"]:
        note(printable(notice))
    if not profile["kernels"]:
        where = " for the lab's table" if lab else ""
        note(f"No kernel of yours ran{where}, so there is nothing to count.")
    elif arguments.out:
        title = find_lab(lab).name if lab else ", ".join(file.name for file in files)
        write_atomically(arguments.out, profile_page(title, profile))
        note(f"Wrote {printable(str(arguments.out))}")
    return status
