"""Beside a GPU, check and grade also ask the CPU backend. A second CPU build plays the GPU."""

import copy
import json
from types import SimpleNamespace

from labtool.base.course import find_lab
from labtool.commands.check import check_on_each
from labtool.grading.faults import Attempt
from labtool.grading.judge import Judge
from support import ROOT, edited, run, solution

RACY = edited(
    solution(2),
    3,
    "warps[i] = threadIdx.x / warpSize;",
    "__shared__ int first; if (threadIdx.x == 0) first = i; warps[i] = (i - first) / 32;",
)


def test_check_keeps_what_the_cpu_backend_refuses_away_from_the_gpu(cpu, tmp_path):
    compiled = []

    def compile_for_gpu(source, *rest):
        compiled.append(source.name)
        return cpu.compile(source, *rest)

    gpu = SimpleNamespace(backend="gpu", compile=compile_for_gpu)

    def check(name, text):
        (tmp_path / f"{name}.cu").write_text(text)
        return check_on_each([cpu, gpu], find_lab("2"), tmp_path / f"{name}.cu", tmp_path / name)

    racy, right = check("racy", RACY), check("right", solution(2))
    assert racy.has_failure and "not run on the GPU" in racy.remark
    assert right.finished and not right.remark and compiled == ["right.cu"]


def test_a_race_loses_its_task_though_the_gpu_passed_it(cpu, tmp_path):
    on_gpu = json.loads((ROOT / "solutions/reference/h100.json").read_text())["labs"][1]
    gpu = SimpleNamespace(prepare=lambda _: None, backend="gpu")

    class Recorded:
        build = gpu

        def attempt(self, _lab, _text):
            return Attempt(copy.deepcopy(on_gpu))

    class OnCpu:
        build = cpu

        def attempt(self, lab, text):
            (tmp_path / lab.file_name).write_bytes(text)
            program = cpu.compile(tmp_path / lab.file_name, lab, tmp_path)
            return Attempt(json.loads(run(program, "--json", "--checks-only").stdout))

    tasks = Judge([Recorded(), OnCpu()]).verdict(find_lab("2"), RACY.encode())["tasks"]
    assert [task["share"] for task in tasks] == [1, 1, 0, 1, 1]
    assert tasks[2]["note"] == "found on the CPU backend"
