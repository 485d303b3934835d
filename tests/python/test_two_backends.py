"""Beside a GPU, check and grade also ask the CPU backend. A second CPU build plays the GPU."""

import copy
import json
from types import SimpleNamespace

import pytest
from labtool.base.course import find_lab
from labtool.commands.check import check_on_each
from labtool.grading.judging.faults import Attempt
from labtool.grading.judging.judge import Judge
from support import ROOT, edited, result, run, solution

RACY = edited(
    solution(2),
    3,
    "warps[i] = threadIdx.x / warpSize;",
    "__shared__ int first; if (threadIdx.x == 0) first = i; warps[i] = (i - first) / 32;",
)


def test_check_keeps_what_the_cpu_backend_refuses_away_from_the_gpu(cpu, tmp_path):
    compiled = []

    def compile_for_gpu(source, *rest, **options):
        compiled.append(source.name)
        return cpu.compile(source, *rest, **options)

    gpu = SimpleNamespace(backend="gpu", compile=compile_for_gpu)

    def check(name, text):
        (tmp_path / f"{name}.cu").write_text(text)
        return check_on_each([cpu, gpu], find_lab("2"), tmp_path / f"{name}.cu", tmp_path / name)

    racy, right = check("racy", RACY), check("right", solution(2))
    assert racy.has_failure and "not run on the GPU" in racy.remark
    assert right.finished and not right.remark and compiled == ["right.cu"]


def test_a_race_loses_its_task_though_the_gpu_passed_it(cpu, tmp_path):
    on_gpu = json.loads((ROOT / "solutions/reference/h100.json").read_text())["labs"][1]

    class Runner:
        def solution(self, lab):
            return self.attempt(lab, lab.source(solution=True).read_bytes())

    class Recorded(Runner):
        def attempt(self, _lab, _text):
            return Attempt(copy.deepcopy(on_gpu))

    class OnCpu(Runner):
        def attempt(self, lab, text):
            (tmp_path / lab.file_name).write_bytes(text)
            program = cpu.compile(tmp_path / lab.file_name, lab, tmp_path)
            return Attempt(json.loads(run(program, "--json", "--checks-only").stdout))

    tasks = Judge([Recorded(), OnCpu()]).verdict(find_lab("2"), RACY.encode()).tasks
    assert [task.share for task in tasks] == [1, 1, 0, 1, 1]
    assert tasks[2].note == "found on the CPU backend"


def shown_with(cpu, on_gpu, on_cpu, folder):
    (folder / "gpu.json").write_text(json.dumps(on_gpu))
    (folder / "cpu.json").write_text(json.dumps(on_cpu))
    flags = ["--show", folder / "gpu.json", "--counts", folder / "cpu.json", "--json"]
    done = run(cpu.executable(f"{on_gpu['lab']}_solution"), *flags)
    return done.returncode, json.loads(done.stdout)


def skipping(outcome, *numbers):
    """As a GPU leaves the tasks that it cannot judge."""
    outcome = copy.deepcopy(outcome)
    for part in outcome["tasks"] + outcome["checks"]:
        if part.get("number", part.get("task")) in numbers:
            part["status"] = "skip"
    return outcome


def statuses(outcome):
    return [task["status"] for task in outcome["tasks"]]


@pytest.mark.parametrize("name", ["05_managed_prefetch", "12_matmul"])
def test_the_cpu_backend_settles_what_the_gpu_skipped(cpu, name, tmp_path):
    on_cpu = result(cpu, f"{name}_solution", "--checks-only")
    code, merged = shown_with(cpu, skipping(on_cpu, 2, 3), on_cpu, tmp_path)
    assert (code, merged["tasks"], merged["checks"]) == (0, on_cpu["tasks"], on_cpu["checks"])
    assert merged["notices"][len(on_cpu["notices"]) :] == [
        "Only the CPU backend could check all of task 2, 3."
    ]


def test_a_skipped_task_fails_for_what_the_cpu_backend_found(cpu, tmp_path):
    right = result(cpu, "12_matmul_solution", "--checks-only")
    source = tmp_path / "matmul.cu"
    source.write_text(edited(solution(12), 3, "b_tile[i][x]; __syncthreads();", "b_tile[i][x];"))
    program = cpu.compile(source, find_lab("12"), tmp_path)
    racy = json.loads(run(program, "--json", "--checks-only").stdout)
    code, merged = shown_with(cpu, skipping(right, 2, 3), racy, tmp_path)
    assert code == 1 and statuses(merged) == ["pass", "pass", "fail", "pass"]
    assert merged["checks"] == racy["checks"]

    # A verdict of the GPU's own stands, and so does a skip that the CPU backend cannot settle.
    assert statuses(shown_with(cpu, racy, right, tmp_path)[1])[2] == "fail"
    assert (
        statuses(shown_with(cpu, skipping(right, 3), right | {"seed": 2}, tmp_path)[1])[2] == "skip"
    )
    next(c for c in racy["checks"] if c["status"] == "fail")["id"] = "tiled.unsupported"
    assert statuses(shown_with(cpu, skipping(right, 3), racy, tmp_path)[1])[2] == "skip"


def test_check_hands_the_gpu_the_cpu_backends_verdicts(cpu, tmp_path):
    on_cpu = result(cpu, "12_matmul_solution", "--checks-only")
    (tmp_path / "gpu.json").write_text(json.dumps(skipping(on_cpu, 2)))
    program = tmp_path / "on_gpu"
    shower = cpu.executable("12_matmul_solution")
    program.write_text(f'#!/bin/sh\nexec "{shower}" --show "{tmp_path}/gpu.json" "$@"\n')
    program.chmod(0o755)
    gpu = SimpleNamespace(backend="gpu", compile=lambda *_, **__: program)
    course_lab = find_lab("12")
    checked = check_on_each([cpu, gpu], course_lab, course_lab.source(solution=True), tmp_path)
    assert statuses(checked.result) == ["pass"] * 4 and "task 2" in checked.result["notices"][-1]
