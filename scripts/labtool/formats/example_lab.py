"""The small lab that every new one starts as."""

from __future__ import annotations

import re
from pathlib import Path

from ..base.course import ROOT, Lab
from ..base.files import read_text

EXAMPLE = ROOT / "docs" / "example-lab"


def example_files(lab: Lab) -> dict[Path, str]:
    """The example's text for each file of `lab` that its author writes."""
    places = {name: lab.folder / name for name in ("README.md", "hints.md", "main.cu")}
    places |= {name: lab.solution_folder / name for name in ("answers.md", "versions.py")}
    places["example.cu"] = lab.solution_folder / lab.file_name
    words = {"99_example": lab.name, "99": str(lab.number), "example": lab.short_name}
    return {
        path: re.sub("|".join(words), lambda found: words[found[0]], read_text(EXAMPLE / name))
        for name, path in places.items()
    }


def left_from_example(lab: Lab) -> list[Path]:
    """The files that still describe the example, although the solution has moved on."""
    if not EXAMPLE.is_dir():
        return []
    files = example_files(lab).items()
    untouched = [path for path, text in files if path.exists() and read_text(path) == text]
    if lab.source(solution=True) in untouched:
        return []
    return [path for path in untouched if path.suffix != ".cu"]
