"""Writes grades.csv, files.csv, the feedback and the class page."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..course import Lab
from ..files import Json, write_atomically
from .class_page import Mistakes, class_page
from .intake import Intake, Student
from .rubric import Rubric
from .scores import Score, feedback_text, lab_points, points_text
from .workspace import Workspace


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return (
        f"'{cell}"
        if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
        else cell
    )


def write_csv(path: Path, rows: Iterable[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([as_text(cell) for cell in row] for row in rows)
    # Without the byte order mark, Excel garbles every name that is not ASCII.
    write_atomically(path, ("" if text.getvalue().isascii() else "\ufeff") + text.getvalue())


def feedback_name(student: Student, taken: set[str]) -> str:
    stem = re.sub(r"[^\w ()-]+", "_", student.label).strip(" -")[:60] or "student"
    while stem.lower() in taken:  # some file systems ignore case
        stem += "_"
    taken.add(stem.lower())
    return f"{stem}.txt"


def file_rows(intake: Intake, labs: list[Lab]) -> list[list[str]]:
    rows = []
    for student in intake.students:
        for lab, file in student.files.items():
            outcome = (
                f"graded as {lab.name}"
                if lab in labs
                else f"not graded: {lab.name} was not asked for"
            )
            rows.append([student.label, file.path, outcome + (" (late)" if file.late else "")])
        rows += [
            [student.label, path, f"not graded: {reason}"] for path, reason in student.left_out
        ]
    return rows + [["", path, f"not graded: {reason}"] for path, reason in intake.unowned]


def write_outputs(
    workspace: Workspace, intake: Intake, labs: list[Lab], rubric: Rubric
) -> list[Score]:
    out = workspace.out
    scores, links = [], []
    taken: set[str] = set()
    mistakes = Mistakes()
    for student in intake.students:  # one at a time, so memory does not grow with the class
        verdicts: dict[Lab, Json] = {
            lab: workspace.verdict(workspace.job(lab, file.digest))
            for lab, file in student.files.items()
            if lab in labs
        }
        scores.append(
            Score(student, {lab: lab_points(lab, verdicts.get(lab), rubric) for lab in labs})
        )
        links.append(feedback_name(student, taken))
        write_atomically(out / "feedback" / links[-1], feedback_text(scores[-1], verdicts, rubric))
        mistakes.add(verdicts)

    files = file_rows(intake, labs)
    write_csv(out / "files.csv", [["student", "file", "outcome"], *files])
    write_atomically(out / "index.html", class_page(scores, links, labs, rubric, mistakes, files))
    grades = [
        [
            score.student.label,
            *("" if points is None else points_text(points) for points in score.points.values()),
            points_text(score.total),
        ]
        for score in scores
    ]
    write_csv(out / "grades.csv", [["student", *(lab.name for lab in labs), "total"], *grades])
    return scores
