"""Writes grades.csv, files.csv and the feedback."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence

from ...base.course import Lab
from ...base.terminal import count
from ..gradebook.feedback import points_text
from ..gradebook.scores import Score, feedback_file
from ..intake.counting import Assignment
from ..intake.download import Intake
from ..intake.submission import Student
from .folder import OutputFolder

NOT_READ = "not graded: written answers must be plain text of up to 1 MiB"


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return (
        f"'{cell}"
        if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
        else cell
    )


def csv_text(rows: Iterable[Sequence[str]], separator: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator="\n")
    writer.writerows(map(as_text, row) for row in rows)
    # Without the byte order mark, Excel garbles every name that is not ASCII.
    return ("" if text.getvalue().isascii() else "\ufeff") + text.getvalue()


def by_file_name(students: list[Student]) -> dict[str, Student]:
    named, taken = {}, set()
    for student in students:
        stem = re.sub(r"[^\w ()-]+", "_", student.label).strip(" -")[:60] or "student"
        while stem.lower() in taken:  # some file systems ignore case
            stem += "_"
        taken.add(stem.lower())
        named[stem] = student
    return named


def file_rows(intake: Intake, assignment: Assignment) -> list[list[str]]:
    rows = []
    for student in intake.students:
        for lab, file in student.files.items():
            if lab in assignment.counted:
                outcome = f"graded as {lab.name}"
            elif lab in assignment.feedback_only:
                outcome = f"feedback only, as {lab.name}"
            elif file.tasks_untouched and student.course_files:
                continue
            else:
                outcome = f"not graded: {lab.name} was not asked for"
            late = " (late)" if file.late or student.late else ""
            rows.append([student.label, file.path, outcome + late])
        rows += [
            [student.label, path, f"included by the file for {lab.name}"]
            for path, lab in student.helpers.items()
        ]
        rows += [
            [student.label, file.path, "written answers" if file.digest else NOT_READ]
            for file in student.answer_files
        ]
        if student.course_files:
            own = f"{count(student.course_files, 'file')} of the course's own"
            rows.append([student.label, own, "passed over"])
        rows += [
            [student.label, path, f"not graded: {reason}"] for path, reason in student.left_out
        ]
    return rows + [["", path, f"not graded: {reason}"] for path, reason in intake.unowned]


def grade_rows(scores: list[Score], labs: list[Lab]) -> list[list[str]]:
    rows = [["student", *(lab.name for lab in labs), "total", "late"]]
    for score in scores:
        numbers = [*map(score.points.get, labs), score.total]
        cells = ["" if points is None else points_text(points) for points in numbers]
        rows.append([score.student.label, *cells, score.late])
    knows_lateness = any(score.student.owner.platform_id or score.late for score in scores)
    return rows if knows_lateness else [row[:-1] for row in rows]


def write_feedback(
    folder: OutputFolder, scores: list[Score], names: Iterable[str], possible: float
) -> None:
    for score, name in zip(scores, names):
        folder.write(f"feedback/{name}.txt", feedback_file(score, possible))
