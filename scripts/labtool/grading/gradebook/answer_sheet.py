"""answers.csv, as a spreadsheet may have saved it."""

from __future__ import annotations

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from ...base.errors import LabError
from ...base.files import MIB, decode_text
from .sheet import require_no_workbook

FILE_NAME = "answers.csv"
MOST_BYTES = 256 * MIB
SEPARATORS = ",;\t|"


class Row(NamedTuple):
    student: str
    lab: str
    question: str
    answer: str
    points: str
    comment: str


class AnswerSheet(NamedTuple):
    rows: dict[int, Row]  # by the number that a spreadsheet shows
    separator: str


def unguarded(cell: str) -> str:
    """Without the quote that keeps a spreadsheet from running it as a formula."""
    return re.sub(r"^'(?=\s*[-=+@])", "", cell).strip()


def header_in(line: str, separator: str) -> list[str]:
    return [cell.strip(' "').casefold() for cell in line.split(separator)]


def find_header(lines: list[str]) -> tuple[int, str]:
    for top, line in enumerate(lines[:20]):  # a title may stand above it
        for separator in SEPARATORS:
            if set(Row._fields) <= set(header_in(line, separator)):
                return top, separator
    raise LabError(
        f"no row has the headings {', '.join(Row._fields)}. Restore them, or delete the file"
    )


def parse(text: str) -> AnswerSheet:
    lines = text.split("\n")
    top, separator = find_header(lines)
    header = header_in(lines[top], separator)
    if twice := [name for name in Row._fields if header.count(name) > 1]:
        raise LabError(f"two columns are headed '{twice[0]}'")
    body = io.StringIO("\n".join(lines[top + 1 :]))
    rows: dict[int, Row] = {}
    number = top + 1
    try:
        for cells in csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            if any(cell.strip() for cell in cells[len(header) :]):
                raise LabError(f"row {number} has more cells than there are headings")
            named = dict(zip(header, map(unguarded, cells)))
            rows[number] = Row(*(named.get(name, "") for name in Row._fields))
    except csv.Error as error:
        raise LabError(f"row {number + 1} is cut off, or has a stray quote ({error})") from None
    return AnswerSheet({number: row for number, row in rows.items() if any(row[:3])}, separator)


def read_answer_sheet(path: Path) -> AnswerSheet:
    if path.stat().st_size > MOST_BYTES:
        raise LabError(f"it is over {MOST_BYTES // MIB} MiB")
    data = path.read_bytes()
    require_no_workbook(data)
    return parse(decode_text(data))
