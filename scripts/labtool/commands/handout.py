"""scripts/lab handout"""

from __future__ import annotations

import io
import re
import subprocess
import zipfile
from argparse import Namespace
from pathlib import Path

from ..base.course import ROOT, Lab, all_labs, find_labs, required_labs, shown
from ..base.errors import FAILED, LabError
from ..base.files import decode_text, read_text, write_atomically
from ..base.terminal import note
from ..build import Build
from ..formats.derived import starter_of
from ..formats.source_text import has_solved_task, task_regions
from ..formats.student_copy import StudentCopy, is_student_copy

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
FOR_STUDENTS = [
    ".clangd",
    ".devcontainer/*",
    ".gitattributes",
    "compile_flags.txt",
    "docs/cpu-backend.md",
    "docs/model.*",
    "docs/own-programs.md",
    "docs/profile.md",
    "docs/troubleshooting.md",
    "notebooks/*.ipynb",
]
NAMED_AS_A_KEY = re.compile(r"(?<![a-z])(answers?|solutions?|solved)(?![a-z])", re.IGNORECASE)

SETUP = """\
#!/bin/bash
set -eu
if ! command -v cmake g++ make python3 | wc -l | grep -q 4 || ! python3 -m pip --version; then
  apt-get update
  apt-get install -y cmake g++ make python3 python3-pip
fi
cd "$(dirname "$0")"
# This builds the labs, and first fetches nvcc if the machine has none.
python3 course/scripts/lab check --solution --backend cpu
chmod -R a+rX .
"""

RUN = """\
#!/bin/bash
set -eu
home=$(cd "$(dirname "$0")" && pwd)
PYTHONPATH="$home/source/course/scripts" python3 -Xutf8 -m labtool.grading.gradescope "$home"
"""


def files_matching(patterns: list[str]) -> list[Path]:
    paths = (path for pattern in patterns for path in ROOT.glob(pattern))
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def expected_text(lab: Lab) -> bytes:
    """Made afresh, since a driver or a solution may have changed."""
    if not (lab.solution_folder / lab.file_name).exists():
        return (lab.solution_folder / "expected.txt").read_bytes()
    build = Build("cpu")
    build.prepare([lab])
    build.make([f"{lab.name}_solution"])
    done = subprocess.run(
        [build.executable(f"{lab.name}_solution"), "--stable"], capture_output=True
    )
    if done.returncode != 0:
        raise LabError(
            f"the solution of {lab.name} fails; see scripts/lab check {lab.word} --solution",
            FAILED,
        )
    return done.stdout


def require_fit_starter(lab: Lab) -> None:
    path, solution = lab.source(), lab.solution_folder / lab.file_name
    starter, driver = read_text(path), lab.driver_text()
    if has_solved_task(starter):
        raise LabError(
            f"{shown(path)} has a solved task and would give the answers away; "
            "restore the starter first"
        )
    if not solution.exists():
        return
    if starter_of(read_text(solution), driver, starter) == starter:
        return
    if solution.stat().st_mtime_ns > path.stat().st_mtime_ns:
        raise LabError(
            f"{shown(path)} is older than its solution, and no longer follows from it. Run "
            f"scripts/lab derive {lab.word}, after you have copied any edit of the starter's into "
            "the solution"
        )
    note(f"{shown(path)} goes out as you edited it. Edit the solution too, or derive undoes that.")


def may_hold_answers(path: Path) -> bool:
    text = decode_text(path.read_bytes(), "replace")
    is_solved_copy = path.suffix != ".md" and bool(task_regions(text)) and has_solved_task(text)
    return is_solved_copy or bool(NAMED_AS_A_KEY.search(path.name))


def files_of(lab: Lab) -> list[Path]:
    """All in its folder that students may see."""
    require_fit_starter(lab)
    held_back = list(filter(may_hold_answers, lab.other_files()))
    for path in held_back:
        note(f"{shown(path)} may hold answers, so it is left out.")
    others = [path for path in lab.other_files() if path not in held_back]
    return [lab.folder / "main.cu", lab.source(), *others]


def student_files(labs: list[Lab]) -> dict[str, bytes]:
    paths = files_matching([*SHARED, *FOR_STUDENTS])
    paths += [path for lab in labs for path in files_of(lab)]
    files = {str(path.relative_to(ROOT)): path.read_bytes() for path in paths}
    files |= {f"solutions/{lab.name}/expected.txt": expected_text(lab) for lab in labs}
    guide = ROOT / "docs" / "students.md"
    return files | {"README.md": (guide if guide.exists() else ROOT / "README.md").read_bytes()}


def write_student_copy(folder: Path, words: list[str] | None) -> None:
    if not is_student_copy(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise LabError(f"{folder} is not empty, and is no students' copy; choose a new folder")
        StudentCopy(folder).take_in(student_files(find_labs(words)))
        print(f"Wrote the students' copy to {folder}")
        return
    # A refresh hands out no lab early, and takes none back.
    added = find_labs(words) if words else []
    labs = [lab for lab in all_labs() if lab in added or (folder / "labs" / lab.name).is_dir()]
    copy = StudentCopy(folder)
    copy.take_in(student_files(labs))
    numbers = ", ".join(str(lab.number) for lab in labs)
    more = "; --labs adds more" if labs != all_labs() else ""
    print(f"Refreshed the students' copy in {folder} (labs {numbers}{more}).")
    print("\n".join(copy.summary()))


def write_autograder(path: Path, labs: list[Lab]) -> None:
    if path.exists():
        raise LabError(f"{path} exists; remove it or choose another place")
    own = [
        path
        for lab in labs
        for path in (*files_of(lab), lab.source(solution=True), *lab.inputs(solution=True))
    ]
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, script in (("setup.sh", SETUP), ("run_autograder", RUN)):
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o100755 << 16
            archive.writestr(member, script)
        for file in files_matching(SHARED) + own:
            archive.write(file, f"course/{file.relative_to(ROOT)}")
    write_atomically(path, content.getvalue())
    print(f"Wrote {path}. It holds the solutions: upload it to Gradescope, and do not hand it out.")


def main(arguments: Namespace) -> int:
    if not arguments.gradescope:
        write_student_copy(arguments.folder, arguments.labs)
        return 0
    labs = find_labs(arguments.labs) if arguments.labs else required_labs()
    for lab in labs:
        lab.source(solution=True)
    write_autograder(
        arguments.folder
        if arguments.folder.suffix == ".zip"
        else arguments.folder / "autograder.zip",
        labs,
    )
    return 0
