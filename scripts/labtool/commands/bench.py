"""scripts/lab bench"""

from __future__ import annotations

import importlib.util
import json
import subprocess
import sys
from argparse import Namespace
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


def add_pytorch(scores: Json) -> None:
    answer = (
        machine.output_of([sys.executable, ROOT / "bench" / "torch_add.py"])
        if importlib.util.find_spec("torch")
        else ""
    )
    if answer:
        scores["figures"]["torch_add_gb_per_s"] = float(answer)
        scores["ratios"]["add_vs_torch"] = scores["figures"]["add_gb_per_s"] / float(answer)
    else:
        scores["skipped"]["add_vs_torch"] = NO_PYTORCH


def scores_printed_by(command: list[str | Path]) -> Json:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise LabError(done.stderr.strip(), done.returncode)
    scores: Json = json.loads(done.stdout)
    return scores


def scores_of(build: Build, target: str) -> Json:
    build.make([target])
    return scores_printed_by([build.executable(target)])


def merged(scores: Json, more: Json) -> Json:
    members = ("ratios", "figures", "skipped", "versions")
    return scores | {member: scores.get(member, {}) | more.get(member, {}) for member in members}


def softmax_scores(build: Build) -> Json:
    """Only a missing PyTorch is a skip. A wrong result is an error."""
    probe = "import torch; print(torch.cuda.is_available())"
    if machine.output_of([sys.executable, "-c", probe]) != "True":
        return {
            "skipped": {f"softmax{rows}_vs_torch": NO_PYTORCH for rows in ("", "_short", "_long")}
        }
    build.make(["bench_softmax"])
    script = ROOT / "bench" / "torch_softmax.py"
    return scores_printed_by([sys.executable, script, build.executable("bench_softmax.so")])


def library_scores(build: Build) -> Json:
    """The optional labs against their libraries. The labs' tables show some of these figures."""
    build.make(["bench_kernels", "bench_cublas"])
    scores = merged(scores_of(build, "bench_kernels"), scores_of(build, "bench_cublas"))
    return merged(scores, softmax_scores(build))


def race(build: Build) -> Json:
    scores = scores_of(build, "bench")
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
