"""scripts/lab record"""

from __future__ import annotations

import datetime
import json
import os
import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, filterfalse
from pathlib import Path

from ..base import machine
from ..base.course import ROOT, Lab, all_labs, shown
from ..base.errors import CANNOT_RUN, FAILED, LabError
from ..base.files import Json, read_json_or_empty, scratch_folder, write_atomically
from ..base.terminal import note
from ..build import Build
from ..build.running import flags_for_counts, own_flags, run_for_result
from .bench import library_scores

REFERENCE_SCHEMA = 1
COMPARISON_FIELDS = ("reference", "reference_text", "reference_size", "ratio")


def short_name(card: str) -> str:
    """ "NVIDIA H100 80GB HBM3" gives "H100", and "NVIDIA GeForce RTX 3060" gives "RTX 3060"."""
    model = re.search(r"\b(?:[RG]TX \w+(?: Ti| SUPER)?|[A-Z]{1,2}\d+[A-Z]?)\b", card)
    return model[0] if model else card.removeprefix("NVIDIA ")[:12]


def uses_managed_memory(lab: Lab) -> bool:
    return "cudaMallocManaged" in lab.source(solution=True).read_text(encoding="utf-8")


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
    return {
        "schema": REFERENCE_SCHEMA,
        **provenance(device["name"], commit),
        "toolkit": device["runtime"],
        "labs": sorted(results, key=lambda result: result["lab"]),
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


def recording_to_add_to(path: Path, card: str) -> Json:
    reference = read_json_or_empty(path)
    if "labs" not in reference or "card" not in reference:
        raise LabError(f"--add-managed needs a recording, and {shown(path)} is none")
    if reference.get("schema") != REFERENCE_SCHEMA:
        raise LabError(f"{shown(path)} has another format version; update the labs")
    if reference["card"] != card:
        raise LabError(
            f"{shown(path)} was recorded on {reference['card']}, and this card is {card}; "
            "make a recording of its own, without --add-managed"
        )
    return reference


def save(path: Path, reference: Json) -> None:
    write_atomically(path, one_record_a_line(reference))
    # The next run may end in a hard reset, so the folder's entry must be on the disk too.
    folder = os.open(path.parent, os.O_RDONLY)
    with suppress(OSError):  # some file systems cannot
        os.fsync(folder)
    os.close(folder)


def add_missing_rows(reference: Json, result: Json) -> list[str]:
    """Every row that has a figure stays as it is. Returns the ids of those that gained one."""
    recorded = next((old for old in reference["labs"] if old["lab"] == result["lab"]), None)
    if recorded is None:
        recorded = result | {"measurements": []}
        reference["labs"].append(recorded)
    rows = {row["id"]: row for row in recorded["measurements"]}
    known = {name for name, row in rows.items() if row["status"] == "measured"}
    gained = {
        row["id"]: row
        for row in result["measurements"]
        if row["status"] == "measured" and row["id"] not in known
    }
    if gained:
        rows |= gained
        recorded.update(
            measurements=list(rows.values()), tasks=result["tasks"], checks=result["checks"]
        )
    return list(gained)


def run_solution(build: Build, lab: Lab, flags: list[str]) -> Json:
    note(f"Recording {lab.name}")
    program = build.executable(f"{lab.name}_solution")
    with scratch_folder() as scratch:
        # A borrowed verdict would record as passed a managed task that this card never ran.
        if not uses_managed_memory(lab):
            flags = flags + flags_for_counts(
                build, lab, program, lab.source(solution=True), scratch
            )
        result = run_for_result(program, flags)
    for check in result["checks"]:
        if check["status"] == "fail":
            raise LabError(
                f"this run was not recorded: {lab.name} fails {check['id']}: {check['message']}",
                FAILED,
            )
    for row in result["measurements"]:
        for name in COMPARISON_FIELDS:
            del row[name]
    return result


def oversubscribed_runs(build: Build, labs: list[Lab], arguments: Namespace) -> Iterator[Json]:
    """These can hang the machine, so ask for them only when all else is saved."""
    for lab in labs if arguments.oversubscribe else []:
        if "--oversubscribe" in own_flags(build.executable(f"{lab.name}_solution")):
            note("Warning: oversubscription can hang a GPU until it is rebooted.")
            note("All other rows are saved.")
            ballast = [f"--leave-mib={arguments.leave_mib}"] if arguments.leave_mib else []
            yield run_solution(build, lab, ["--oversubscribe", *ballast])


def record_all(build: Build, labs: list[Lab], path: Path, arguments: Namespace) -> None:
    commit = arguments.commit or current_commit()
    # An earlier recording is replaced only by a whole one.
    draft = path.with_name(f"{path.name}.partial")
    require_replaceable(draft, force=True)
    results: dict[str, Json] = {}

    def keep(result: Json, where: Path) -> None:
        results[result["lab"]] = result
        save(where, make_reference(list(results.values()), commit))

    try:
        for lab in filterfalse(uses_managed_memory, labs):
            keep(run_solution(build, lab, []), draft)
        if any(lab.is_optional for lab in labs):
            note("Recording the libraries")
            add_library_figures(list(results.values()), library_scores(build)["figures"])
            save(draft, make_reference(list(results.values()), commit))
        for lab in filter(uses_managed_memory, labs):
            keep(run_solution(build, lab, []), draft)
    except LabError:
        if results:
            note(f"The labs before this one are saved in {shown(draft)}.")
        raise
    save(path, make_reference(list(results.values()), commit))
    draft.unlink()
    for result in oversubscribed_runs(build, labs, arguments):
        keep(result, path)


def add_managed(build: Build, labs: list[Lab], path: Path, card: str, arguments: Namespace) -> None:
    reference = recording_to_add_to(path, card)
    origin = provenance(card, arguments.commit)
    has_grown = False
    plain_runs = (run_solution(build, lab, []) for lab in labs)
    for result in chain(plain_runs, oversubscribed_runs(build, labs, arguments)):
        if rows := add_missing_rows(reference, result):
            reference.setdefault("added", []).append(
                {"lab": result["lab"], "rows": rows, "toolkit": result["device"]["runtime"]}
                | origin
            )
            save(path, reference)
            has_grown = True
            note(f"Saved {', '.join(rows)}")
    if not has_grown:
        raise LabError(f"no row was added: {shown(path)} has all that this run measured", FAILED)


def main(arguments: Namespace) -> int:
    build = Build(arguments.backend)
    if build.backend == "cpu":
        raise LabError(
            "a reference holds a GPU's figures, and the CPU backend has none; see "
            "scripts/lab doctor",
            CANNOT_RUN,
        )
    if arguments.add_managed and not machine.managed_memory_allowed():
        raise LabError("--add-managed runs managed memory, and LABS_MANAGED_MEMORY is OFF")
    labs = all_labs()
    build.prepare(labs)
    build.make([f"{lab.name}_solution" for lab in labs])
    first = build.executable(f"{labs[0].name}_solution")
    card = run_for_result(first, ["--checks-only"])["device"]["name"]
    path = arguments.out or ROOT / "solutions" / "reference" / (
        re.sub(r"\W+", "_", short_name(card).lower()) + ".json"
    )
    if arguments.add_managed:
        add_managed(build, list(filter(uses_managed_memory, labs)), path, card, arguments)
    else:
        require_replaceable(path, arguments.force)
        record_all(build, labs, path, arguments)
    print(f"Wrote {shown(path)}. Use it with: scripts/lab run -- --reference {shown(path)}")
    return 0
