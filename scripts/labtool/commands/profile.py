"""scripts/lab profile"""

from __future__ import annotations

import json
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from ..base.course import all_labs, find_lab
from ..base.errors import FAILED, LabError
from ..base.files import Json, scratch_folder, write_atomically
from ..base.terminal import note, printable
from ..build import Build
from ..build.profiling import collected_profile, counting_environment, modelling, result_and_profile
from ..build.programs import allowing, exit_code_of, preprocessor_flags, sources_among
from ..formats.markup import require_replaceable
from ..report.profile_page import profile_page
from ..report.profile_text import profile_text
from ..report.waste import worst_waste


def card_of(arguments: Namespace) -> str:
    return getattr(arguments, "model", None) or "h100"


def profile_lab(word: str, arguments: Namespace) -> tuple[int, Json]:
    if arguments.folders or arguments.macros or arguments.allow:
        raise LabError("-I, -D and --allow are for a file of your own, and not for a lab")
    lab = find_lab(word)
    source = lab.source(arguments.solution)
    result, profile = result_and_profile(
        Build("cpu"), lab, source, arguments.rest, card_of(arguments)
    )
    unfinished = [task for task in result["tasks"] if task["status"] in ("todo", "fail")]
    if unfinished:
        numbers = ", ".join(str(task["number"]) for task in unfinished)
        note(f"Open or failing tasks: {numbers}. See scripts/lab check {lab.word}")
    return (FAILED if any(check["status"] == "fail" for check in result["checks"]) else 0), profile


def profile_files(files: list[Path], arguments: Namespace) -> tuple[int, Json]:
    if arguments.solution:
        raise LabError("--solution is for a lab, and not for a file")
    sources, flags = sources_among(files), preprocessor_flags(arguments.folders, arguments.macros)
    settings = allowing(arguments.allow) | modelling(card_of(arguments))
    build = Build("cpu")
    build.prepare([])
    with scratch_folder() as scratch:
        program = build.compile_together(sources, flags, None, scratch)
        note(
            "Counting on the CPU backend. Any time that this program prints is not a GPU's: "
            "its events are modelled."
        )
        status = subprocess.run(
            [program, *arguments.rest],
            stdout=sys.stderr if arguments.json else None,
            env=counting_environment(scratch) | settings,
        ).returncode
        return exit_code_of(status), collected_profile(scratch)


def lab_named_by(files: list[Path]) -> str | None:
    """A lab's own file has no main, so it stands for the lab."""
    first = files[0]
    if len(files) > 1:
        return None
    if not first.is_file():
        return None if first.suffix or len(first.parts) > 2 else str(first)
    labs = (lab for lab in all_labs() if lab.source().resolve() == first.resolve())
    return next((lab.name for lab in labs), None)


def main(arguments: Namespace) -> int:
    if arguments.out:
        require_replaceable(arguments.out)
    lab = lab_named_by(arguments.files)
    status, profile = (
        profile_lab(lab, arguments) if lab else profile_files(arguments.files, arguments)
    )
    if not profile["kernels"]:
        note("No kernel of yours ran, so there is nothing to count.")
    elif arguments.out:
        title = find_lab(lab).name if lab else ", ".join(file.name for file in arguments.files)
        write_atomically(arguments.out, profile_page(title, profile))
        note(f"Wrote {printable(str(arguments.out))}")
    if arguments.json:
        for kernel in profile["kernels"]:
            waste = worst_waste(kernel)
            kernel["worst"] = waste.sentence if waste else None
        print(json.dumps(profile))
    elif profile["kernels"]:
        print(f"\n{profile_text(profile)}")
    return status
