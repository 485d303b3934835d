import csv
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from ctypes.util import find_library

import pytest
from labtool.base.course import ROOT, all_labs, find_lab

each_lab = pytest.mark.parametrize("course_lab", all_labs(), ids=lambda lab: lab.name)
slow = pytest.mark.skipif(
    not os.environ.get("LABS_TEST_SLOW"), reason="builds all afresh: scripts/lab test --slow"
)
TASK = re.compile(r"(// BEGIN TASK (\d+)\n)(.*?)( *// END TASK \2\n)", re.DOTALL)


needs_blas = pytest.mark.skipif(
    not any(map(find_library, ("openblas", "blas"))), reason="no BLAS is installed"
)


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"{', '.join(missing)} is not installed")


def run(*command, cwd=None, **environment):
    return subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=1500,
    )


def lab(*arguments, root=ROOT, **options):
    if root != ROOT:
        options["LABS_BUILD_DIR"] = ""
    return run(sys.executable, root / "scripts" / "lab", *arguments, **options)


def result(build, target, *flags, **environment):
    done = run(build.executable(target), "--json", *flags, **environment)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def solution(word):
    return find_lab(str(word)).source(solution=True).read_text()


def starter(word):
    return find_lab(str(word)).source().read_text()


def edited(text, task, *edits):
    """Replaces (old, new) pairs inside one task. Any spacing matches, so formatting is free."""
    for old, new in zip(edits[::2], edits[1::2]):
        pattern = re.compile(
            r"[\s\\]*".join(map(re.escape, re.findall(r"\w+|\S", old))).replace("…", ".*?"),
            re.DOTALL,
        )
        hits = (
            pattern.search(text, *region.span(3))
            for region in TASK.finditer(text)
            if int(region[2]) == task
        )
        hit = next(filter(None, hits), None)
        assert hit, f"task {task} has no '{old}'"
        text = text[: hit.start()] + new + text[hit.end() :]
    return text


def write_tree(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_zip(target, files):
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return target


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def grade(submissions, out, *flags, **options):
    done = lab("grade", submissions, "--out", out, "--backend=cpu", *flags, **options)
    assert done.returncode == 0, done.stderr
    return {row["student"]: row["total"] for row in read_csv(out / "grades.csv")}
