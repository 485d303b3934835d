"""The sheet in which the instructor marks the written answers, and the page for reading them."""

from __future__ import annotations

from itertools import groupby

from ...base.course import Lab
from ...base.files import digest_of, write_atomically
from ...base.kept import Keeper
from ...base.terminal import count
from ...formats.markup import Html, page, table, tag
from ...formats.written_answers import course_answers, questions_of
from ..gradebook.answer_sheet import FILE_NAME, Row
from ..gradebook.marks import Entry, Marks
from .folder import OutputFolder
from .tables import csv_text

PAGE_NAME = "answers.html"


def write_sheet(folder: OutputFolder, marks: Marks) -> None:
    path = folder.path / FILE_NAME
    rows = [Row._fields, *(entry.row for entry in marks.entries)]
    # With a byte order mark, Excel also saves it as UTF-8.
    data = csv_text(rows, marks.separator).removeprefix("\ufeff").encode("utf-8-sig", "replace")
    if path.exists() and digest_of(path.read_bytes()) != marks.written_digest:
        Keeper(folder.path).keep(FILE_NAME)
    write_atomically(path, data)
    marks.written_digest = digest_of(data)


def workbook_warnings(folder: OutputFolder) -> list[str]:
    sheet = folder.path / FILE_NAME
    return [
        f"{path.name} is newer than {FILE_NAME}, and is not read. Save your marks as {FILE_NAME}."
        for path in sorted(folder.path.glob("answers*.*"))
        if path.name not in (FILE_NAME, PAGE_NAME)
        and sheet.exists()
        and path.stat().st_mtime > sheet.stat().st_mtime
    ]


def answer_row(entry: Entry) -> list[str]:
    flag = [tag("strong", "Changed since it was marked. ")] if entry.has_changed else []
    answer = tag("div", *flag, entry.answer, class_="answer", dir="auto")
    return [entry.student, answer, entry.points, entry.comment]


def question_section(lab: Lab, number: int, entries: list[Entry]) -> list[Html]:
    answered = [entry for entry in entries if entry.answer or entry.is_marked]
    silent = [entry.student for entry in entries if not (entry.answer or entry.is_marked)]
    parts = [tag("h3", questions_of(lab).get(number, f"Question {number}"))]
    if ours := course_answers(lab).get(number):
        parts.append(tag("p", tag("strong", "The course's answer: "), ours, class_="meaning"))
    if answered:
        rows = [answer_row(entry) for entry in answered]
        parts.append(table(["Student", "Answer", "Points", "Comment"], rows, numeric={2}))
    if silent:
        parts.append(tag("p", f"No answer: {', '.join(silent)}", class_="quiet"))
    return parts


def answers_page(entries: list[Entry]) -> str:
    given = [entry for entry in entries if entry.answer]
    marked = sum(bool(entry.points) for entry in given)
    lead = (
        f"{count(len(given), 'answer')}, {marked} with points. Type points and comments into "
        f"{FILE_NAME}, and grade again. This page holds the course's answers: do not hand it out."
    )
    parts = [tag("p", lead, class_="lead")]
    for name, of_lab in groupby(entries, lambda entry: entry.lab):
        parts.append(tag("h2", name))
        for number, own in groupby(of_lab, lambda entry: entry.question):
            parts += question_section(Lab(name), number, list(own))
    return page("Written answers", *parts)
