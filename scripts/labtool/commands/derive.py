"""scripts/lab derive"""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..base.course import Lab, find_lab, shown
from ..base.errors import FAILED, LabError
from ..base.files import encode_text, read_text, write_atomically
from ..formats.derived import starter_of, with_prototypes
from ..formats.student_copy import is_blank_starter
from .handout import expected_text


def text_or_nothing(path: Path) -> str:
    return read_text(path) if path.exists() else ""


def derive(lab: Lab, only_check: bool = False) -> list[Path]:
    """Returns the files that were out of date."""
    outdated = []

    def bring_up_to_date(path: Path, text: str) -> None:
        if text_or_nothing(path) != text:
            outdated.append(path)
            if not only_check:
                write_atomically(path, encode_text(text))

    solution, driver = read_text(lab.source(solution=True)), read_text(lab.folder / "main.cu")
    earlier = text_or_nothing(lab.source())
    starter = starter_of(solution, driver, earlier)
    if earlier and not only_check and not is_blank_starter(encode_text(earlier)):
        raise LabError(f"{shown(lab.source())} has work in it; move that aside first")
    bring_up_to_date(lab.source(), starter)
    bring_up_to_date(lab.folder / "main.cu", with_prototypes(driver, solution))
    bring_up_to_date(lab.solution_folder / "expected.txt", expected_text(lab).decode())
    return outdated


def main(arguments: Namespace) -> int:
    outdated = derive(find_lab(arguments.lab), arguments.check)
    for path in outdated:
        print(f"{shown(path)} {'is out of date' if arguments.check else 'was written'}")
    if not outdated:
        print("Everything is up to date.")
    return FAILED if outdated and arguments.check else 0
