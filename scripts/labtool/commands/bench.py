"""scripts/lab bench"""

from __future__ import annotations

import json
import subprocess
import sys
from argparse import Namespace
from functools import cache
from pathlib import Path

from ..base import machine
from ..base.course import ROOT
from ..base.errors import LabError
from ..base.files import Json
from ..build import Build
from ..formats.results import figure_text
from . import tool_benchmarks
from .engine_benchmark import against_peers

NO_PYTORCH = "this Python has no PyTorch that reaches the GPU"


@cache
def has_pytorch() -> bool:
    probe = "import torch; print(torch.cuda.is_available())"
    return machine.output_of([sys.executable, "-c", probe]) == "True"


def scores_printed_by(command: list[str | Path]) -> Json:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise LabError(done.stderr.strip(), done.returncode)
    scores: Json = json.loads(done.stdout)
    return scores


def merged(scores: Json, more: Json) -> Json:
    members = ("ratios", "figures", "skipped", "versions")
    return scores | {member: scores.get(member, {}) | more.get(member, {}) for member in members}


def softmax_scores(build: Build) -> Json:
    """Only a missing PyTorch is a skip. A wrong result is an error."""
    if not has_pytorch():
        return {
            "skipped": {f"softmax{rows}_vs_torch": NO_PYTORCH for rows in ("", "_short", "_long")}
        }
    build.make(["bench_softmax"])
    script = ROOT / "bench" / "torch_softmax.py"
    return scores_printed_by([sys.executable, script, build.executable("bench_softmax.so")])


def add_pytorch(scores: Json) -> None:
    script = ROOT / "bench" / "torch_add.py"
    if answer := machine.output_of([sys.executable, script]) if has_pytorch() else "":
        scores["figures"]["torch_add_gb_per_s"] = float(answer)
        scores["ratios"]["add_vs_torch"] = scores["figures"]["add_gb_per_s"] / float(answer)
    else:
        scores["skipped"]["add_vs_torch"] = NO_PYTORCH


def library_scores(build: Build) -> Json:
    """The optional labs against their libraries. The labs' tables show some of these figures."""
    targets = ["bench_kernels", "bench_cublas"]
    build.make(targets)
    kernels, cublas = (scores_printed_by([build.executable(target)]) for target in targets)
    return merged(merged(kernels, cublas), softmax_scores(build))


def race(build: Build) -> Json:
    build.make(["bench"])
    scores = scores_printed_by([build.executable("bench")])
    if build.backend == "gpu":
        scores = merged(scores, library_scores(build))
        add_pytorch(scores)
    else:
        scores["skipped"]["add_vs_cub and the other GPU ratios"] = "they need a GPU"
        tool_benchmarks.scaling(build, scores)
        tool_benchmarks.edit_to_verdict(build, scores)
        against_peers(build, scores)
    return scores


def main(arguments: Namespace) -> int:
    if not (ROOT / "bench").is_dir():
        raise LabError("the benchmarks need the solutions, which this copy does not have")
    build = Build(arguments.backend)
    scores = tool_benchmarks.grading(build) if arguments.grading else race(build)
    if arguments.json:
        print(json.dumps(scores))
        return 0
    print(scores["device"])
    for name, value in scores["ratios"].items():
        ratio = "unknown" if value is None else f"{value:.3f}"
        print(f"  {name:<42}{ratio:>10}  {scores.get('versions', {}).get(name, '')}".rstrip())
    print()
    for name, value in scores["figures"].items():
        print(f"  {name:<42}{figure_text(value):>10}")
    for name, reason in scores["skipped"].items():
        print(f"  skip {name}: {reason}")
    return 0
