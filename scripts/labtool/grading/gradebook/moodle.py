"""A Moodle grading worksheet. Its headings are translated, so English ones are only tried first."""

from __future__ import annotations

import re

from ...base.course import Lab
from ...base.errors import LabError
from ..intake.archives import is_garbled
from ..intake.names import Owner
from .roster import Columns, Roster, Table, number_in, words_of

PARTICIPANT = r"[^\d@]+(\d+)[^\d@]*"
DATE = re.compile(r"\d{4}|\d[:h]\d\d")
DURATION = re.compile(r"\d\s*[^\W\d]")
YES = {*words_of("yes ja oui sí sì sim tak ano kyllä igen evet da да так ναι כן نعم 是 はい 예 네")}
NO = {
    *words_of("no nein non nee nej nei não nie ne ei nem hayır nu нет ні όχι לא لا 否 いいえ"),
    *words_of("아니오 아니요"),
}


class Moodle(Roster):
    takes_extra_credit = False
    import_advice = (
        "Moodle's import skips locked grades. It also skips any grade or comment that was changed "
        "in Moodle after your export, unless you tick 'Allow updating records that have been "
        "modified more recently'."
    )

    def __init__(self, table: Table, id_column: int) -> None:
        self.table, self.ids = table, table.matches(id_column, PARTICIPANT)
        self._is_english = table.headed("identifier") is not None
        self._id_column = id_column
        named = table.headed("fullname")
        self._is_blind = self._is_english and named is None
        self._name_column = id_column + 1 if named is None else named
        self._grade, self._maximum = self._grade_and_maximum()
        about = range(len(table.header)) if self._is_english else range(self._grade or 4)
        self._about = [
            column for column in about if column not in (id_column, self._grade, self._maximum)
        ]
        super().__init__(table, self.ids, self._about)
        self._group = table.headed("group")
        self._teams = self._rows_by_team()
        self._changeable = self._changeable_column()
        self.feedback_column = self._feedback_column()

    def _cells(self, column: int) -> set[str]:
        return {self.table.cell(row, column) for row in self.ids}

    def _grade_and_maximum(self) -> tuple[int | None, int | None]:
        """The grade comes just before the maximum grade, which is one number for everybody."""
        if self._is_english and self.table.headed("grade") is not None:
            return self.table.headed("grade"), self.table.headed("maximumgrade")
        for column in range(len(self.table.header) - 1, self._id_column + 1, -1):
            maxima = self._cells(column)
            grades = [cell for cell in self._cells(column - 1) if number_in(cell) is None]
            if len(maxima) == 1 and number_in(maxima.pop()) and all(len(g) < 4 for g in grades):
                return column - 1, column
        return None, None

    def _changeable_column(self) -> int | None:
        headed = self.table.headed("gradecanbechanged")
        if headed is not None or self._maximum is None:
            return headed
        for column in range(self._maximum + 1, min(self._maximum + 3, len(self.table.header))):
            if {"".join(words_of(cell)) for cell in self._cells(column)} & (YES | NO):
                return column
        answers = self._cells(self._maximum + 1) - {"", "-"}
        if len(answers) == 2 and not any(map(DATE.search, answers)):
            raise LabError(
                f"{self.table.path}: it is unclear whether {' or '.join(sorted(answers))} marks a "
                "locked grade; switch Moodle to English and export the worksheet again"
            )
        return None

    def _feedback_column(self) -> int | None:
        """It is the last, and follows the date of the grade."""
        headed = self.table.headed("feedbackcomments")
        last = len(self.table.header) - 1
        if headed is not None or self._is_english or last - 1 <= (self._maximum or last):
            return headed

        def holds_dates(column: int) -> bool:
            return all(cell == "-" or DATE.search(cell) for cell in self._cells(column))

        return last if holds_dates(last - 1) and not holds_dates(last) else None

    def name(self, row: int) -> str:
        return self.table.cell(row, self._id_column if self._is_blind else self._name_column)

    def _rows_by_team(self) -> dict[tuple[str, ...], list[int]]:
        unheaded = [column for column in self._about if column > self._name_column]
        columns = [self._group] if self._group is not None or self._is_english else unheaded
        teams: dict[tuple[str, ...], list[int]] = {}
        for row in self.ids:
            for words in {tuple(words_of(self.table.cell(row, each))) for each in columns} - {()}:
                teams.setdefault(words, []).append(row)
        return teams

    def _team_rows(self, name: str) -> list[int]:
        return self._teams.get(tuple(words_of(name)), [])

    def _is_named_in(self, row: int, name: str) -> bool:
        cell = "" if self._is_blind else self.table.cell(row, self._name_column)
        is_spoilt = is_garbled(name) or not cell.isprintable() or "?" in cell or "\ufffd" in cell
        if is_spoilt or (not cell and self._group is None):
            return self._group is None  # the names cannot be compared, so the number must do
        ours, theirs = set(words_of(name)), set(words_of(cell))
        anonymous = set(words_of(self.table.cell(row, self._id_column))) - {self.ids[row]}
        return ours <= theirs or ours == anonymous or bool(theirs) and theirs <= ours

    def readings(self, owner: Owner) -> list[list[int]]:
        """A team's folder has the group's number, which some participant may have too."""
        team, singles = self._team_rows(owner.name), super().readings(owner)
        teams = [team] if team else []
        if not owner.platform_id:
            return teams + [rows for rows in singles if rows[0] not in team]
        own = [rows for rows in singles if self._is_named_in(rows[0], owner.name)]
        if own and self._group is None and self._is_english:
            return own
        return teams or own

    def is_locked(self, row: int) -> bool:
        return "".join(words_of(self.table.cell(row, self._changeable))) in NO

    def lateness(self, row: int) -> str:
        """The status goes on " - 2 days 3 hours late", and has no other span of time."""
        headed = self.table.headed("status")
        for column in self._about if headed is None else [headed]:
            for part in re.split(" [-–—] ", self.table.cell(row, column))[1:]:
                words = set(words_of(part))
                is_span = DURATION.search(part) and not DATE.search(part)
                if "late" in words or is_span and not words & {"overdue", "early"}:
                    return part
        return ""

    def columns_for(self, labs: list[Lab]) -> Columns:
        if self.table.headed("scale") is not None:
            raise LabError(f"{self.table.path}: the assignment is graded on a scale, not in points")
        if self._grade is None:
            raise self.table.ask_for_column("no grade column stands before a maximum grade")
        return {self._grade: None}

    def maximum_text(self, row: int, column: int) -> str:
        if column == self._grade:
            return self.table.cell(row, self._maximum)
        beside = self.table.cell(row, column + 1)
        return "" if number_in(beside) is None else beside
