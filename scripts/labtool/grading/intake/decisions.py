"""DIR/decisions.ini: what the instructor has decided. The grader reads it and never changes it."""

from __future__ import annotations

import difflib
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from ...base.course import Lab, find_lab
from ...base.errors import LabError
from ...base.files import read_text, write_atomically
from ...formats.ini import points_in, read_sections
from .submission import Student

FILE_NAME = "decisions.ini"
DECISIONS_FORMAT = 2
FOR_A_LAB = ["score", "answers", "file"]
FOR_A_STUDENT = ["comment", "extension", "days_late", "ids"]
TEMPLATE = f"""\
# Your decisions (decisions format {DECISIONS_FORMAT}). Add to this file and grade again.
# The grader applies them every time, and never changes this file.
#
# A section names a student, as grades.csv does, and a lab. Each line in it is optional:
#   score      the lab's final points, in place of all else
#   answers    points for the written answers, in place of those in answers.csv
#   extension  yes waives the penalty for lateness
#   days_late  how late it was, where the platform does not say
#   file       the file to grade, as files.csv names it
#   comment    goes into the feedback; indent any further lines
# Without a lab, comment, extension and days_late hold for all, and ids names the gradebook's rows.

# [alice / 02_hello_kernel]
# score = 95
# comment = Well explained.

# [team_1]
# ids = 5012, 5013

"""
SECTION_OR_SETTING = re.compile(
    rf"\[.+\]$|({'|'.join(FOR_A_LAB + FOR_A_STUDENT)}) *=", re.IGNORECASE
)
CONTINUES = "|"


class Decision(NamedTuple):
    student: str = ""
    lab: Lab | None = None
    score: float | None = None
    answers: float | None = None
    extension: bool | None = None
    file: str = ""
    comment: str = ""
    ids: tuple[str, ...] = ()
    days_late: int | None = None

    @property
    def heading(self) -> str:
        return section_heading(self.student, self.lab)


def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def section_heading(student: str, lab: Lab | None) -> str:
    return f"[{plain(student)} / {lab.name}]" if lab else f"[{plain(student)}]"


def names_of(student: Student) -> set[str]:
    """The one with the ID still holds when a namesake joins or leaves the class."""
    name, number = student.owner
    return {plain(student.label), *([number, plain(f"{name} ({number})")] if number else [])}


def unambiguous(text: str) -> str:
    """configparser would drop a comment's # line, and swallow an indented section."""
    lines, in_comment = [], False
    for line in text.split("\n"):
        words = line.strip()
        if SECTION_OR_SETTING.match(words) or (words and line[0] not in "#; \t"):
            in_comment = words.lower().startswith("comment")
            lines.append(words)
        else:
            lines.append(
                f" {CONTINUES}{words}" if in_comment and words and line[0].isspace() else line
            )
    return "\n".join(lines)


def read_decision(section: str, lines: dict[str, str]) -> Decision:
    student, slash, lab_name = section.partition("/")
    lab = find_lab(re.sub(r"(?i)^lab\s*", "", lab_name.strip())) if slash else None
    for key, text in lines.items():
        if key not in FOR_A_LAB + FOR_A_STUDENT:
            raise LabError(f"'{key}' is none of {', '.join(FOR_A_LAB + FOR_A_STUDENT)}")
        if text and key in FOR_A_LAB and lab is None:
            raise LabError(f"{key} needs a lab, as in [{student.strip()} / 2]")
    # Only a comment or a path can have a # of its own.
    values = {key: text.partition("#")[0].strip() for key, text in lines.items()}
    extension = values.get("extension", "").lower()
    if extension not in ("", "yes", "no"):
        raise LabError(f"extension = {extension} must be yes or no")
    if values.get("ids") and lab is not None:
        raise LabError(f"ids holds for all labs, so it goes under [{student.strip()}]")
    days = values.get("days_late", "")
    if not re.fullmatch(r"[0-9]{0,4}", days):
        raise LabError(f"days_late = {days} must be a whole number")
    score, answers = (
        points_in(values[key], key) if values.get(key) else None for key in ("score", "answers")
    )
    return Decision(
        plain(student),
        lab,
        score,
        answers,
        extension == "yes" if extension else None,
        unicodedata.normalize("NFC", lines.get("file", "")),
        lines.get("comment", "").replace(f"\n{CONTINUES}", "\n").strip(),
        tuple(re.findall(r"[^\s,;]+", values.get("ids", ""))),
        int(days) if days else None,
    )


class Decisions:
    def __init__(self, decisions: list[Decision]) -> None:
        self.all = decisions

    def of(self, student: Student, lab: Lab | None) -> Decision:
        names = names_of(student)
        found = [each for each in self.all if each.lab == lab and each.student in names]
        if len(found) > 1:
            raise LabError(
                f"{FILE_NAME}: {found[0].heading} and {found[1].heading} mean the same; join them"
            )
        return found[0] if found else Decision()

    def has_extension(self, student: Student, lab: Lab) -> bool:
        for_lab = self.of(student, lab).extension
        return bool(self.of(student, None).extension if for_lab is None else for_lab)

    def days_late(self, student: Student, lab: Lab) -> int | None:
        for_lab = self.of(student, lab).days_late
        return self.of(student, None).days_late if for_lab is None else for_lab

    def require_one_student_each(self, students: list[Student]) -> None:
        for each in self.all:
            fits = [student.label for student in students if each.student in names_of(student)]
            if len(fits) > 1:
                raise LabError(
                    f"{FILE_NAME}: {each.heading} fits both {fits[0]} and {fits[1]}. Name a "
                    "student as grades.csv does, and rename a folder whose name is another's ID"
                )

    def about_nobody_in(self, students: list[Student]) -> list[Decision]:
        names = {name for student in students for name in names_of(student)}
        return [each for each in self.all if each.student not in names]

    def not_applied(self, students: list[Student], labs: list[Lab]) -> list[str]:
        labels = {student.label.casefold(): student.label for student in students}
        warnings = []
        for each in self.about_nobody_in(students):
            if each.lab is None or each.lab in labs:
                close = difflib.get_close_matches(each.student.casefold(), labels, 1)
                warnings.append(
                    f"{FILE_NAME}: {each.heading} names nobody in this download, so it is not "
                    "applied." + (f" Did you mean {labels[close[0]]}?" if close else "")
                )
        if waiting := [each.heading for each in self.all if each.lab and each.lab not in labs]:
            more = f" and {len(waiting) - 5} more" if len(waiting) > 5 else ""
            warnings.append(
                f"{FILE_NAME}: these labs do not count here: {', '.join(waiting[:5])}{more}"
            )
        return warnings


def read_decisions(out: Path) -> Decisions:
    path = out / FILE_NAME
    if not path.exists():
        write_atomically(path, TEMPLATE)
    text = unambiguous(read_text(path, errors="strict"))
    decisions = []
    for section, lines in read_sections(path, text, "decisions", DECISIONS_FORMAT, False).items():
        try:
            decisions.append(read_decision(section, lines))
        except LabError as error:
            raise LabError(f"{path}: [{section}]: {error}") from None
    return Decisions(decisions)
