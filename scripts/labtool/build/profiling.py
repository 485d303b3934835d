"""Has the CPU backend count what a program's kernels do."""

from __future__ import annotations

import json
import os
from pathlib import Path

from ..base.course import Lab
from ..base.files import Json, scratch_folder
from ..formats.profile import profile_of
from .cmake import Build
from .running import result_of

# Counting makes a kernel several times as slow. A setting of the user's comes later, and wins.
LONGER_LIMIT = "kernel_seconds=100"


def counting_environment(scratch: Path) -> dict[str, str]:
    device = ",".join(filter(None, [LONGER_LIMIT, os.environ.get("LABS_CPU_DEVICE")]))
    (scratch / "counts").touch()
    return os.environ | {"LABS_CPU_PROFILE": str(scratch / "counts"), "LABS_CPU_DEVICE": device}


def collected_profile(scratch: Path) -> Json:
    with (scratch / "counts").open(encoding="utf-8", errors="replace") as launches:
        # A program that was killed may have left half a line.
        return profile_of(json.loads(line) for line in launches if line.endswith("\n"))


def result_and_profile(build: Build, lab: Lab, source: Path, flags: list[str]) -> tuple[Json, Json]:
    """The profile leaves out the driver's own kernels."""
    with scratch_folder() as scratch:
        result = result_of(build, lab, source, flags, counting_environment(scratch))
        profile = collected_profile(scratch)
    profile["kernels"] = [
        kernel
        for kernel in profile["kernels"]
        if any(Path(line["file"]).name == source.name for line in kernel["lines"])
    ]
    return result, profile
