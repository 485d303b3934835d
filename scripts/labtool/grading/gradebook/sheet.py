"""A CSV file whose cells can be changed while every other byte stays as it was."""

from __future__ import annotations

import json
import re

from ...base.errors import LabError


def require_no_workbook(data: bytes) -> None:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise LabError("it is a spreadsheet workbook; export it as CSV")


class Sheet:
    def __init__(self, data: bytes) -> None:
        require_no_workbook(data)
        self._codec = json.detect_encoding(data)
        try:
            self._text = data.decode(self._codec, "surrogateescape")
        except UnicodeDecodeError:
            raise LabError(f"it is not valid {self._codec}; export it again") from None
        self._changes: dict[tuple[int, int], str] = {}
        # The true separator splits the most lines into the same number of cells.
        self.separator, self._spans = max(
            ((mark, self._split(mark)) for mark in ",;\t|"),
            key=lambda split: self._regularity(split[1]),
        )
        self.rows = [[self._value(span) for span in row] for row in self._spans]

    def _split(self, separator: str) -> list[list[tuple[int, int]]]:
        cell = re.compile(rf'( *"(?:[^"]|"")*" *|[^{separator}\r\n]*)([{separator}]|\r*\n|\r|\Z)')
        rows: list[list[tuple[int, int]]] = [[]]
        for found in cell.finditer(self._text):
            rows[-1].append(found.span(1))
            if not found[2]:
                break
            if found[2] != separator:
                rows.append([])
        return rows

    @staticmethod
    def _regularity(rows: list[list[tuple[int, int]]]) -> tuple[int, int]:
        widths = [len(row) for row in rows if len(row) > 2]
        return max(((widths.count(width), width) for width in set(widths)), default=(0, 0))

    def _value(self, span: tuple[int, int]) -> str:
        raw = self._text[span[0] : span[1]].strip()
        return (
            raw[1:-1].replace('""', '"') if raw.startswith('"') and raw.endswith('"') else raw
        ).strip()

    def set(self, row: int, column: int, value: str) -> None:
        """Within a row, cells are set from left to right."""
        spans = self._spans[row]
        padding = max(0, column + 1 - len(spans))  # some programs drop a row's empty last cells
        spans += [(spans[-1][1], spans[-1][1])] * padding
        start, end = spans[column]
        was_quoted = self._text[start:end].lstrip().startswith('"')
        if was_quoted or any(mark in value for mark in (self.separator, '"', " ")):
            value = '"' + value.replace('"', '""') + '"'
        before = self._changes.get((start, end), "") + self.separator * padding
        self._changes[start, end] = before + value

    def to_bytes(self) -> bytes:
        pieces, copied = [], 0
        for (start, end), value in sorted(self._changes.items()):
            pieces += [self._text[copied:start], value]
            copied = end
        return "".join([*pieces, self._text[copied:]]).encode(self._codec, "surrogateescape")
