"""scripts/lab new"""

from __future__ import annotations

import re
from argparse import Namespace

from ..base.course import Lab, all_labs, required_labs, shown
from ..base.errors import LabError
from ..base.files import write_atomically
from ..formats.example_lab import EXAMPLE, example_files
from .derive import derive


def lab_to_add(word: str) -> Lab:
    parts = re.fullmatch(r"(?:(\d{1,2})_)?([a-z][a-z0-9_]{0,39})", word.lower().replace("-", "_"))
    if not parts or parts[2] == "main" or parts[2].endswith(("_solution", "_driver")):
        raise LabError(
            f"'{word}' cannot name a lab: use up to 40 letters, digits and _, as in stencil or "
            "20_stencil. The build keeps main, ..._solution and ..._driver for itself"
        )
    number = int(parts[1]) if parts[1] else max(lab.number for lab in all_labs()) + 1
    if not 0 < number < 100:
        raise LabError(f"a lab's number is from 1 to 99; give one, as in 20_{parts[2]}")
    lab = Lab(f"{number:02}_{parts[2]}")
    for other in required_labs():
        if other.number == number or other.short_name == lab.short_name:
            raise LabError(f"there is a lab {other.name} already; choose another name or number")
    for folder in (lab.folder, lab.solution_folder):
        if folder.exists():
            raise LabError(f"{shown(folder)} exists already; choose another name")
    return lab


def main(arguments: Namespace) -> int:
    if not EXAMPLE.is_dir():
        raise LabError("this is a students' copy; add labs in the course's own")
    lab = lab_to_add(arguments.name)
    for path, text in example_files(lab).items():
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, text)
    derive(lab)
    print(
        f"Wrote {shown(lab.folder)} and {shown(lab.solution_folder)}.\n"
        f"Edit {shown(lab.source(solution=True))} and {shown(lab.folder / 'main.cu')}, and then "
        f"run scripts/lab derive {lab.word}.\nThe handout, hints, answers and versions.py describe "
        "the example, so rewrite those too. docs/adding-a-lab.md is the guide."
    )
    return 0
