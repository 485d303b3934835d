"""What Gradescope's run_autograder runs: grades one submission and writes results.json."""

from __future__ import annotations

import os
import secrets
import sys
from pathlib import Path

from ..base.course import ROOT, Lab, all_labs, find_labs
from ..base.errors import LabError
from ..base.files import MIB, Json, scratch_folder, write_json
from .gradebook.rubric import Rubric
from .gradebook.scores import reason_to_review, task_feedback
from .intake.archives import Walker
from .intake.names import Owner
from .intake.submission import Sorter, Student
from .intake.uploads import Sources
from .judging.faults import TRIES, MachineFault, wait_before_try
from .judging.judge import Judge
from .judging.runner import Runner
from .judging.sandbox import Sandbox

NOBODY = 65534
SECONDS_A_FILE = 60  # eight labs must fit in Gradescope's ten minutes
MEMORY_BYTES = 600 * MIB  # so that our limit is met before the container's 768 MB
NO_SCORE = "NEEDS REVIEW: this was not checked, so it has no score yet."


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


def verdict_or_fault(judge: Judge, lab: Lab, text: bytes) -> Json | str:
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
    return test | {"score": 0, "output": f"No {lab.file_name} with any work in it was handed in."}


def tests_of(lab: Lab, verdict: Json, rubric: Rubric) -> list[Json]:
    tests = []
    for task in verdict["tasks"]:
        lines = [verdict["trouble"], *task_feedback(task)]
        if task["share"] is None:
            lines.append(NO_SCORE)
        points = rubric.points(lab, task)
        tests.append(
            {
                "name": (
                    f"{lab.name}, task "
                    f"{task['number']}{' (stretch)' if task['stretch'] else ''}: {task['title']}"
                ),
                "max_score": 0 if task["stretch"] else round(points, 2),
                "status": "passed" if task["status"] == "pass" else "failed",
                "output": "\n".join(filter(None, lines)) or task["status"],
                "output_format": "text",
                "visibility": "visible",
            }
        )
        if task["share"] is not None:
            tests[-1]["score"] = round(points * task["share"], 2)
    return tests


def autograde(home: Path, labs: list[Lab]) -> None:
    # Gradescope's containers allow no bubblewrap. So student code runs as a user who can read
    # neither the solutions nor the results.
    user = NOBODY if os.geteuid() == 0 else None
    (home / "results").mkdir(exist_ok=True)
    for private in (home / "results", ROOT / "solutions"):
        private.chmod(0o700)
    sandbox, seed = Sandbox(False, user=user), 2 + secrets.randbits(52)
    judge = Judge([Runner("cpu", sandbox, seed, SECONDS_A_FILE, MEMORY_BYTES)])
    verdicts: dict[Lab, Json] = {}
    with scratch_folder() as scratch:
        sources = Sources(scratch)
        student = read_submission(home / "submission", sources)
        unclear = {lab: student.why_unclear(lab) for lab in labs}
        for lab in filter(student.files.__contains__, labs):
            verdict = verdict_or_fault(judge, lab, sources.content(student.files[lab].digest))
            if isinstance(verdict, str):
                unclear[lab] = verdict
            elif (verdict["trouble"] or student.unopened) and (
                reason := reason_to_review(student, verdict)
            ):
                unclear[lab] = f"{reason}\n{verdict['trouble']}"
            else:
                verdicts[lab] = verdict
    rubric = Rubric(
        home / "source" / "rubric.ini", {lab: verdict["tasks"] for lab, verdict in verdicts.items()}
    )
    tests: list[Json] = []
    for lab in labs:
        if lab in verdicts:
            tests += tests_of(lab, verdicts[lab], rubric)
        else:
            tests.append(ungraded(lab, rubric, unclear[lab]))
    # Gradescope needs a total even while a part has no score.
    results = {"score": round(sum(test.get("score", 0) for test in tests), 2), "tests": tests}
    if any("score" not in test for test in tests):
        results["output"] = "This score is not final: a part of your work NEEDS REVIEW."
    write_json(home / "results" / "results.json", results)


if __name__ == "__main__":
    try:
        autograde(Path(sys.argv[1]), find_labs(sys.argv[2:]))
    except LabError as error:
        sys.exit(f"lab: {error}")
