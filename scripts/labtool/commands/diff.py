"""scripts/lab diff"""

from __future__ import annotations

import re
from argparse import Namespace

from ..base.course import Lab, find_lab, shown
from ..base.errors import FAILED, LabError
from ..base.files import scratch_folder
from ..base.terminal import count, paint, printable
from ..build import Build
from ..build.running import result_of
from ..formats.results import comparison
from ..formats.saved_output import MOST_BYTES, Outcome, TaskOutcome, from_result, parse_saved
from .choice import program_kind

VERDICT_STYLES = {"DIFFERS": "fail", "skip": "skip"}


def print_line(label: str, theirs: str, ours: str, verdict: str) -> None:
    label, theirs = printable(label), printable(theirs)
    print(
        (
            f"  {label:<44} {theirs:>20}  {ours:>20}  "
            f"{paint(verdict, VERDICT_STYLES.get(verdict, 'dim'))}"
        ).rstrip()
    )


def compare_task(number: int, student: TaskOutcome, solution: TaskOutcome) -> str:
    """Prints the task, and returns "same", "skip" or "DIFFERS"."""
    skipped = "skip" in (student.status, solution.status)
    unfinished = student.status not in ("pass", "skip")
    lines = []
    has_facts = student.status != "todo" and not student.is_folded
    for name in solution.facts | student.facts if has_facts else {}:
        theirs, ours = student.facts.get(name, "-"), solution.facts.get(name, "-")
        unknown = skipped and "-" in (theirs, ours)
        lines.append(
            (name, theirs, ours, "same" if theirs == ours else "skip" if unknown else "DIFFERS")
        )
    for name, status in student.checks.items():
        if status == "fail":
            lines.append((f"check {name}", status, solution.checks.get(name, "-"), "DIFFERS"))
    differs = unfinished or any(line[3] == "DIFFERS" for line in lines)
    verdict = "DIFFERS" if differs else "skip" if skipped else "same"
    print_line(f"task {number}", student.status, solution.status, verdict)
    for name, theirs, ours, same in lines:
        print_line(f"  {name}", theirs, ours, same)
    return verdict


def ratio_text(theirs: str, ours: str) -> str:
    numbers = [re.fullmatch(r"(\d+(?:\.\d+)?)( \S+)?", cell) for cell in (theirs, ours)]
    if numbers[0] and numbers[1] and float(numbers[1][1]) > 0:
        return comparison(
            float(numbers[0][1]) / float(numbers[1][1]), (numbers[0][2] or "").strip()
        )
    return "skip" if "skip" in (theirs, ours) else ""


def compare_figures(student: Outcome, solution: Outcome) -> None:
    section = None
    for key, theirs in student.rows.items():
        ours = solution.rows.get(key, "-")
        if theirs == "needs a GPU" and (ours in (theirs, "-") or ours.startswith("~")):
            continue
        if key[0] != section:
            section = key[0]
            print(f"  {printable(section)}")
        comparable = student.backend == solution.backend
        print_line(f"  {key[1]}", theirs, ours, ratio_text(theirs, ours) if comparable else "")
    if "needs a GPU" in student.rows.values():
        print("  Some times are skipped: they need a GPU.")
    if any(cell.startswith("~") for side in (student, solution) for cell in side.rows.values()):
        print("  ~ marks a modelled figure, which is not measured.")


def compare(student: Outcome, solution: Outcome) -> int:
    print_line("", "student", "solution", "")
    verdicts = [
        compare_task(number, student.tasks.get(number, TaskOutcome("missing")), task)
        for number, task in solution.tasks.items()
    ]
    if student.failed_while_measuring:
        print_line("results while measuring", "fail", "pass", "DIFFERS")
    compare_figures(student, solution)
    skips = (
        f" {count(verdicts.count('skip'), 'task')} could not be compared in full."
        if "skip" in verdicts
        else ""
    )
    if any(
        task.is_folded and solution.tasks.get(n, task).facts for n, task in student.tasks.items()
    ):
        skips += " `check` shows verdicts alone; the output of `run` has the values too."
    if "DIFFERS" in verdicts or student.failed_while_measuring:
        print(f"They differ, in {count(verdicts.count('DIFFERS'), 'task')}.{skips}")
        return FAILED
    print(f"{'They agree' if 'same' in verdicts else 'Nothing differs'}.{skips}")
    return 0


def solution_outcome(arguments: Namespace, lab: Lab, student: Outcome) -> Outcome:
    if (lab.solution_folder / lab.file_name).exists():
        flags = [
            *arguments.rest,
            "--seed",
            str(student.seed),
            *([] if student.rows else ["--checks-only"]),
        ]
        return from_result(result_of(Build(arguments.backend), lab, lab.source(True), flags))
    if student.seed != 1:
        raise LabError("this copy has no solutions, and their expected output is for seed 1")
    return parse_saved((lab.solution_folder / "expected.txt").read_bytes(), lab)


def student_outcome(arguments: Namespace, lab: Lab) -> Outcome:
    if arguments.saved is None:
        kind, build = program_kind(True, arguments.no_sandbox), Build(arguments.backend)
        build.prepare([lab])
        with scratch_folder() as scratch:
            program = kind(build, lab, lab.source(), scratch)
            if program.caution:
                raise LabError(f"{shown(lab.source())} is not compared: {program.caution}")
            return from_result(program.result(arguments.rest))
    try:
        with arguments.saved.open("rb") as file:
            return parse_saved(file.read(MOST_BYTES + 1), lab)
    except LabError as error:
        raise LabError(f"{arguments.saved}: {error}") from None


def main(arguments: Namespace) -> int:
    lab = find_lab(arguments.lab)
    try:
        student = student_outcome(arguments, lab)
        solution = solution_outcome(arguments, lab, student)
    except LabError as error:
        raise LabError(str(error)) from None  # as with diff(1), every trouble is code 2
    print(
        paint(f"{lab.name}: {shown(arguments.saved or lab.source())} against the solution", "bold")
    )
    return compare(student, solution)
