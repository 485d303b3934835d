"""The CPU backend beside that of version 1.0, which compiled kernels with the host's compiler."""

from __future__ import annotations

import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from ..base import machine
from ..base.course import ROOT
from ..base.files import Json, scratch_folder
from .tool_benchmarks import cost_of

RELEASE = "0505ad3"
ROUNDS = 3


def lab_command(root: Path, build: Path, *words: str | Path) -> list[str | Path]:
    lab: list[str | Path] = [sys.executable, root / "scripts" / "lab"]
    return ["env", f"LABS_BUILD_DIR={build}", *lab, *words, "--backend=cpu"]


def kernel_times(root: Path, build: Path) -> Json:
    command = lab_command(root, build, "exec", ROOT / "bench" / "cpu_kernels.cu")
    times: Json = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return times


def against_release(scores: Json) -> None:
    with scratch_folder() as scratch:
        archive = scratch / "release.tar"
        machine.output_of(["git", "-C", ROOT, "archive", f"--output={archive}", RELEASE])
        if not (archive.exists() and archive.stat().st_size):
            scores["skipped"]["the ratios to version 1.0"] = f"git has no commit {RELEASE} here"
            return
        shutil.unpack_archive(archive, scratch / "release")
        rivals = [(ROOT, scratch / "now"), (scratch / "release", scratch / "then")]
        now, then = (cost_of(lab_command(*rival, "run", "--solution")).seconds for rival in rivals)
        scores["ratios"]["first_command_time_vs_release"] = now / then
        scores["figures"]["first_command_seconds"] = now
        rounds = [[kernel_times(*rival) for rival in rivals] for _ in range(ROUNDS)]
    for kernel in rounds[0][0]:
        ratios = (theirs[kernel] / ours[kernel] for ours, theirs in rounds)
        scores["ratios"][f"{kernel}_speed_vs_release"] = statistics.median(ratios)
        scores["figures"][f"{kernel}_kernel_cpu_ms"] = statistics.median(
            ours[kernel] for ours, _ in rounds
        )
