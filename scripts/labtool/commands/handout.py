"""scripts/lab handout"""

from __future__ import annotations

import io
import re
import shutil
import zipfile
from argparse import Namespace
from pathlib import Path

from ..course import ROOT, Lab, find_labs, shown
from ..errors import LabError
from ..files import write_atomically

# A list of what goes in, not of what stays out, so that a new file of answers cannot slip through.
SHARED = [
    "CMakeLists.txt",
    "CMakePresets.json",
    ".gitignore",
    ".clang-format",
    "common/**/*",
    "scripts/**/*",
    "solutions/reference/*.json",
]
FOR_STUDENTS = ["docs/cpu-backend.md", "docs/troubleshooting.md", "notebooks/*.ipynb"]

SETUP = """\
#!/bin/bash
set -eu
if ! command -v cmake g++ make python3 | wc -l | grep -q 4; then
  apt-get update
  apt-get install -y cmake g++ make python3
fi
cd "$(dirname "$0")"
chmod -R a+rX .
python3 course/scripts/lab check --solution --backend cpu
"""

RUN = """\
#!/bin/bash
set -eu
home=$(cd "$(dirname "$0")" && pwd)
PYTHONPATH="$home/source/course/scripts" python3 -m labtool.grading.gradescope "$home"
"""


def files_matching(patterns: list[str]) -> list[Path]:
    paths = (path for pattern in patterns for path in ROOT.glob(pattern))
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def has_solved_task(lab: Lab) -> bool:
    text = lab.source().read_text(encoding="utf-8", errors="replace")
    regions = re.findall(r"BEGIN TASK (\d+)(.*?)END TASK", text, re.DOTALL)
    still_open = {number for number, body in regions if "TODO();" in body}
    return not regions or any(number not in still_open for number, _ in regions)


def write_student_copy(folder: Path, labs: list[Lab]) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise LabError(f"{folder} is not empty; choose a new folder")
    for lab in labs:
        if has_solved_task(lab):
            raise LabError(
                f"{shown(lab.source())} has a solved task and would give the answers away; "
                "restore the starter first"
            )
    own = [
        f"labs/{lab.name}/{name}"
        for lab in labs
        for name in ("README.md", "hints.md", "main.cu", lab.file_name)
    ]
    expected = [f"solutions/{lab.name}/expected.txt" for lab in labs]
    for path in files_matching([*SHARED, *FOR_STUDENTS, *own, *expected]):
        target = folder / path.relative_to(ROOT)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    shutil.copy(ROOT / "docs" / "students.md", folder / "README.md")
    print(f"Wrote the students' copy to {folder}")


def write_autograder(path: Path, labs: list[Lab]) -> None:
    if path.exists():
        raise LabError(f"{path} exists; remove it or choose another place")
    own = [
        pattern
        for lab in labs
        for pattern in (f"labs/{lab.name}/*.cu", f"solutions/{lab.name}/*.cu")
    ]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, script in (("setup.sh", SETUP), ("run_autograder", RUN)):
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100755 << 16
            archive.writestr(member, script)
        for file in files_matching([*SHARED, *own]):
            archive.write(file, f"course/{file.relative_to(ROOT)}")
    write_atomically(path, content.getvalue())
    print(f"Wrote {path}. It holds the solutions: upload it to Gradescope, and do not hand it out.")


def main(arguments: Namespace) -> int:
    labs = find_labs(arguments.labs)
    if not arguments.gradescope:
        write_student_copy(arguments.folder, labs)
        return 0
    for lab in labs:
        lab.source(solution=True)
    write_autograder(
        arguments.folder
        if arguments.folder.suffix == ".zip"
        else arguments.folder / "autograder.zip",
        labs,
    )
    return 0
