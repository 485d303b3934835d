"""Whose export a gradebook is, and which of its rows are a student's."""

from __future__ import annotations

from pathlib import Path

from ...base.errors import LabError
from ..intake.names import Owner
from ..intake.submission import Student
from .canvas import ASSIGNMENT, ID, Canvas
from .moodle import PARTICIPANT, Moodle
from .roster import Roster, Table


def read_roster(path: Path) -> Roster:
    table = Table(path)
    for heading, pattern, platform in (("id", ID, Canvas), ("identifier", PARTICIPANT, Moodle)):
        column = table.headed(heading)
        if column is not None and table.matches(column, pattern):
            return platform(table, column)
    has_assignments = any(map(ASSIGNMENT.fullmatch, table.header))
    for column in range(len(table.header)):
        if table.matches(column, ID):
            return Canvas(table, column)
        if not has_assignments and 2 * len(table.matches(column, PARTICIPANT)) > len(table.body):
            return Moodle(table, column)
    raise LabError(
        f"{path} has no students: Canvas has a column of IDs, and Moodle one of participant numbers"
    )


def rows_of(student: Student, roster: Roster) -> list[int]:
    decided = [row for number in student.ids for row in roster.rows_with_id(number)]
    if student.ids:
        return list(dict.fromkeys(decided))
    is_unknown = student.login and not roster.readings(student.owner)
    return roster.rows_of(Owner(student.login) if is_unknown else student.owner)
