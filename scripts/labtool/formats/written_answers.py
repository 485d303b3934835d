"""The questions at the end of each handout, and the answers.md of a student or of the course."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from ..base.course import Lab, all_labs
from ..base.errors import LabError
from ..base.files import read_text
from ..base.terminal import note
from .numbering import EMPHASIS, MARKERS, numbered_items, prose_lines

MOST_BYTES = 1 << 20
BARE_HEADING = re.compile(r"lab[ #]*(\d{1,4})(?: *[:*(–-].{0,60}|(?: answers)? *)", re.IGNORECASE)
LAB_NUMBER = re.compile(r"\blab[ #_-]*(\d{1,4})(?!\d)", re.IGNORECASE)
ANY_NUMBER = dict.fromkeys(range(1, 100), "")

Answers = list[tuple[str, str]]  # question and answer; text before the first has no question


def paragraphs_in(text: str) -> dict[int, str]:
    items = numbered_items(text, ANY_NUMBER)
    return {n: " ".join(item.replace("`", "").split()) for n, item in items.items() if n}


@cache
def questions_of(lab: Lab) -> dict[int, str]:
    handout = lab.folder / "README.md"
    text = read_text(handout) if handout.exists() else ""
    questions = paragraphs_in(text.partition("\n## Questions")[2].partition("\n## ")[0])
    return {number: f"{number}. {question}" for number, question in questions.items()}


def course_answers(lab: Lab) -> dict[int, str]:
    path = lab.solution_folder / "answers.md"
    return paragraphs_in(read_text(path)) if path.exists() else {}


def lab_headed_by(line: str) -> int | None:
    if found := BARE_HEADING.fullmatch(line):
        return int(found[1])
    is_heading = re.match(EMPHASIS, line) and len(line) < 80 and "?" not in line
    if not is_heading or any(marker.match(line) for marker in MARKERS):
        return None
    named = [lab.number for lab in all_labs() if lab.name in line]
    numbers = {*named, *map(int, LAB_NUMBER.findall(line))}
    return numbers.pop() if len(numbers) == 1 else None


def split_by_lab(text: str) -> tuple[str, dict[int, str]]:
    """What stands before the first heading, and what stands under each lab's number."""
    sections, number, start = {0: ""}, 0, 0
    for at, line in prose_lines(text):
        if headed := lab_headed_by(line):
            sections[number] = sections.get(number, "") + text[start:at]
            number, start = headed, at + len(line)
    sections[number] = sections.get(number, "") + text[start:]
    return sections.pop(0), sections


def text_by_lab(path: Path, labs: list[Lab]) -> dict[int, str]:
    if path.stat().st_size > MOST_BYTES:
        raise LabError(f"{path} is over {MOST_BYTES >> 20} MiB")
    preface, sections = split_by_lab(read_text(path, errors="strict"))
    if not sections and preface.strip() and len(labs) > 1:
        raise LabError(
            f"{path}: put a line such as 'Lab {labs[0].number}' above each lab's answers"
        )
    texts = {labs[0].number: preface} if preface.strip() else {}
    for number, text in sections.items():
        if number not in (lab.number for lab in all_labs()):
            note(f"{path} answers lab {number}, which is not in this copy and is left out.")
        texts[number] = texts.get(number, "") + text
    return texts


def read_answers(path: Path, labs: list[Lab]) -> dict[str, Answers]:
    texts = text_by_lab(path, labs)
    answers = {}
    for lab in labs:
        if lab.number in texts and (lab.word != lab.name or len(labs) == 1):
            questions = questions_of(lab)
            items = numbered_items(texts[lab.number], questions)
            answers[lab.name] = [("", items[0])] if items[0] else []
            answers[lab.name] += [(text, items.get(n, "")) for n, text in questions.items()]
    return answers
