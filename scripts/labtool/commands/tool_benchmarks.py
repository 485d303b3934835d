"""Benchmarks of the suite's own tools: the CPU backend, the student's loop and the grader."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..base import machine
from ..base.course import ROOT, all_labs, find_lab, required_labs
from ..base.errors import FAILED, LabError
from ..base.files import Json, scratch_folder
from ..build import Build
from ..build.running import run_for_result

LAB: list[str | Path] = [sys.executable, ROOT / "scripts" / "lab"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def cost_of(command: Sequence[str | Path]) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    if status != 0:
        raise LabError(f"this failed: {' '.join(map(str, command))}", FAILED)
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1000)


def scaling(build: Build, scores: Json) -> None:
    targets = [f"{lab.name}_solution" for lab in required_labs()]
    build.make(targets)
    usual, tenfold = [], []
    for program in map(build.executable, targets):
        size = run_for_result(program, ["--checks-only"])["size"]
        usual.append(cost_of([program]))
        tenfold.append(cost_of([program, "--size", str(10 * size)]))
    pairs = list(zip(usual, tenfold))
    scores["ratios"]["worst_time_at_10x_size"] = max(
        large.seconds / small.seconds for small, large in pairs
    )
    scores["ratios"]["worst_memory_at_10x_size"] = max(
        large.megabytes / small.megabytes for small, large in pairs
    )
    scores["figures"]["all_labs_seconds"] = sum(cost.seconds for cost in usual)
    scores["figures"]["largest_lab_mb"] = max(cost.megabytes for cost in usual)


def edit_to_verdict(build: Build, scores: Json) -> None:
    build.prepare(all_labs())
    ratios = []
    with scratch_folder() as scratch:
        for lab in all_labs():
            source = lab.source(solution=True)
            check = [*LAB, "check", lab.name, "--backend=cpu", "--no-sandbox", "--source", source]
            compile_alone: list[str | Path] = [
                build.toolchain["nvcc"],
                "-std=c++17",
                "-O2",
                f"-I{ROOT / 'common'}",
                f"-I{lab.folder}",
                *(["-gencode=arch=compute_90a,code=sm_90a"] if lab.uses_sm_90a else []),
                "-c",
                source,
                "-o",
                scratch / "alone.o",
            ]
            ratios.append(
                statistics.median(
                    cost_of(check).seconds / cost_of(compile_alone).seconds for _ in range(3)
                )
            )
            scores["figures"][f"check_time_vs_nvcc_{lab.name[:2]}"] = ratios[-1]
    scores["ratios"]["check_time_vs_nvcc"] = max(ratios)


def grading(build: Build) -> Json:
    lab = find_lab("stream_overlap")
    build.prepare([lab])
    text = lab.source(solution=True).read_text()
    costs = {}
    with scratch_folder() as scratch:
        for size in (20, 200):
            for student in range(size):
                folder = scratch / f"class{size}" / f"student{student}"
                folder.mkdir(parents=True)
                (folder / lab.file_name).write_text(f"{text}\nint student_number = {student};\n")
            costs[size] = cost_of(
                [
                    *LAB,
                    "grade",
                    scratch / f"class{size}",
                    "--out",
                    scratch / f"out{size}",
                    f"--backend={build.backend}",
                ]
            )

        (scratch / lab.file_name).write_text(text)
        bare = [
            *build.steps(str(scratch / lab.file_name), lab),
            [str(scratch / "program"), "--checks-only"],
        ]
        bare_seconds = statistics.median(
            sum(cost_of(step).seconds for step in bare) for _ in range(5)
        )
    ratios = {
        "time_200_vs_20": costs[200].seconds / costs[20].seconds,
        "memory_200_vs_20": costs[200].megabytes / costs[20].megabytes,
        "file_time_vs_bare": costs[200].seconds * machine.parallel_jobs() / 200 / bare_seconds,
    }
    figures = {
        "seconds_for_200": costs[200].seconds,
        "jobs": machine.parallel_jobs(),
        "largest_process_mb": costs[200].megabytes,
    }
    return {
        "schema": 1,
        "device": f"Grading on {build.description}",
        "ratios": ratios,
        "figures": figures,
        "skipped": {},
    }
