"""scripts/lab record"""

from __future__ import annotations

import datetime
import json
import re
from argparse import Namespace
from pathlib import Path

from ..base import machine
from ..base.course import ROOT, all_labs, shown
from ..base.errors import CANNOT_RUN, FAILED, LabError
from ..base.files import Json, read_json_or_empty, scratch_folder, write_atomically
from ..base.terminal import note
from ..build import Build
from ..build.running import flags_for_counts, own_flags, run_for_result
from .bench import scores_of

REFERENCE_SCHEMA = 1
COMPARISON_FIELDS = ("reference", "reference_text", "reference_size", "ratio")


def short_name(card: str) -> str:
    """ "NVIDIA H100 80GB HBM3" gives "H100", and "NVIDIA GeForce RTX 3060" gives "RTX 3060"."""
    model = re.search(r"\b(?:[RG]TX \w+(?: Ti| SUPER)?|[A-Z]{1,2}\d+[A-Z]?)\b", card)
    return model[0] if model else card.removeprefix("NVIDIA ")[:12]


def current_commit() -> str:
    return (
        machine.output_of(
            ["git", "-C", ROOT, "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
        )
        or "unknown"
    )


def provenance(card: str, commit: str | None) -> Json:
    """Where and when a GPU's figures were taken."""
    fields = ["driver_version", "pcie.link.gen.max", "pcie.link.width.max"]
    gpu = next(iter(machine.query_gpus(fields)), dict.fromkeys(fields, "?"))
    return {
        "name": short_name(card),
        "card": card,
        "host": f"{machine.describe_host()}, PCIe Gen{gpu[fields[1]]} x{gpu[fields[2]]}",
        "driver": gpu["driver_version"],
        "date": datetime.date.today().isoformat(),
        "commit": commit or current_commit(),
    }


def make_reference(results: list[Json], commit: str) -> Json:
    device = results[0]["device"]
    for row in (row for result in results for row in result["measurements"]):
        for name in COMPARISON_FIELDS:
            del row[name]
    return {
        "schema": REFERENCE_SCHEMA,
        **provenance(device["name"], commit),
        "toolkit": device["runtime"],
        "labs": results,
    }


def add_library_figures(results: list[Json], figures: Json) -> None:
    """The labs link no library, so such a row takes the benchmark's figure of the same name."""
    for row in (row for result in results for row in result["measurements"]):
        if row["status"] == "skip" and row["id"] in figures:
            row.update(status="measured", value=figures[row["id"]], note="from scripts/lab bench")


def one_record_a_line(reference: Json) -> str:
    """Short enough to read, and a new recording differs row by row."""
    return (
        re.sub(
            r'(?<=[\[ ])(\{"(?:schema|number|id|title)": )', r"\n\1", json.dumps(reference)
        ).replace(", \n", ",\n")
        + "\n"
    )


def require_replaceable(path: Path, force: bool) -> None:
    if path.exists() and "labs" not in read_json_or_empty(path):
        raise LabError(f"{shown(path)} exists and is not a reference file; choose another --out")
    if path.exists() and not force:
        raise LabError(f"{shown(path)} exists; replace it with --force, or choose another --out")


def main(arguments: Namespace) -> int:
    build = Build(arguments.backend)
    if build.backend == "cpu":
        raise LabError(
            "a reference holds a GPU's figures, and the CPU backend has none; see "
            "scripts/lab doctor",
            CANNOT_RUN,
        )
    labs = all_labs()
    build.prepare(labs)
    build.make([f"{lab.name}_solution" for lab in labs])
    programs = [build.executable(f"{lab.name}_solution") for lab in labs]
    name = short_name(run_for_result(programs[0], ["--checks-only"])["device"]["name"])
    path = arguments.out or ROOT / "solutions" / "reference" / (
        re.sub(r"\W+", "_", name.lower()) + ".json"
    )
    require_replaceable(path, arguments.force)

    results = []
    for lab, program in zip(labs, programs):
        flags = []
        if arguments.oversubscribe and "--oversubscribe" in own_flags(program):
            note("Warning: oversubscription can hang a GPU until it is rebooted.")
            flags = [
                "--oversubscribe",
                *([f"--leave-mib={arguments.leave_mib}"] if arguments.leave_mib else []),
            ]
        note(f"Recording {lab.name}")
        with scratch_folder() as scratch:
            flags += flags_for_counts(build, lab, program, lab.source(solution=True), scratch)
            results.append(run_for_result(program, flags))
        for check in results[-1]["checks"]:
            if check["status"] == "fail":
                raise LabError(
                    f"nothing was recorded: {lab.name} fails {check['id']}: {check['message']}",
                    FAILED,
                )
    if any(lab.is_optional for lab in labs):
        note("Recording the libraries")
        add_library_figures(results, scores_of(build, "bench_kernels")["figures"])
    write_atomically(
        path, one_record_a_line(make_reference(results, arguments.commit or current_commit()))
    )
    print(f"Wrote {shown(path)}. Use it with: scripts/lab run -- --reference {shown(path)}")
    return 0
