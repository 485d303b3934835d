"""What Gradescope's run_autograder runs: grades one submission and writes results.json."""

from __future__ import annotations

import os
import pwd
import secrets
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ..base.course import ROOT, Lab, all_labs, find_labs
from ..base.errors import LabError
from ..base.files import MIB, Json, read_json_or_empty, scratch_folder, write_json
from ..base.terminal import count
from ..build import Build
from .gradebook.feedback import reason_to_review, task_feedback
from .gradebook.rubric import Rubric
from .intake.archives import Walker
from .intake.names import Owner
from .intake.submission import Sorter, Student
from .intake.uploads import Sources
from .judging.faults import TRIES, MachineFault, wait_before_try
from .judging.judge import Judge
from .judging.launcher import Launcher
from .judging.runner import Runner
from .judging.sandbox import Sandbox
from .judging.verdict import Status, Verdict

SECONDS_A_FILE = 60  # eight labs must fit in Gradescope's ten minutes
MEMORY_BYTES = 600 * MIB  # so that our limit is met before the container's 768 MB
NO_SCORE = "NEEDS REVIEW: this was not checked, so it has no score yet."


def unused_user() -> int:
    """All of its processes are killed after each run, so `nobody` would not do."""
    taken = {user.pw_uid for user in pwd.getpwall()}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            taken.add(process.stat().st_uid)
    return next(user for user in range(60_000, 65_000) if user not in taken)


def seconds_late(metadata: Json) -> float:
    """A student's extension is in their own due date. A group has its latest."""

    def moment(text: str) -> datetime:
        return datetime.fromisoformat(text.replace("Z", "+00:00"))

    own = [user.get("assignment") or {} for user in metadata.get("users") or []]
    dates = [each["due_date"] for each in own if each.get("due_date")]
    due = max(map(moment, dates or [metadata["assignment"]["due_date"]]))
    return (moment(metadata["created_at"]) - due).total_seconds()


def read_submission(folder: Path, sources: Sources) -> Student:
    uploads = [sources.take(entry) for entry in Walker(None, ROOT).download(folder)]
    files = [
        upload._replace(inner=upload.parts)
        for upload in uploads
        if not (upload.is_folder or upload.is_clutter)
    ]
    student = Student(Owner(""))
    Sorter(student, files, sources, all_labs()).sort({})
    return student


def verdict_or_fault(judge: Judge, lab: Lab, text: bytes) -> Verdict | str:
    for number in range(TRIES):
        wait_before_try(number)
        try:
            return judge.verdict(lab, text)
        except MachineFault as error:
            fault = f"The grading machine had a fault, so submit again: {error}"
    return fault


def ungraded(lab: Lab, rubric: Rubric, why_unclear: str) -> Json:
    test = {
        "name": lab.name,
        "max_score": rubric.possible(lab) - rubric.for_answers(lab),
        "status": "failed",
        "output_format": "text",
        "visibility": "visible",
    }
    if why_unclear:
        return test | {"output": f"{why_unclear}\n{NO_SCORE}"}
    missing = f"No {lab.file_name} with any work in it was handed in, so this has no score."
    return test | {"output": missing}


def tests_of(lab: Lab, verdict: Verdict, rubric: Rubric) -> list[Json]:
    tests = []
    for task in verdict.tasks:
        is_open, points = task.status is Status.REVIEW, rubric.points(lab, task)
        lines = [verdict.trouble, *task_feedback(task), NO_SCORE if is_open else ""]
        kind = " (stretch)" if task.stretch else ""
        test: Json = {
            "name": f"{lab.name}, task {task.number}{kind}: {task.title}",
            "max_score": 0 if task.stretch else round(points, 2),
            "status": "passed" if task.status is Status.PASS else "failed",
            "output": "\n".join(filter(None, lines)) or task.status.value,
            "output_format": "text",
            "visibility": "visible",
        }
        tests.append(test if is_open else test | {"score": round(points * task.share, 2)})
    return tests


def results_of(tests: list[Json], rubric: Rubric, metadata: Json) -> Json:
    scores = [test["score"] for test in tests if "score" in test]
    is_open = any(test["output"].endswith(NO_SCORE) for test in tests)
    if not scores:
        why = "Your work NEEDS REVIEW" if is_open else "No lab's file was handed in"
        return {"tests": tests, "output": f"{why}, so there is no score."}
    total = sum(scores)
    notes = ["This score is not final: a part of your work NEEDS REVIEW."] if is_open else []
    try:
        days = rubric.late.days(seconds_late(metadata)) if rubric.late.has_penalty else 0
    except (KeyError, TypeError, ValueError, AttributeError):
        days = 0
        notes.append("This score is not final: Gradescope did not say whether it is late.")
    if days:
        percent = rubric.late.percent(days)
        notes.append(f"Late: {percent:g}% off {total:g}, for {count(days, 'day')}.")
        total *= 1 - percent / 100
    return {"score": round(total, 2), "tests": tests} | (
        {"output": " ".join(notes)} if notes else {}
    )


def autograde(home: Path, labs: list[Lab]) -> None:
    # Gradescope's containers allow no bubblewrap. So student code runs as a user who can read
    # neither the solutions nor the results.
    user = unused_user() if os.geteuid() == 0 else None
    (home / "results").mkdir(exist_ok=True)
    for private in (home / "results", ROOT / "solutions"):
        private.chmod(0o700)
    sandbox, seed = Sandbox(False, user=user), 2 + secrets.randbits(52)
    judge = Judge([Runner(Launcher(Build("cpu"), sandbox, SECONDS_A_FILE, MEMORY_BYTES), seed)])
    verdicts: dict[Lab, Verdict] = {}
    with scratch_folder() as scratch:
        sources = Sources(scratch)
        student = read_submission(home / "submission", sources)
        unclear = {lab: student.why_unclear(lab) for lab in labs}
        for lab in filter(student.files.__contains__, labs):
            verdict = verdict_or_fault(judge, lab, sources.content(student.files[lab].digest))
            if isinstance(verdict, str):
                unclear[lab] = verdict
            elif (verdict.trouble or student.unopened) and (
                reason := reason_to_review(student, verdict)
            ):
                unclear[lab] = f"{reason}\n{verdict.trouble}"
            elif not (student.files[lab].tasks_untouched and verdict.is_untouched):
                verdicts[lab] = verdict
    rubric = Rubric(
        home / "source" / "rubric.ini", {lab: verdict.tasks for lab, verdict in verdicts.items()}
    )
    tests: list[Json] = []
    for lab in labs:
        if lab in verdicts:
            tests += tests_of(lab, verdicts[lab], rubric)
        else:
            tests.append(ungraded(lab, rubric, unclear[lab]))
    metadata = read_json_or_empty(home / "submission_metadata.json")
    write_json(home / "results" / "results.json", results_of(tests, rubric, metadata))


if __name__ == "__main__":
    try:
        autograde(Path(sys.argv[1]), find_labs(sys.argv[2:]))
    except LabError as error:
        sys.exit(f"lab: {error}")
