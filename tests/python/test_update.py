"""A handout that changes in mid-term."""

import shutil

import pytest
from labtool.formats.student_copy import MANIFEST, StudentCopy
from support import ROOT, lab, solution, starter, write_tree

SOURCE = "labs/06_stream_overlap/stream_overlap.cu"
HANDOUT = "labs/06_stream_overlap/README.md"
REWORDED = ("// Task 2: create two", "// Task 2: make two")


@pytest.fixture
def copies(cpu, tmp_path):
    """The instructor's copy, and a student's copy of that."""
    assert lab("handout", tmp_path / "new", "--labs", "6").returncode == 0
    return tmp_path / "new", shutil.copytree(tmp_path / "new", tmp_path / "mine")


def republish(folder, changes):
    """As `handout` does after the course has changed. None removes a file."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
    files |= {name: text and text.encode() for name, text in changes.items()}
    StudentCopy(folder).take_in({name: data for name, data in files.items() if data is not None})


def update(mine, new):
    done = lab("update", new, root=mine)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("has_manifest", [True, False])
def test_handout_refreshes_its_copy_with_fresh_expected_text(has_manifest, copies):
    new, _ = copies
    expected = "solutions/06_stream_overlap/expected.txt"
    republish(new, {expected: "stale", SOURCE: starter(6) + "// old", "common/harness/x.cpp": "x"})
    (new / "syllabus.txt").write_text("mine")
    if not has_manifest:
        (new / MANIFEST).unlink()
    assert lab("handout", new).returncode == 0
    assert (new / expected).read_text() == (ROOT / expected).read_text()
    assert (new / SOURCE).read_text() == starter(6) and not (new / "common/harness/x.cpp").exists()
    assert (new / "syllabus.txt").exists() and len(list(new.glob("labs/*"))) == 1
    assert lab("handout", new, "--labs", "7").returncode == 0
    assert len(list(new.glob("labs/*/main.cu"))) == 2


def test_expected_text_comes_from_a_run_and_not_from_the_file(borrowed_engine, tmp_path):
    course = tmp_path / "course"
    for name in (
        "scripts",
        "common",
        "docs",
        "labs/03_error_checking",
        "solutions/03_error_checking",
    ):
        shutil.copytree(ROOT / name, course / name)
    shutil.copy(ROOT / "CMakeLists.txt", course)
    expected = "solutions/03_error_checking/expected.txt"
    (course / expected).write_text("stale")
    assert lab("handout", tmp_path / "copy", root=course).returncode == 0
    assert (tmp_path / "copy" / expected).read_text() == (ROOT / expected).read_text()


def test_update_keeps_the_students_work(copies, tmp_path):
    new, mine = copies
    old = shutil.copytree(new, tmp_path / "old")
    work = solution(6).replace("\n", "\r\n").encode()
    write_tree(mine, {SOURCE: work, "notes.txt": "mine", "README.md": "my notes"})
    changes = {SOURCE: starter(6).replace(*REWORDED), HANDOUT: "new", "common/arrays.h": None}
    republish(new, changes | {"labs/09_more/more.cu": starter(7)})

    assert "your work in it" in update(mine, shutil.make_archive(new, "zip", tmp_path, "new"))
    assert (mine / SOURCE).read_bytes() == work.replace(*map(str.encode, REWORDED)) != work
    assert [path.read_bytes() for path in mine.glob(f"kept/*/{SOURCE}")] == [work]
    assert [(mine / name).read_text() for name in (HANDOUT, "notes.txt", "README.md")] == [
        "new",
        "mine",
        "my notes",
    ]
    assert (mine / "labs/09_more/more.cu").exists() and not (mine / "common/arrays.h").exists()
    assert update(mine, new) == "0 files changed.\n"
    assert "older than your copy" in lab("update", old, root=mine).stderr
    assert "has work in it" in lab("update", mine, root=new).stderr
    assert "not a students' copy" in lab("update", ROOT, root=mine).stderr
    assert "your own copy" in lab("update", new).stderr


def test_a_clash_leaves_the_file_with_the_new_starter_beside_it(copies):
    new, mine = copies
    write_tree(mine, {SOURCE: solution(6), HANDOUT: "my notes"})
    changed = starter(6).replace("  TODO();", "  TODO();  // mind the remainder", 1)
    republish(new, {SOURCE: changed, HANDOUT: "new"})
    for _ in range(2):
        assert "stream_overlap.cu.new" in update(mine, new)
    assert [(mine / name).read_text() for name in (SOURCE, f"{SOURCE}.new", HANDOUT)] == [
        solution(6),
        changed,
        "my notes",
    ]


def test_a_copy_from_before_the_manifest_runs_the_new_handouts_command(copies):
    new, mine = copies
    (mine / MANIFEST).unlink()
    write_tree(mine, {SOURCE: solution(6), "scripts/labtool/cli.py": "too old"})
    assert lab("update", new, root=new, cwd=mine).returncode == 0
    assert (mine / SOURCE).read_text() == solution(6) and not list(mine.rglob("*.new"))
    assert update(mine, new) == "0 files changed.\n"
