"""The numbers that the grader has written into gradebook cells. Any other is a person's."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from ...base.errors import LabError
from ...base.files import read_json_or_empty, write_json
from .canvas import ASSIGNMENT
from .platforms import read_roster
from .roster import number_in

LEDGER = Path("work", "written.json")


def cell_key(student_id: str, heading: str, labs: str) -> str:
    """Canvas's id of an assignment outlasts a new name. Moodle's heading is always "Grade"."""
    assignment = ASSIGNMENT.fullmatch(heading)
    return f"{student_id} {assignment[2]}" if assignment else f"{student_id} {heading} {labs}"


def migrate_cells(out: Path) -> None:
    """Version 2 listed the numbers that it had replaced among its own. Only the sure ones stay."""
    last: dict[tuple[str, str], float | None] = {}
    with suppress(OSError, LabError):
        roster = read_roster(out / "gradebook.csv")
        last = {
            (student_id, heading): number_in(roster.table.cell(row, column))
            for row, student_id in roster.ids.items()
            for column, heading in enumerate(roster.table.header)
        }
    cells, own = out / "work" / "cells.json", read_json_or_empty(out / LEDGER)
    for key, numbers in read_json_or_empty(cells).items():
        if found := re.fullmatch(r"(\d+) (.*) (\[.*\])", key, re.DOTALL):
            sure = [n for n in numbers if len(numbers) == 1 or n == last.get((found[1], found[2]))]
            own.setdefault(cell_key(*found.groups()), []).extend(sure)
    write_json(out / LEDGER, own)
    cells.unlink(missing_ok=True)
