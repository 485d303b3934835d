"""Files that are equal apart from comments and spacing, and the input for compare50."""

from __future__ import annotations

from typing import NamedTuple

from ...base.course import Lab
from ..intake.submission import Student, traits
from ..intake.uploads import Sources
from .folder import OutputFolder


class Equal(NamedTuple):
    lab: Lab
    names: list[str]


def equal_files(students: list[Student], labs: list[Lab]) -> list[Equal]:
    groups = []
    for lab in labs:
        # By path, since a team may share one file by the instructor's decision.
        alike = {traits(lab).solution_print: {"": "the solution"}}
        for student in students:
            file = student.files.get(lab)
            if file and not file.tasks_untouched:
                alike.setdefault(file.fingerprint, {}).setdefault(file.path, student.label)
        groups += [Equal(lab, list(names.values())) for names in alike.values() if len(names) > 1]
    return groups


def write_for_compare50(
    folder: OutputFolder, students: dict[str, Student], labs: list[Lab], sources: Sources
) -> None:
    """`students` is by file name. Text is written as UTF-8, since compare50 skips any other."""
    for lab in labs:
        folder.write(f"compare50/{lab.name}/starter/{lab.file_name}", traits(lab).starter)
        for name, student in students.items():
            if file := student.files.get(lab):
                path = f"compare50/{lab.name}/students/{name}/{lab.file_name}"
                folder.write(path, sources.text(file.digest))
