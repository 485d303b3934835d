"""The CPU backend beside two others that run GPU kernels on a CPU: PoCL and Oclgrind."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
from collections.abc import Sequence
from pathlib import Path

from ..base.course import ROOT
from ..base.errors import FAILED, LabError
from ..base.files import Json, scratch_folder
from ..build import Build

FOLDER = ROOT / "bench" / "engine"
NO_SUCH_PLATFORM = 77


def times_of(command: Sequence[str | Path], **settings: str) -> dict[str, float]:
    """Empty if the peer is not installed."""
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | settings)
    if done.returncode not in (0, NO_SUCH_PLATFORM):
        raise LabError(done.stderr.strip(), FAILED)
    times: dict[str, float] = json.loads(done.stdout or "{}")
    return times


def times_of_peers(compiler: str, scratch: Path) -> dict[str, dict[str, float]]:
    peers: dict[str, dict[str, float]] = {"pocl": {}, "oclgrind": {}}
    program, kernels = scratch / "on_opencl", FOLDER / "kernels.h"
    source = FOLDER / "on_opencl.cpp"
    command: list[str | Path] = [compiler, "-std=c++17", "-O2", source, "-o", program, "-lOpenCL"]
    if subprocess.run(command, capture_output=True).returncode != 0:
        return peers
    peers["pocl"] = times_of([program, kernels, "Portable Computing Language", "full"])
    if shutil.which("oclgrind"):
        checks = ["--data-races", "--uninitialized"]
        peers["oclgrind"] = times_of(["oclgrind", *checks, program, kernels, "Oclgrind", "small"])
    return peers


def against_peers(build: Build, scores: Json) -> None:
    build.prepare([])
    with scratch_folder() as scratch:
        program = build.compile_together([FOLDER / "on_backend.cu"], scratch)
        ours = times_of([program])
        alone = times_of([program, "product"], LABS_CPU_DEVICE="cores=1")
        peers = times_of_peers(build.toolchain["linker"], scratch)
    scores["figures"] |= {f"{kernel}_kernel_cpu_ms": ms for kernel, ms in ours.items()}
    scores["ratios"] |= {f"{kernel}_vs_one_core": ms / ours[kernel] for kernel, ms in alone.items()}
    for peer, theirs in peers.items():
        if not theirs:
            scores["skipped"][f"speed_vs_{peer}"] = (
                "it needs the packages pocl-opencl-icd, oclgrind and ocl-icd-opencl-dev"
            )
            continue
        ratios = {f"{kernel}_speed_vs_{peer}": ms / ours[kernel] for kernel, ms in theirs.items()}
        scores["ratios"] |= ratios | {
            f"speed_vs_{peer}": statistics.geometric_mean(ratios.values())
        }
