"""The labs on kernels: their tables, and that they are optional."""

import json
import re
import shutil
import zipfile

import pytest
from labtool.base import course
from labtool.base.course import ROOT, Lab, find_lab
from labtool.commands.record import add_library_figures
from labtool.grading.gradebook.roster import lab_numbers_in
from support import edited, grade, lab, needs, run, solution, starter, write_tree


def rows_in(saved):
    return {row["id"]: row for row in json.loads(saved.read_text())["measurements"]}


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("09_coalescing", {"stride_1": 8, "stride_8": 36, "plain": 36, "tiled": 31, "padded": 0}),
        ("10_reduction", {"atomic": 256, "tree": 151.5, "packed": 35.25, "shuffled": 8.25}),
        ("11_histogram", {"global_random": 1024, "global_equal": 1024, "tuned_equal": 2}),
        ("12_matmul", {"coalesced": 0.4, "tiled": 8, "tuned": 128 / 3}),
    ],
)
def test_each_rung_has_the_count_that_arithmetic_gives_and_a_modelled_speed(solved, name, counts):
    rows = rows_in(solved(name))
    assert {key: rows[key]["count"] for key in counts} == pytest.approx(counts, abs=0.01)
    assert all(row["modelled"] > 0 for row in rows.values() if row["count_unit"])


def test_the_model_sees_the_data_of_a_histogram(solved):
    rows = rows_in(solved("11_histogram"))
    speeds = [rows[f"global_{data}"]["modelled"] for data in ("random", "skewed", "equal")]
    assert speeds[0] > speeds[1] > speeds[2]


def test_a_table_from_a_gpu_takes_its_counts_and_its_library_from_elsewhere(cpu, solved, tmp_path):
    counted = json.loads(solved("12_matmul").read_text())
    rows = [
        row | {"value": row["modelled"], "modelled": None, "count": None, "status": "measured"}
        for row in counted["measurements"][:-1]
    ]
    library = counted["measurements"][-1] | {"status": "skip"}
    stand_in = counted | {"backend": "gpu", "measurements": [*rows, library]}
    add_library_figures([stand_in], {"cublas_matmul_tflops": 12.5, "plain": 1})
    (tmp_path / "gpu.json").write_text(json.dumps(stand_in))

    show = [cpu.executable("12_matmul"), "--show", tmp_path / "gpu.json"]
    assert "FLOP a byte" not in run(*show).stdout
    table = run(*show, "--counts", solved("12_matmul")).stdout
    assert re.search(r"shared tiles .* TFLOPS .* 8 FLOP a byte loaded", table)
    assert re.search(r"cuBLAS +12.5 TFLOPS", table) and rows[0]["value"] != 1
    plot = [line.partition("|")[2] for line in table.splitlines() if " |" in line][:-1]
    places = [(line.index(n), -y) for n in "1234" for y, line in enumerate(plot) if n in line]
    assert len(places) == 4 and places == sorted(places) and places[0][1] < places[3][1]

    benchmark = (ROOT / "bench/cublas_bench.cu").read_text()
    assert f'"{library["id"].removeprefix("cublas_")}"' in benchmark


def test_the_race_is_named_in_its_scene(cpu):
    done = run(cpu.executable("10_reduction"), "--scene=race")
    assert "[race]" in done.stderr and "*total += values[i]" in done.stderr


def test_an_optional_lab_counts_once_it_is_touched_or_named(borrowed_engine, tmp_path):
    copy = tmp_path / "copy"
    assert lab("handout", copy, "--labs", "1", "7", "9").returncode == 0
    for number in ("1", "7"):
        (copy / find_lab(number).source().relative_to(ROOT)).write_text(solution(number))

    def check(*labs):
        return lab("check", *labs, "--backend=cpu", root=copy, cwd=copy)

    untouched = check()
    assert untouched.returncode == 0 and "09_coalescing" not in untouched.stdout
    assert "optional labs too: scripts/lab check 9" in untouched.stdout
    assert check("9").returncode == 1
    source = copy / "labs/09_coalescing/coalescing.cu"
    source.write_text(starter(9).replace("// Your code here.", "int i = 0;", 1))
    assert check().returncode == 1

    own = {"own.cu": starter(7), "main.cu": (find_lab("7").folder / "main.cu").read_text()}
    write_tree(
        copy / "labs/09_own", {k: v.replace("07_kernel_timing", "09_own") for k, v in own.items()}
    )
    shutil.copytree(find_lab("7").folder / "driver", copy / "labs/09_own/driver")
    assert "09_own: 0 of 5" in check("9").stdout
    assert "scripts/lab hint 09_coalescing" in check("coalescing").stdout


@needs("bwrap")
def test_an_optional_lab_changes_no_grade_unless_it_is_named_or_alone(cpu, tmp_path):
    racy = edited(solution(12), 3, "b_tile[i][x]; __syncthreads();", "b_tile[i][x];")
    files = {f"{name}/devinfo.cu": solution(1) for name in ("ada", "bo", "cy")}
    optional = {"ada/matmul.cu": solution(12), "bo/matmul.cu": racy, "cy/matmul.cu": starter(12)}
    both = write_tree(tmp_path / "both", files | optional)
    assert set(grade(both, tmp_path / "out").values()) == {"110"}
    named = grade(both, tmp_path / "out", "--labs", "1", "12")
    assert (named["ada"], round(float(named["bo"])), named["cy"]) == ("220", 187, "110")
    assert grade(write_tree(tmp_path / "alone", optional), tmp_path / "other")["ada"] == "110"


def test_gradescope_and_gradebooks_leave_optional_labs_out_by_themselves(tmp_path):
    assert lab("handout", tmp_path, "--gradescope").returncode == 0
    names = zipfile.ZipFile(tmp_path / "autograder.zip").namelist()
    labs = {Lab(name.split("/")[2]) for name in names if name.startswith("course/labs/")}
    assert find_lab("8") in labs and not any(each.is_optional for each in labs)
    assert lab_numbers_in("Lab 6 (no late reduction)") == {6}
    assert lab_numbers_in("Reduction") == {10}


def test_a_courses_own_lab_keeps_its_number_and_its_name(monkeypatch):
    own = [course.Lab("13_stencil"), course.Lab("20_scan")]
    labs = sorted([*course.all_labs(), *own])
    monkeypatch.setattr(course, "all_labs", lambda: labs)
    assert [course.find_lab("13"), course.find_lab("scan")] == own
    assert course.find_lab("convolution").word == "13_convolution"
