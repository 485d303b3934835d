"""What the exports of Canvas and Moodle have in common: a header, and a row for each student."""

from __future__ import annotations

import re
import unicodedata
from abc import ABC, abstractmethod
from pathlib import Path

from ...base.course import Lab, all_labs
from ...base.errors import LabError
from ..intake.names import Owner
from .sheet import Sheet

Columns = dict[int, "Lab | None"]  # where each lab's points go; None takes the total


def number_in(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d+(?:[.,]\d+)?", text) else None


def words_of(name: str) -> list[str]:
    """Without case, accents, and the signs that platforms drop from file names."""
    letters = unicodedata.normalize("NFKD", re.sub(r"""['’"`&<>|:/]""", "", name.casefold()))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+|\d+", bare)


def name_key(name: str) -> str:
    """The same for "Lovelace, Ada", "Ada Lovelace" and "ada_lovelace"."""
    if number := re.fullmatch(r"0*(\d+)(?:\.0+)?", name):  # as a spreadsheet may have left it
        return number[1]
    return " ".join(sorted("".join(words_of(word)) for word in re.findall(r"[^\s,._-]+", name)))


def lab_numbers_in(title: str) -> set[int]:
    """Those of "Lab 6" or "stream overlap". A name outweighs a number, which may be a course's."""
    words = f" {' '.join(words_of(title))} "
    named = [
        lab
        for lab in all_labs()
        if re.search(" ?(?:[a-z]{0,3} )?".join(words_of(lab.short_name)), words)
    ]
    by_number = {int(number) for number in re.findall(r"(?<= )lab (\d{1,4})(?= )", words)}
    # "Lab 6, with a late reduction" is no optional lab.
    required = {lab.number for lab in named if not lab.is_optional}
    return required or by_number or {lab.number for lab in named}


class Table:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.sheet = Sheet(path.read_bytes())
        except LabError as error:
            raise LabError(f"{path}: {error}") from None
        rows = self.sheet.rows
        widest = max(sum(map(bool, row)) for row in rows)
        wide = (i for i, row in enumerate(rows) if sum(map(bool, row)) >= max(3, widest - 1))
        top = next(wide, None)  # a title may stand above the header
        if top is None:
            raise LabError(f"{path} is not a Canvas gradebook or a Moodle worksheet")
        self.header = rows[top]
        self.body = [i for i, row in enumerate(rows) if i > top and any(row)]

    def cell(self, row: int, column: int | None) -> str:
        cells = self.sheet.rows[row]
        return cells[column] if column is not None and column < len(cells) else ""

    def headed(self, *names: str) -> int | None:
        keys = ("".join(words_of(heading)) for heading in self.header)
        return next((column for column, key in enumerate(keys) if key in names), None)

    def matches(self, column: int | None, pattern: str) -> dict[int, str]:
        """The pattern's first group, for each row whose cell it matches."""
        found = {row: re.fullmatch(pattern, self.cell(row, column)) for row in self.body}
        return {row: match[1] for row, match in found.items() if match}

    def ask_for_column(self, problem: str) -> LabError:
        return LabError(
            f"{self.path}: {problem}. To put the total in a column, choose it "
            "with --column, by name or number, from: "
            f"{' | '.join(self.header)}"
        )


class Roster(ABC):
    takes_extra_credit = True
    import_advice = ""

    def __init__(self, table: Table, ids: dict[int, str], naming_columns: list[int]) -> None:
        self.table = table
        self.ids = ids  # by row
        self.feedback_column: int | None = None
        self._rows_by_id: dict[str, list[int]] = {}
        self._rows_by_name: dict[str, set[int]] = {}
        for row, number in ids.items():
            self._rows_by_id.setdefault(number, []).append(row)
            cells = [table.cell(row, column) for column in naming_columns]
            for name in [self.name(row), *cells, *(cell.partition("@")[0] for cell in cells)]:
                self._rows_by_name.setdefault(name_key(name), set()).add(row)
        self._rows_by_name.pop("", None)

    def rows_with_id(self, number: str) -> list[int]:
        return self._rows_by_id.get(number, [])

    def readings(self, owner: Owner) -> list[list[int]]:
        """Each row, or team, that may be meant. A folder's name may be an ID, a name or a login."""
        rows = set(self.rows_with_id(owner.platform_id or owner.name))
        if not owner.platform_id:
            rows |= self._rows_by_name.get(name_key(owner.name), set())
        return [[row] for row in sorted(rows)]

    def rows_of(self, owner: Owner) -> list[int]:
        readings = self.readings(owner)
        return readings[0] if len(readings) == 1 else []

    def caution(self, owner: Owner, row: int) -> str:
        """What the instructor should know about this match."""
        return ""

    def is_locked(self, row: int) -> bool:
        return False

    def lateness(self, row: int) -> str:
        return ""

    @abstractmethod
    def name(self, row: int) -> str: ...

    @abstractmethod
    def columns_for(self, labs: list[Lab]) -> Columns: ...

    @abstractmethod
    def maximum_text(self, row: int, column: int) -> str: ...
