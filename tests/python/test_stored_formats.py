"""Files that an earlier release wrote still open. The samples in stored/ are never rewritten."""

import json
import shutil

import pytest
from labtool.base.course import find_lab
from labtool.grading.gradebook.rubric import read_rubric
from support import ROOT, grade, lab, needs, read_csv, result, run, solution, write_tree

VERSION_1 = ROOT / "tests/python/stored/1"


@pytest.mark.parametrize("name", ["result.json", "stable.txt", "table.txt"])
def test_saved_output_still_agrees_with_the_solution(cpu, name):
    done = lab("diff", "3", VERSION_1 / name, "--backend=cpu")
    assert done.returncode == 0 and "They agree." in done.stdout


def released(path, folder):
    shown = run("git", "show", f"0505ad3:{path.relative_to(ROOT)}", cwd=ROOT)
    if shown.returncode != 0:
        pytest.skip("this copy lacks version 1 in its git history")
    (folder / path.name).write_text(shown.stdout)
    return folder / path.name


@pytest.mark.parametrize("number", "12345678")
def test_a_lab_solved_with_version_1_still_passes_and_agrees(cpu, number, tmp_path):
    old = find_lab(number)
    done = run(cpu.compile(released(old.source(True), tmp_path), old, tmp_path), "--stable")
    expected = released(old.solution_folder / "expected.txt", tmp_path).read_text()
    assert (done.returncode, done.stdout) == (0, expected)


def test_a_result_opens_whole(cpu):
    stored = json.loads((VERSION_1 / "result.json").read_text())
    flags = ["--show", VERSION_1 / "result.json", "--reference", VERSION_1 / "reference.json"]
    reopened = result(cpu, "03_error_checking", *flags)
    for name in ("tasks", "checks", "measurements"):
        assert len(stored[name]) == len(reopened[name]) > 0
        assert all(old.items() <= new.items() for old, new in zip(stored[name], reopened[name]))


def test_a_rubric_opens():
    assert read_rubric(VERSION_1 / "rubric.ini")["03_error_checking"]["macro"] == 20


@needs("bwrap")
def test_a_grading_folder_opens_with_its_rubric_and_hand_edits(cpu, tmp_path):
    out = shutil.copytree(VERSION_1 / "graded", tmp_path / "out")
    rubric = (out / "rubric.ini").read_text().replace("macro = 20", "macro = 30")
    (out / "rubric.ini").write_text(rubric)
    (out / "feedback/bo.txt").write_text("see me")
    right, faulty = sorted(out.glob("work/verdicts/*.json"))
    faulty.write_text(faulty.read_text().replace('"pass"', '"fail"'))
    seed = json.loads((out / "work/state.json").read_text())["seed"]

    submissions = write_tree(tmp_path / "class", {"ada/error_checking.cu": solution(3)})
    assert grade(submissions, out) == {"ada": "110"}
    assert json.loads((out / "work/state.json").read_text()) == {"schema": 3, "seed": seed}
    assert right.exists() and not faulty.exists() and (out / "rubric.ini").read_text() == rubric
    assert [path.read_text() for path in out.rglob("bo.txt")] == ["see me"]
    assert not (out / "feedback/bo.txt").exists()


@needs("bwrap")
def test_a_version_2_folder_keeps_its_decisions_and_knows_its_own_grades(cpu, tmp_path):
    out = shutil.copytree(VERSION_1.with_name("2") / "graded", tmp_path / "out")
    kept = {name: (out / name).read_text() for name in ("rubric.ini", "decisions.ini")}
    wrong = solution(3).replace("cudaGetLastError()", "cudaSuccess")
    files = {f"class/{name}/error_checking.cu": wrong for name in ("ada", "bo", "cy")}
    # That version had replaced Bo's typed 17, and then took it for a number of its own.
    export = (
        "Student,ID,Section,Errors (70)\nPoints Possible,,,20\nAda,1,A,20\nBo,2,A,17\nCy,3,A,21"
    )
    write_tree(tmp_path, files | {"export.csv": export})
    totals = grade(tmp_path / "class", out, "--gradebook", tmp_path / "export.csv")
    share = float(totals["ada"]) / 5
    assert share < 17 and float(totals["cy"]) == float(totals["ada"]) + 5
    cells = [float(row["Errors (70)"]) for row in read_csv(out / "gradebook.csv")[1:]]
    assert cells == [share, 17, share + 1]
    assert kept == {name: (out / name).read_text() for name in kept}
