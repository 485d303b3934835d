"""Fills in a Canvas gradebook or a Moodle grading worksheet. Headings may be in any language."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from ..course import Lab
from ..errors import LabError
from .scores import Score, points_text
from .sheet import Sheet

NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
CANVAS_ASSIGNMENT = re.compile(r".*\(\d+\)")  # Canvas adds the assignment's id to its name
PARTICIPANT = re.compile(r"\D+?(\d+)\D*")


def name_key(name: str) -> str:
    """The same for "Lovelace, Ada", "Ada Lovelace" and "ada_lovelace"."""
    return " ".join(sorted(re.findall(r"[^\W_]+", name.casefold())))


def cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


class Gradebook:
    """Finds the places for the grades when it is made, so that a bad file is refused early."""

    def __init__(self, path: Path, labs: list[Lab], column: str | None) -> None:
        try:
            self._sheet = Sheet(path.read_bytes())
            rows = self._sheet.rows
            widest = max(sum(map(bool, row)) for row in rows)
            top = next(i for i, row in enumerate(rows) if sum(map(bool, row)) >= max(3, widest - 1))
        except StopIteration:
            raise LabError(f"{path} is not a Canvas gradebook or a Moodle worksheet") from None
        except LabError as error:
            raise LabError(f"{path}: {error}") from None
        self._path = path
        self._header = rows[top]
        self._body = {i: row for i, row in enumerate(rows) if i > top and any(row)}
        self._ids = {i: cell(row, 1) for i, row in self._body.items() if cell(row, 1).isdecimal()}
        self._is_canvas = bool(self._ids)
        if not self._is_canvas:
            self._ids = {
                i: found[1]
                for i, row in self._body.items()
                if (found := PARTICIPANT.fullmatch(row[0]))
            }
        if not self._ids:
            raise LabError(
                f"{path} has no students: Canvas has an ID in column 2, and Moodle a "
                "participant number in column 1"
            )
        self._columns: dict[int, Lab | None]  # None takes the total
        if column is not None:
            self._columns = {self._named_column(column): None}
        else:
            self._columns = (
                self._canvas_columns(labs) if self._is_canvas else {self._moodle_column(): None}
            )

    def _ask_for_column(self, problem: str) -> LabError:
        return LabError(
            f"{self._path}: {problem}. Choose with --column, by name or number, from: "
            f"{' | '.join(self._header)}"
        )

    def _named_column(self, wanted: str) -> int:
        names = [name.casefold() for name in self._header]
        exact = [i for i, name in enumerate(names) if wanted.casefold() in (name, str(i + 1))]
        matches = exact or [i for i, name in enumerate(names) if wanted.casefold() in name]
        if len(matches) != 1:
            raise self._ask_for_column(f"{len(matches)} columns match '{wanted}'")
        return matches[0]

    def _canvas_columns(self, labs: list[Lab]) -> dict[int, Lab | None]:
        columns = [i for i, name in enumerate(self._header) if CANVAS_ASSIGNMENT.fullmatch(name)]
        section = next(
            (i for i, name in enumerate(self._header) if name.casefold() == "section"),
            len(self._header) - 2,
        )
        columns = columns or list(range(section + 1, len(self._header)))
        if len(columns) == 1:
            return {columns[0]: None}
        by_lab: dict[int, Lab | None] = {}
        for lab in labs:
            pattern = rf"\blab\W*0*{lab.number}\b|{lab.short_name.replace('_', '.{1,3}')}"
            matches = [
                i
                for i in columns
                if re.search(
                    pattern, self._header[i].rpartition("(")[0] or self._header[i], re.IGNORECASE
                )
            ]
            if len(matches) != 1 or matches[0] in by_lab:
                raise self._ask_for_column(f"it is unclear which assignment is {lab.name}")
            by_lab[matches[0]] = lab
        return by_lab

    def _moodle_column(self) -> int:
        """The grade comes just before the maximum grade, which is one number for everybody."""
        students = [self._body[i] for i in self._ids]
        for column in range(len(self._header) - 1, 1, -1):
            maxima = {cell(row, column) for row in students}
            grades = [cell(row, column - 1) for row in students]
            if (
                len(maxima) == 1
                and NUMBER.fullmatch(maxima.pop())
                and all(not grade or NUMBER.fullmatch(grade) for grade in grades)
            ):
                return column - 1
        raise self._ask_for_column("no grade column stands before a maximum grade")

    def _maximum(self, row: int, column: int) -> float | None:
        if not self._is_canvas:
            text = cell(self._body[row], column + 1)
            return float(text.replace(",", ".")) if NUMBER.fullmatch(text) else None
        # The Points Possible row comes before the students, and has a name but no ID.
        above = [other for i, other in self._body.items() if i < min(self._ids) and other[0]]
        text = cell(above[-1], column) if above else ""
        if text and not NUMBER.fullmatch(text):
            raise LabError(
                f"{self._path}: the points possible for {self._header[column]} are '{text}'; "
                "write a plain number there"
            )
        return float(text.replace(",", ".")) if text else None

    def _decimal_mark(self) -> str:
        cells = (text for row in self._body.values() for text in row[2:])
        marks = Counter(
            found[1] for text in cells if (found := re.fullmatch(r"\d+([.,])\d+", text))
        )
        return marks.most_common(1)[0][0] if marks else "," if self._sheet.separator == ";" else "."

    def _row_of(self, score: Score) -> int | None:
        name, platform_id = score.student.owner
        rows = [i for i, found in self._ids.items() if found == (platform_id or name)]
        if not platform_id:  # a folder may be named after the student, a login or an address
            rows = rows or [
                i
                for i in self._ids
                if name_key(name)
                in {
                    name_key(text)
                    for whole in self._body[i][:4]
                    for text in (whole, whole.split("@")[0])
                    if text
                }
            ]
        return rows[0] if len(rows) == 1 else None

    def fill(self, scores: list[Score], possible: dict[Lab, float]) -> tuple[bytes, list[str]]:
        """The filled sheet, scaled to its maxima, and the students who have no row in it."""
        mark = self._decimal_mark()
        unmatched = []
        for score in scores:
            row = self._row_of(score)
            if row is None:
                unmatched.append(score.student.label)
                continue
            for column, lab in sorted(self._columns.items()):
                points = score.points[lab] if lab else None if score.needs_review else score.total
                if points is None:
                    continue
                maximum, out_of = (
                    self._maximum(row, column),
                    possible[lab] if lab else sum(possible.values()),
                )
                if maximum and out_of:
                    points *= maximum / out_of
                    points = (
                        points if self._is_canvas else min(points, maximum)
                    )  # Moodle takes no extra credit
                self._sheet.set(row, column, points_text(points).replace(".", mark))
        return self._sheet.to_bytes(), unmatched
