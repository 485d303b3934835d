"""Files that an earlier release wrote still open. The samples in stored/ are never rewritten."""

import json

import pytest
from labtool.grading.rubric import read_rubric
from support import ROOT, lab, result

VERSION_1 = ROOT / "tests/python/stored/1"


@pytest.mark.parametrize("name", ["result.json", "stable.txt", "table.txt"])
def test_saved_output_still_agrees_with_the_solution(cpu, name):
    done = lab("diff", "3", VERSION_1 / name, "--backend=cpu")
    assert done.returncode == 0 and "They agree." in done.stdout


def test_a_result_opens_whole(cpu):
    stored = json.loads((VERSION_1 / "result.json").read_text())
    flags = ["--show", VERSION_1 / "result.json", "--reference", VERSION_1 / "reference.json"]
    reopened = result(cpu, "03_error_checking", *flags)
    for name in ("tasks", "checks", "measurements"):
        assert len(stored[name]) == len(reopened[name]) > 0
        assert all(old.items() <= new.items() for old, new in zip(stored[name], reopened[name]))


def test_a_rubric_opens():
    assert read_rubric(VERSION_1 / "rubric.ini")["03_error_checking"]["macro"] == 20
