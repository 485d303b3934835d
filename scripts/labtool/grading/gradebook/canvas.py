"""A Canvas gradebook export: a column for each assignment, and a row of points possible."""

from __future__ import annotations

import re

from ...base.course import Lab
from ..intake.names import Owner
from .roster import Columns, Roster, Table, lab_numbers_in, number_in, words_of

ASSIGNMENT = re.compile(r"(.*)(\(\d+\))", re.DOTALL)  # Canvas adds the assignment's id to its name
ID = r"(\d+)(?:\.0+)?"


class Canvas(Roster):
    def __init__(self, table: Table, id_column: int) -> None:
        headed = [table.headed(name) for name in ("student", "lastname", "firstname")]
        self._name_columns = [each for each in headed if each is not None] or [*range(id_column)]
        logins = [table.headed(name) for name in ("sisuserid", "sisloginid", "integrationid")]
        naming = [each for each in logins if each is not None] or [id_column + 1, id_column + 2]
        super().__init__(table, table.matches(id_column, ID), naming)
        # That row has no ID. It comes just before the students, unless the sheet was sorted.
        others = [row for row in table.body if row not in self.ids]
        labelled = [row for row in others if words_of(self.name(row)) == ["points", "possible"]]
        above = [row for row in others if row < min(self.ids)]
        with_numbers = [row for row in above if any(map(number_in, table.sheet.rows[row]))]
        self._maxima = (labelled or with_numbers or [row for row in above if self.name(row)])[-1:]

    def name(self, row: int) -> str:
        return ", ".join(filter(None, (self.table.cell(row, each) for each in self._name_columns)))

    def maximum_text(self, row: int, column: int) -> str:
        return self.table.cell(self._maxima[0], column) if self._maxima else ""

    def caution(self, owner: Owner, row: int) -> str:
        theirs, ours = words_of(self.name(row)), "".join(words_of(owner.name))
        is_same = sorted(ours) == sorted("".join(theirs)) or ours in "".join(theirs)
        if (
            is_same
            or not owner.platform_id
            or owner.name.startswith("anon_")
            or not self.name(row).isprintable()
        ):
            return ""
        return (
            f"{owner.name} has the ID of {self.name(row)}, so that row alone is filled. If it is a "
            "group, give all its members' ids in decisions.ini."
        )

    def _assignments(self) -> dict[int, str]:
        header = self.table.header
        titles = {
            column: found[1]
            for column, heading in enumerate(header)
            if (found := ASSIGNMENT.fullmatch(heading))
            and not self.maximum_text(0, column).startswith("(")  # "(read only)"
        }
        section = self.table.headed("section")
        first = len(header) - 1 if section is None else section + 1
        return titles or {column: header[column] for column in range(first, len(header))}

    def columns_for(self, labs: list[Lab]) -> Columns:
        named = {column: lab_numbers_in(title) for column, title in self._assignments().items()}
        wanted = {lab.number for lab in labs}
        if len(named) == 1:
            ((column, numbers),) = named.items()
            if numbers and numbers != wanted:
                raise self.table.ask_for_column(
                    f"its only assignment is {self.table.header[column]}, but the scores are for "
                    f"{', '.join(lab.name for lab in labs)}. If other labs should count, use --labs"
                )
            return {column: None}
        by_lab: Columns = {}
        for lab in labs:
            matches = [column for column, numbers in named.items() if numbers == {lab.number}]
            if len(matches) != 1:
                raise self.table.ask_for_column(f"it is unclear which assignment is {lab.name}")
            by_lab[matches[0]] = lab
        return by_lab
