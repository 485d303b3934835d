"""The labs' executables, as a student or a script meets them."""

import json
import os
import pty
import re
import subprocess

import pytest
from labtool.base.course import ROOT, all_labs, find_lab
from labtool.commands.hint import hints_for
from labtool.formats.results import comparison
from labtool.formats.saved_output import read_table
from support import TASK, each_lab, result, run, solution, starter

REFERENCES = ROOT / "solutions" / "reference"


@each_lab
def test_starter_and_solution_are_the_same_outside_the_tasks(course_lab):
    outside = [TASK.sub(r"\1\4", text(course_lab.name)) for text in (starter, solution)]
    assert outside[0] == outside[1]
    assert starter(course_lab.name).count("BEGIN TASK") == len(TASK.findall(outside[0]))
    assert "#if" not in solution(course_lab.name) + course_lab.driver_text()


@each_lab
def test_a_fresh_starter_is_all_todo_with_lines_and_hints(build, course_lab, tmp_path):
    warnings = []
    build.compile(course_lab.source(), course_lab, tmp_path, warnings.append)
    assert warnings == []
    outcome = result(build, course_lab.name, *(["--size=2^16"] if build.backend == "gpu" else []))
    lines = starter(course_lab.name).splitlines()
    for task in outcome["tasks"]:
        assert len(hints_for(course_lab, task["number"])) >= 2
        if build.backend == "gpu" and task["status"] == "skip":
            continue
        name, line = task["where"].split(":")
        assert (task["status"], name) == ("todo", course_lab.file_name)
        assert "TODO();" in lines[int(line) - 1]
    assert outcome["measurements"] and "fail" not in {
        row["status"] for row in outcome["measurements"]
    }


@each_lab
def test_the_solution_prints_its_expected_text(build, course_lab):
    done = run(build.executable(f"{course_lab.name}_solution"), "--stable")
    assert done.returncode == 0
    expected = (course_lab.solution_folder / "expected.txt").read_text()
    if build.backend == "gpu" and ": skip" in done.stdout:
        assert {line for line in done.stdout.splitlines() if not line.endswith(": skip")} <= set(
            expected.splitlines()
        )
        pytest.skip("some tasks skip on this GPU; the other lines match")
    assert done.stdout == expected


@each_lab
@pytest.mark.parametrize("flags", [[], ["--size=1"], ["--size=1001", "--seed=77", "--repeats=2"]])
def test_the_solution_passes_at_any_size_and_shows_no_cpu_time(cpu, solved, course_lab, flags):
    if flags:
        outcome = result(cpu, f"{course_lab.name}_solution", *flags)
    else:
        outcome = json.loads(solved(course_lab.name).read_text())
    assert {check["status"] for check in outcome["checks"]} == {"pass"}
    for row in outcome["measurements"]:
        assert row["ratio"] is None
        if row["unit"] in ("ms", "us", "GB/s", "TFLOPS", "x"):
            assert (row["value"], row["status"]) == (None, "needs_gpu")


@pytest.mark.parametrize(
    "flags",
    [
        "--size 0",
        "--size -5",
        "--size big",
        "--size 1e3",
        "--size 99999999999999999999999",
        "--size 2^64",
        "--size 2^39",
        "--size",
        "--repeats 0",
        "--seed x",
        "--device 7",
        "--frobnicate",
        "--json --stable",
        "--oversubscribe",
        "--reference /missing",
        "--scene x",
    ],
)
def test_bad_usage_exits_2_with_one_line(cpu, flags):
    done = run(cpu.executable("07_kernel_timing"), *flags.split())
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_the_h100_figures_are_inside_and_managed_rows_have_none(cpu):
    recorded = json.loads((REFERENCES / "h100.json").read_text())["labs"][4]["measurements"]
    rows = {row["id"]: row for row in result(cpu, "05_managed_prefetch")["measurements"]}
    assert rows["explicit"]["reference"] == recorded[0]["value"] > 0
    assert rows["on_demand"]["reference"] is None


def test_another_reference_replaces_the_h100(cpu, tmp_path):
    assert (
        result(cpu, "01_devinfo", "--reference", REFERENCES / "h200.json")["reference_name"]
        == "H200"
    )
    for content, said in [
        ("{", "cut off"),
        ("{}", "not a reference"),
        ('{"schema": 2}', "newer"),
        ('{"labs": 3}', "a list"),
    ]:
        (tmp_path / "bad.json").write_text(content)
        done = run(cpu.executable("01_devinfo"), "--reference", tmp_path / "bad.json")
        assert done.returncode == 2 and said in done.stderr


def test_a_ratio_is_worded_by_its_unit(cpu):
    shown = ["--show", REFERENCES / "h200.json", "--reference", REFERENCES / "h100.json"]
    table = run(cpu.executable("07_kernel_timing"), *shown).stdout
    rows = result(cpu, "07_kernel_timing", *shown)["measurements"]
    said = {}
    for row in filter(lambda row: row["ratio"], rows):
        assert row["ratio"] == pytest.approx(row["value"] / row["reference"])
        said[row["label"]] = comparison(row["ratio"], row["unit"])
        assert re.search(rf"{re.escape(row['label'])} .* {said[row['label']]}", table)
    assert said["time"].endswith("faster") and said["bandwidth"].endswith("faster")
    assert said["share of peak"].endswith("lower") and comparison(2, "ms") == "2.00x slower"


def on_a_terminal(command, **environment):
    leader, follower = pty.openpty()
    process = subprocess.Popen(
        command, stdout=follower, stderr=follower, env=os.environ | environment
    )
    os.close(follower)
    output = b""
    with pytest.raises(OSError):  # how a terminal says that the program has ended
        while chunk := os.read(leader, 4096):
            output += chunk
    process.wait()
    return output.decode()


def test_colour_and_progress_only_on_a_terminal(cpu):
    program = cpu.executable("01_devinfo")
    piped = run(program)
    assert "\x1b" not in piped.stdout and piped.stderr == ""
    assert "\x1b[33mtodo" in on_a_terminal([program])
    plain = on_a_terminal([program], NO_COLOR="1")
    assert "\x1b" not in plain and "[1/9]" in plain


@pytest.mark.parametrize("seed", [1, 2, 3, 77])
def test_every_sample_of_the_managed_labs_starts_as_its_row_says(cpu, seed):
    """The seed decides which sample is verified, and a count is that of the busiest sample."""

    def counts(target):
        rows = result(cpu, f"{target}_solution", f"--seed={seed}", "--repeats=4")["measurements"]
        return {row["id"]: row["value"] for row in rows}

    five = counts("05_managed_prefetch")
    assert [five[f"{way}_faulted"] for way in ("on_demand", "inputs", "all")] == [4, 1, 0]
    eight = counts("08_oversubscription")
    assert eight["managed_fits_faulted"] == eight["managed_90_evicted"] == 0
    assert 0 < eight["managed_110_evicted"] < eight["managed_150_evicted"]


def traffic_of(outcome):
    return {moved["id"]: moved for moved in outcome["traffic"]}


def test_page_traffic_is_scaled_to_full_size_and_bounded_by_the_recorded_link(cpu):
    recorded = json.loads((REFERENCES / "h100.json").read_text())["labs"][5]["measurements"]
    rate = max(row["value"] for row in recorded if row["id"] in ("link_up", "link_down"))
    for flags in ([], ["--size=2^16"]):
        five = traffic_of(result(cpu, "05_managed_prefetch_solution", *flags))
        for suffix, array in [("", 4 * 2**25), ("_large", 4 * 2**27)]:
            for way, faulted in [("on_demand", 4), ("inputs", 1), ("all", 0)]:
                moved = five[way + suffix]
                assert moved["faulted"] == pytest.approx(faulted * array)
                assert moved["prefetched"] == pytest.approx((4 - faulted) * array)
                assert moved["least_ms"] == pytest.approx(4 * array / rate / 1e6)
    eight = traffic_of(result(cpu, "08_oversubscription_solution"))
    assert eight["managed_90"]["least_ms"] == 0
    assert eight["managed_110"]["evicted"] == pytest.approx(88 * 2**30, rel=0.01)
    assert eight["managed_110"]["least_ms"] == pytest.approx(88 * 2**30 / rate / 1e6, rel=0.01)
    assert result(cpu, "05_managed_prefetch")["traffic"] == []  # it comes from the student's code


def test_page_traffic_does_not_pass_for_figures_in_a_saved_table(cpu):
    course_lab = find_lab("5")
    table = run(cpu.executable("05_managed_prefetch_solution")).stdout
    assert "link bound" in table and "ratio" not in table
    rows = result(cpu, "05_managed_prefetch_solution")["measurements"]
    assert len(read_table(table, course_lab).rows) == len(rows)


def test_no_row_speaks_of_faults_where_all_moves_at_the_launch(cpu):
    for name, row_id in [
        ("05_managed_prefetch", "on_demand"),
        ("08_oversubscription", "managed_fits"),
    ]:
        outcome = result(cpu, f"{name}_solution", LABS_CPU_DEVICE="concurrent_managed=0")
        labels = {row["id"]: row["label"] for row in outcome["measurements"]}
        assert "at the launch" in labels[row_id] and outcome["traffic"] == []
        assert not re.search("fault|on demand", " ".join(labels.values()))


def test_the_trace_shows_overlap_only_where_there_is_some(build, tmp_path):
    trace = tmp_path / "trace.json"
    result(build, "06_stream_overlap_solution", "--trace", trace, "--repeats=1")
    events = json.loads(trace.read_text())["traceEvents"]
    titles = {
        event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"
    }

    def overlaps(title):
        spans = sorted(
            (e["ts"], e["ts"] + e["dur"])
            for e in events
            if e["ph"] == "X" and titles[e["pid"]].startswith(title)
        )
        assert len(spans) >= 4
        return any(later[0] < earlier[1] - 1 for earlier, later in zip(spans, spans[1:]))

    assert overlaps("overlapped") and not overlaps("serial")
    trace.write_text("my work")
    assert run(build.executable("06_stream_overlap"), "--trace", trace).returncode == 2
    assert trace.read_text() == "my work"


@pytest.mark.parametrize(
    ("device", "said"),
    [
        ("start_error=35,driver=0", "no NVIDIA driver"),
        ("start_error=35,driver=11040", "too old: the driver supports CUDA 11.4"),
        ("devices=0", "GPU"),
        ("launch_error=209", "no code for this card"),
    ],
)
def test_a_machine_that_cannot_run_exits_77(cpu, device, said):
    done = run(cpu.executable("04_pinned_vs_pageable"), LABS_CPU_DEVICE=device)
    assert (done.returncode, done.stdout) == (77, "")
    assert re.fullmatch(rf".*{said}.*\n  Fix: .*\n", done.stderr)


def test_the_tasks_that_only_task_leaves_out_are_skipped_and_not_passed(cpu):
    outcome = result(cpu, "12_matmul_solution", "--checks-only", "--only-task=2")
    assert [task["status"] for task in outcome["tasks"]] == ["skip", "pass", "skip", "skip"]


SMALL_MACHINES = ["memory_mib=4096", "memory_mib=8"]
ODD_MACHINES = [
    "concurrent_managed=0",
    "managed=0",
    "pin_limit_mib=3",
    "copy_engines=1",
    "devices=2",
    "major=13,minor=7",
    "integrated=1",
]


def machines_for(course_lab):
    """A lab on kernels takes no other path on an odd machine, so one with all oddities will do."""
    if course_lab.is_optional:
        return [SMALL_MACHINES[1], ",".join([SMALL_MACHINES[0], *ODD_MACHINES])]
    return [*SMALL_MACHINES, *ODD_MACHINES]


@pytest.mark.parametrize(
    ("name", "device"), [(lab.name, device) for lab in all_labs() for device in machines_for(lab)]
)
def test_other_machines_give_right_results_or_an_explained_skip(cpu, name, device):
    flags = ["--device=1"] if "devices=2" in device else []
    outcome = result(cpu, f"{name}_solution", *flags, LABS_CPU_DEVICE=device)
    assert all(
        c["status"] == "pass" or (c["status"] == "skip" and c["message"]) for c in outcome["checks"]
    )
    assert all(row["note"] for row in outcome["measurements"] if row["status"] == "skip")


def test_what_the_other_machines_say(cpu):
    def table(target, device):
        return run(cpu.executable(f"{target}_solution"), LABS_CPU_DEVICE=device).stdout

    assert "size shrank from 2^18" in table("05_managed_prefetch", "memory_mib=8")
    assert "more of pinned memory" in table("05_managed_prefetch", "pin_limit_mib=3")
    assert "2 of 4 tasks pass, 2 skipped" in table("05_managed_prefetch", "concurrent_managed=0")
    assert "integrated GPU" in table("08_oversubscription", "integrated=1")
    assert "unknown for this card" in table("01_devinfo", "major=13,minor=7")
    spilling = table("08_oversubscription", "spills=1")
    assert "On WSL2" in spilling and "6 of 6 tasks pass" in spilling
    assert "Device 1" in table("01_devinfo", "devices=2")


def test_a_size_that_the_buffers_outgrow_is_refused(cpu):
    done = run(cpu.executable("07_kernel_timing"), "--size=2^24", LABS_CPU_DEVICE="memory_mib=100")
    assert done.returncode == 2 and "no room for 64 MiB more of device memory" in done.stderr
