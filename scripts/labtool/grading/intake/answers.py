"""Finds what a student has written on each question of the labs that count."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...base.course import Lab, all_labs
from ...base.files import encode_text
from ...base.terminal import printable_lines
from ...formats.numbering import is_clearly_numbered, numbered_items
from ...formats.written_answers import ANY_NUMBER, questions_of, split_by_lab
from .names import lab_in_name
from .submission import Student
from .uploads import Sources, Upload
from .versions import Version, contenders

TITLE = re.compile(r"\A(?:#+ .*\n?\s*)+")
MAY_BE_ANSWERS = re.compile(r"(?<!readme)\.md$|onlinetext\.html$", re.IGNORECASE)


class Written(NamedTuple):
    answers: dict[Lab, dict[int, str]]  # every question of each lab that has an answer
    warnings: list[str]


def blank_answers(lab: Lab) -> dict[int, str]:
    return dict.fromkeys(questions_of(lab) or [1], "")


def lab_in_path(upload: Upload) -> Lab | None:
    """As in labs/02_hello_kernel/answers.md or lab2_answers.md. An outer folder may be older."""
    for part in reversed(upload.inner[-2:]):
        numbers = [int(found) for found in re.findall(r"(?i)lab[ _-]?(\d{1,4})", part)]
        numbered = [lab for lab in all_labs() if [lab.number] == numbers]
        if lab := lab_in_name(part, all_labs()) or next(iter(numbered), None):
            return lab
    return None


def by_question(text: str, lab: Lab) -> dict[int, str]:
    answers = blank_answers(lab)
    items = numbered_items(text, questions_of(lab))
    # What stands before the first number may be an answer that has none.
    first = min(answers)
    items[first] = f"{TITLE.sub('', items.pop(0))}\n{items.get(first, '')}".strip()
    return answers | items


def texts_in(
    upload: Upload, text: str, student: Student, labs: list[Lab], warnings: list[str]
) -> dict[Lab, str]:
    preface, sections = split_by_lab(text)
    texts = {lab: sections[lab.number] for lab in labs if lab.number in sections}
    named = lab_in_path(upload)
    handed_in = [lab for lab in labs if lab in student.files] or labs
    if not sections and named:
        texts = {named: preface} if named in labs else {}
    elif not sections:
        texts = {handed_in[0]: preface}
        if len(handed_in) > 1:
            warnings.append(f"{upload.path} names no lab, so it stands under {handed_in[0].name}.")
    elif len(numbered_items(preface, ANY_NUMBER)) > 1 and handed_in[0].number < min(sections):
        texts[handed_in[0]] = preface  # only the later labs have headings
    return texts


def read_written(student: Student, sources: Sources, labs: list[Lab]) -> Written:
    written = Written({}, [])
    texts: dict[Lab, dict[Upload, str]] = {}
    written.warnings.extend(
        f"{path} may hold written answers, but only a text file named answers is read."
        for path, _ in student.left_out
        if MAY_BE_ANSWERS.search(path) and not student.answer_files
    )
    for upload in student.answer_files:
        if not upload.digest:
            problem = upload.refusal or "only plain text is read"
            written.warnings.append(f"{upload.path} is not in the sheet of answers: {problem}.")
            continue
        stored = sources.text(upload.digest)
        text = encode_text(stored).decode(errors="replace")
        if text != stored:
            written.warnings.append(f"{upload.path} is not UTF-8, so some letters show as \ufffd.")
        text = printable_lines(text)
        for lab, own in texts_in(upload, text, student, labs, written.warnings).items():
            texts.setdefault(lab, {})[upload] = own.strip()
    readable = [upload.path for upload in student.answer_files if upload.digest]
    written.warnings.extend(
        f"{readable[0]} has nothing under a heading for {lab.name}."
        for lab in labs
        if readable and lab in student.files and lab not in texts
    )
    for lab, by_file in texts.items():
        latest = contenders([Version(upload, text) for upload, text in by_file.items()])
        # Where it is unclear which file is meant, the instructor sees them all.
        answers = written.answers[lab] = blank_answers(lab)
        for version in latest:
            text = by_file[version.upload]
            if text and not is_clearly_numbered(text, questions_of(lab)):
                written.warnings.append(
                    f"{version.upload.path} is not clearly numbered, so one cell of {lab.name} may "
                    "hold several answers."
                )
            label = f"[{'/'.join(version.upload.inner)}] " if len(latest) > 1 else ""
            for number, answer in by_question(text, lab).items():
                if answer:
                    answers[number] = f"{answers.get(number, '')}\n\n{label}{answer}".strip()
    return written
