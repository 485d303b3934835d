"""scripts/lab figures: every H100 figure in the code and docs is written from the recordings."""

from __future__ import annotations

import json
import re
import statistics
import subprocess
from argparse import Namespace
from pathlib import Path

from ..base.course import ROOT, all_labs, find_lab, shown
from ..base.errors import FAILED
from ..base.files import Json, read_json_or_empty, scratch_folder, write_atomically
from ..build import Build
from ..build.running import flag_to_borrow, run_for_result
from ..formats.results import figure_text
from .record import uses_managed_memory

RECORDING = ROOT / "solutions" / "reference" / "h100.json"
EMBEDDED = ROOT / "common" / "harness" / "result" / "h100_figures.inc"
BLOCK = re.compile(r"(<!-- figures: ([\w ]+) -->\n).*?(<!-- end figures -->)", re.DOTALL)


def embedded_text(reference: Json) -> str:
    labs = []
    for result in reference["labs"]:
        rows = [
            json.dumps(
                {
                    key: row[key]
                    for key in ("id", "unit", "size", "value", "text")
                    if row[key] not in ("", None)
                }
            )
            for row in result["measurements"]
            if row["status"] == "measured"
        ]
        labs.append(f'{{"lab": "{result["lab"]}", "measurements": [\n' + ",\n".join(rows) + "]}")
    head = json.dumps({"schema": reference["schema"], "name": reference["name"]})[:-1]
    origin = "// Written by `scripts/lab figures` from solutions/reference/h100.json.\n"
    return f'{origin}R"json({head}, "labs": [\n' + ",\n".join(labs) + ']})json"\n'


def printed_table(lab_word: str, recording: Path = RECORDING) -> str:
    """A recorded run beside the H100's, as the lab itself prints it."""
    lab = find_lab(lab_word)
    program = Build("cpu").executable(f"{lab.name}_solution")
    command: list[str | Path] = [program, "--show", recording, "--reference", RECORDING]
    with scratch_folder() as scratch:
        if uses_managed_memory(lab):  # a recording has no page counts
            counted: Json = run_for_result(program, []) | {"tasks": []}
            command.append(flag_to_borrow(counted, scratch))
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def figures_only(table: str) -> str:
    """Without the tasks, and without the columns that would compare the H100 with itself."""
    heading, rest = table.split("\n", 1)
    header = re.search(r"^( +this GPU) +H100( +ratio)?$", rest, re.MULTILINE)
    assert header is not None
    kept, end = len(header[1]), len(header[0])
    body, _, after = rest[header.end() + 1 :].partition("\n\n")
    rows = [
        line[:kept] + line[end:] if line.startswith("    ") else line
        for line in body.splitlines()
        if not line.startswith("  - not recorded")
    ]
    notices = rest.partition("\n\n")[0].splitlines() if not rest.startswith("\n") else []
    return "\n".join([heading, *notices, "", *rows, "", *after.splitlines()[:-1]]).rstrip()


def readme_table() -> str:
    """Lab 7 on an H200, beside the H100: what a student with another card sees."""
    lines = printed_table("kernel_timing", RECORDING.with_name("h200.json")).splitlines()
    first = next(i for i, line in enumerate(lines) if "Vector add of" in line)
    header = next(line for line in lines if line.endswith("ratio"))
    meaning = next(line for line in lines if line.startswith("  Uploading the inputs"))
    return "\n".join([lines[0], header, *lines[first : first + 8], meaning])


def bench_runs(card: str) -> list[Json]:
    recorded = read_json_or_empty(ROOT / "bench" / "recorded" / f"{card.lower()}.json")
    return list(recorded["runs"])


def bench_table() -> str:
    runs = {card: bench_runs(card) for card in ("H100", "H200")}
    lines = ["| Ratio | " + " | ".join(runs) + " | Peer |", "|---" * (len(runs) + 2) + "|"]
    every_run = [run for card_runs in runs.values() for run in card_runs]
    peers = {key: peer for run in every_run for key, peer in run.get("versions", {}).items()}
    for key in dict.fromkeys(key for run in every_run for key in run["ratios"]):
        cells = []
        for card_runs in runs.values():
            values = sorted(run["ratios"][key] for run in card_runs if key in run["ratios"])
            if not values:
                cells.append("not recorded")
                continue
            digits = 3 if values[0] < 2 else 1
            cells.append(
                f"{statistics.median(values):.{digits}f} ({values[0]:.{digits}f} to "
                f"{values[-1]:.{digits}f})"
            )
        lines.append(f"| `{key}` | {' | '.join(cells)} | {peers.get(key, '')} |")
    return "\n".join(lines)


def recordings_table() -> str:
    columns = ["card", "host", "driver", "toolkit", "date", "commit"]
    lines = ["| File | " + " | ".join(name.title() for name in columns) + " |", "|---" * 7 + "|"]
    for name in ("h100.json", "h200.json"):
        reference = read_json_or_empty(RECORDING.with_name(name))
        lines.append(f"| `{name}` | " + " | ".join(reference[column] for column in columns) + " |")
    return "\n".join(lines)


def headline() -> str:
    labs = {
        result["lab"][:2]: result["measurements"]
        for result in read_json_or_empty(RECORDING)["labs"]
    }

    def figure(lab: str, name: str) -> str:
        return figure_text(next(row["value"] for row in labs[lab] if row["id"] == name))

    def ratio(key: str, digits: int = 2) -> str:
        values = [run["ratios"][key] for run in bench_runs("H100") if key in run["ratios"]]
        return f"{statistics.median(values):.{digits}f}x"

    return (
        f"On the H100 the tuned solutions reach {figure('07', 'tuned')} GB/s in the vector add "
        f"({figure('07', 'tuned_share')}% of peak),\n{figure('01', 'fma_tuned')} TFLOPS in FP32 "
        f"({figure('01', 'fma_share')}% of peak), and upload pageable data "
        f"{ratio('staged_vs_pageable', 1)} as fast as `cudaMemcpy`.\n"
        f"In the optional labs, the histogram runs at {ratio('histogram_vs_cub')} the speed of "
        f"NVIDIA's CUB on random bytes\nand {ratio('histogram_worst_vs_cub')} "
        "on its worst data, and the sum at "
        f"{ratio('reduce_vs_cub')}.\n"
        f"The transpose runs at {ratio('transpose_vs_cublas')} the speed of cuBLAS, and the FP32 "
        f"product at {ratio('matmul_vs_cublas')}. On tensor cores the product runs at "
        f"{ratio('tensor_vs_cublas')}.\n"
        f"The scan runs at {ratio('scan_vs_cub')} the speed of CUB, the softmax at "
        f"{ratio('softmax_vs_torch')} that of PyTorch, and the convolution at "
        f"{ratio('convolution_vs_copy')} that of only copying its image."
    )


def block_text(name: str) -> str:
    if name.startswith("lab "):
        recorded = [result["lab"] for result in read_json_or_empty(RECORDING)["labs"]]
        if find_lab(name[4:]).name not in recorded:
            return "This lab has not run on a GPU, and has no H100 figure."
        return f"```text\n{figures_only(printed_table(name[4:]))}\n```"
    if name == "sample":
        return f"```text\n{readme_table()}\n```"
    return {"bench": bench_table, "recordings": recordings_table, "headline": headline}[name]()


def main(arguments: Namespace) -> int:
    Build("cpu").make([f"{lab.name}_solution" for lab in all_labs()])
    wanted = {EMBEDDED: embedded_text(read_json_or_empty(RECORDING))}
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("labs/*/README.md")]:
        text = page.read_text(encoding="utf-8")
        wanted[page] = BLOCK.sub(
            lambda block: f"{block[1]}{block_text(block[2])}\n{block[3]}", text
        )
    drifted = [path for path, text in wanted.items() if path.read_text(encoding="utf-8") != text]
    for path in drifted:
        print(
            f"{shown(path)} {'differs from the recordings' if arguments.check else 'was rewritten'}"
        )
        if not arguments.check:
            write_atomically(path, wanted[path])
    return FAILED if drifted and arguments.check else 0
