"""scripts/lab calibrate"""

from __future__ import annotations

import json
import subprocess
from argparse import Namespace
from pathlib import Path

from ..base.course import ROOT, shown
from ..base.errors import CANNOT_RUN, LabError
from ..base.files import Json, read_json_or_empty, scratch_folder, write_atomically
from ..base.terminal import note
from ..build import Build
from .record import provenance


def require_replaceable(path: Path, force: bool) -> None:
    if not path.absolute().parent.is_dir():
        raise LabError(f"{shown(path.parent)} is not a folder; choose another --out")
    if path.exists() and "chip" not in read_json_or_empty(path):
        raise LabError(f"{shown(path)} exists and is not a card file; choose another --out")
    if path.exists() and not force:
        raise LabError(f"{shown(path)} exists; replace it with --force, or choose another --out")


def measure(build: Build) -> Json:
    build.prepare([])
    sources = sorted((ROOT / "common" / "calibration").glob("*.cu"))
    with scratch_folder() as scratch:
        program = build.compile_together([*sources, ROOT / "common/base/json.cpp"], scratch)
        note("Measuring. Nothing else should use this GPU meanwhile.")
        done = subprocess.run([program], capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise LabError(f"the calibration failed: {done.stderr.strip()}", CANNOT_RUN)
    card: Json = json.loads(done.stdout, parse_float=lambda digits: float(f"{float(digits):.5g}"))
    return card


def one_group_a_line(card: Json) -> str:
    members = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in card.items())
    return "{" + ",\n".join(members) + "}\n"


def main(arguments: Namespace) -> int:
    require_replaceable(arguments.out, arguments.force)
    build = Build(arguments.backend)
    if build.backend == "cpu":
        raise LabError(
            "a card file holds a GPU's figures, and the CPU backend has none; see "
            "scripts/lab doctor",
            CANNOT_RUN,
        )
    card = measure(build)
    card |= provenance(card["card"], arguments.commit)
    write_atomically(arguments.out, one_group_a_line(card))
    name = shown(arguments.out)
    print(f"Wrote {name}. Use it with: scripts/lab exec --model {name} FILE.cu")
    return 0
