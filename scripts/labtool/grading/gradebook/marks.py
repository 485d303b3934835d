"""The instructor's points and comments for written answers.

The sheet decides every row that it has. The ledger remembers which answer each mark was given for,
and holds the marks of rows that have gone from the sheet.
"""

from __future__ import annotations

import json
import re
import unicodedata
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ...base.course import Lab, find_lab
from ...base.errors import LabError
from ...base.files import digest_of, encode_text, write_json
from ...formats.ini import points_in
from ..intake.submission import Student
from .answer_sheet import FILE_NAME, Row, read_answer_sheet

MARKS_SCHEMA = 1
LEDGER = Path("work", "marks.json")
CHANGED = "[CHANGED since it was marked]"
MOST_IN_A_CELL = 30_000  # Excel spills a cell of over 32767 letters into the next row


def version_of(answer: str) -> str:
    words = unicodedata.normalize("NFC", answer[:MOST_IN_A_CELL]).split()
    return digest_of(encode_text(" ".join(words)))[:16]


def skeleton(text: str) -> str:
    """What is left when a spreadsheet takes it for a number, or saves it in a code page."""
    number = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", text)
    return number[1] if number else re.sub(r"[^ -~]|\?|\s", "", text).casefold()


@dataclass
class Entry:
    student: str
    platform_id: str
    lab: str
    question: int
    answer: str = ""
    points: str = ""  # as typed, so that a decimal comma stays one
    comment: str = ""
    marked_version: str = ""
    shown_versions: list[str] = field(default_factory=list)  # in the sheet; the latest is last
    shown_as_changed: bool = False

    @property
    def value(self) -> float | None:
        return points_in(self.points, "points") if self.points else None

    @property
    def is_marked(self) -> bool:
        return bool(self.points or self.comment)

    @property
    def has_changed(self) -> bool:
        return self.is_marked and self.marked_version != version_of(self.answer)

    @property
    def row(self) -> Row:
        answer = self.answer[:MOST_IN_A_CELL]
        answer = f"{CHANGED} {answer}" if self.has_changed else answer
        return Row(self.student, self.lab, str(self.question), answer, self.points, self.comment)

    def take(self, row: Row) -> bool:
        """Returns whether the row is up to date. It may be from a sheet that was left open."""
        has_tag = row.answer.startswith(CHANGED)
        seen = version_of(row.answer.removeprefix(CHANGED))
        if self.shown_versions and seen not in self.shown_versions:  # a spreadsheet's doing
            seen = self.shown_versions[-1]
        before = self.value
        self.points = row.points
        is_confirmed = self.shown_as_changed and not has_tag
        if before != self.value or is_confirmed or (row.comment != self.comment and not has_tag):
            self.marked_version = seen
        self.comment = row.comment
        return seen == version_of(self.answer) and has_tag == self.has_changed


class Marks:
    def __init__(self, out: Path) -> None:
        self._out = out
        self.separator = ","
        self.written_digest = ""  # of the sheet as the grader left it
        self._by_question: dict[tuple[str, int], list[Entry]] = {}
        self._of_student: dict[tuple[str, Lab], list[Entry]] = {}
        if (out / LEDGER).exists():
            self._read_ledger(out / LEDGER)

    def _read_ledger(self, path: Path) -> None:
        try:
            stored = json.loads(path.read_bytes())
            if stored["schema"] > MARKS_SCHEMA:
                raise LabError(f"{path} has format version {stored['schema']}; update the labs")
            entries = [Entry(**each) for each in stored["entries"]]
            self.written_digest = stored["sheet"]
        except (ValueError, KeyError, TypeError):
            raise LabError(f"{path} is damaged; delete it, and {FILE_NAME} alone counts") from None
        for entry in entries:
            self._by_question.setdefault((entry.lab, entry.question), []).append(entry)

    def _entry_for(self, student: Student, lab: Lab, question: int) -> Entry:
        """By the platform's ID where there is one: a label changes when a namesake joins."""
        entries = self._by_question.setdefault((lab.name, question), [])
        number = student.owner.platform_id
        known = [each for each in entries if number and each.platform_id == number] or [
            each
            for each in entries
            if each.student == student.label and not (number and each.platform_id)
        ]
        if not known:
            entries.append(Entry(student.label, number, lab.name, question))
        return known[0] if known else entries[-1]

    def add(self, student: Student, lab: Lab, answers: dict[int, str]) -> None:
        own = self._of_student[student.label, lab] = []
        for question, answer in answers.items():
            own.append(self._entry_for(student, lab, question))
            own[-1].answer = answer

    def of(self, student: Student, lab: Lab) -> list[Entry]:
        return self._of_student.get((student.label, lab), [])

    def has_marked(self, student: Student, lab: Lab) -> bool:
        number = student.owner.platform_id
        return any(
            entry.is_marked and (entry.platform_id or entry.student) == (number or student.label)
            for (name, _), entries in self._by_question.items()
            if name == lab.name
            for entry in entries
        )

    @property
    def entries(self) -> list[Entry]:
        """This download's, and the marked ones of any other, by question."""
        current = {id(entry) for entries in self._of_student.values() for entry in entries}
        return [
            entry
            for _, entries in sorted(self._by_question.items())
            for entry in sorted(entries, key=lambda entry: entry.student)
            if entry.is_marked or id(entry) in current
        ]

    def _entry_of(self, row: Row) -> Entry:
        is_known = any(row.lab == name for name, _ in self._by_question)
        lab, question = row.lab if is_known else find_lab(row.lab).name, skeleton(row.question)
        entries = self._by_question.get((lab, int(question[:9]) if question.isdecimal() else 0), [])
        found = [each for each in entries if each.student == row.student] or [
            each for each in entries if skeleton(each.student) == skeleton(row.student)
        ]
        if len(found) > 1:
            answer = skeleton(row.answer.removeprefix(CHANGED))
            if len(found := [each for each in found if skeleton(each.answer) == answer]) != 1:
                raise LabError("the name fits several students; save the sheet as CSV UTF-8")
        if not found:
            raise LabError(f"nobody named '{row.student}' has a question '{row.question}' in {lab}")
        return found[0]

    def _rows_by_entry(self, rows: dict[int, Row]) -> list[tuple[Entry, Row]]:
        pairs: dict[int, tuple[Entry, Row]] = {}
        for number, row in rows.items():
            try:
                if row.points:
                    points_in(row.points, "points")
                if re.search("[\udc80-\udcff]", row.comment):
                    raise LabError("the comment is not UTF-8 text; save the sheet as CSV UTF-8")
                entry = self._entry_of(row)
            except LabError as error:
                if row.points or row.comment:
                    raise LabError(f"row {number}: {error}") from None
                continue
            _, first = pairs.setdefault(id(entry), (entry, row))
            if (first.points, first.comment) != (row.points, row.comment):
                raise LabError(f"row {number} marks an answer of {entry.student} a second time")
        return list(pairs.values())

    def read_sheet(self) -> bool:
        """Comes after the last add(). Returns whether the sheet is up to date."""
        path, pairs = self._out / FILE_NAME, []
        if path.exists():
            try:
                rows, self.separator = read_answer_sheet(path)
                pairs = self._rows_by_entry(rows)
            except LabError as error:
                raise LabError(f"{path}: {error}") from None
        fresh = {id(entry) for entry, row in pairs if entry.take(row)}
        is_up_to_date = all(id(entry) in fresh for entry in self.entries)
        for (label, _), entries in self._of_student.items():
            for entry in entries:
                is_up_to_date &= entry.student == label
                entry.student = label
        return is_up_to_date

    def save(self) -> None:
        """Once the sheet shows what `entries` holds."""
        for entry in self.entries:
            now = version_of(entry.answer)
            entry.shown_versions = [*(old for old in entry.shown_versions if old != now), now]
            entry.shown_as_changed = entry.has_changed
        entries = [asdict(entry) for each in self._by_question.values() for entry in each]
        if entries:
            ledger = {"schema": MARKS_SCHEMA, "sheet": self.written_digest, "entries": entries}
            write_json(self._out / LEDGER, ledger)
