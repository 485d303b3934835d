"""A kernel's source beside its counts, as rows for a terminal or a page."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..base.errors import LabError
from ..base.files import Json, read_text
from ..base.terminal import count
from ..formats.profile import TRAFFIC
from ..formats.results import figure_text
from .waste import average

HEADER = ["line", "instr", "lanes", "load", "store", "shared", "collide"]
LEGEND = [
    "instr: PTX instructions, once for each warp.  lanes: active, of 32.",
    "load, store: 32-byte sectors of global memory a request / the ideal.",
    "shared: passes (wavefronts) a request / the ideal; more is a bank conflict.",
    "collide: the share of atomics that wait for another lane of their warp.",
]
NO_SOURCE = "This is a library's kernel, with no line of yours."
LONGEST_GAP_SHOWN = 8


def no_waste_text(kernel: Json) -> str:
    where = " in the sampled blocks" if kernel.get("sampled") else ""
    why = "accesses coalesce, banks do not conflict, and most lanes work"
    return f"No line is wasteful{where}: {why}."


class Row(NamedTuple):
    cells: list[str]  # as in HEADER; none in a row that names a file or marks a gap
    source: str
    counts: Json | None = None


def cells_of(line: Json) -> list[str]:
    def per_request(kind: str) -> str:
        requests, used, ideal = (line[name] for name in TRAFFIC[kind])
        return f"{average(used, requests)}/{average(ideal, requests)}" if requests else ""

    atomics, instructions = line["atomic_lanes"], line["instructions"]
    return [
        str(line["line"]),
        str(instructions),
        average(line["active_lanes"], instructions) if instructions else "",
        *map(per_request, ("loads", "stores", "shared")),
        f"{1 - line['atomic_addresses'] / atomics:.0%}" if atomics else "",
    ]


def source_lines(file: str) -> dict[int, str]:
    try:
        return dict(enumerate(read_text(Path(file)).expandtabs(4).split("\n"), 1))
    except (OSError, LabError):  # a #line may name any file
        return {}


def rows_of(kernel: Json) -> list[Row]:
    rows: list[Row] = []
    for file, lines in groupby(kernel["lines"], lambda line: line["file"]):
        rows.append(Row([], file))
        source, previous = source_lines(file), 0
        for line in lines:
            between = range(previous + 1, line["line"]) if previous else range(0)
            if len(between) > LONGEST_GAP_SHOWN:
                rows.append(Row([], "..."))
            else:
                blank = [""] * (len(HEADER) - 1)
                rows += [Row([str(number), *blank], source.get(number, "")) for number in between]
            previous = line["line"]
            rows.append(Row(cells_of(line), source.get(previous, ""), line))
    return rows


def totals_text(kernel: Json) -> str:
    launches = kernel["launches"]
    parts = [f"{launches} launch{'' if launches == 1 else 'es'}"]
    for kind, label in (("loads", "loaded"), ("stores", "stored")):
        requests, sectors, _ = (kernel[name] for name in TRAFFIC[kind])
        if requests:
            parts.append(f"{count(sectors, 'sector')} {label} in {count(requests, 'request')}")
    if kernel["shared_requests"]:
        used, ideal = kernel["shared_wavefronts"], kernel["ideal_shared_wavefronts"]
        parts.append(f"{count(used, 'shared wavefront')} (ideal {ideal})")
    return ", ".join(parts)


def time_text(kernel: Json) -> str:
    modelled = kernel.get("modelled")
    if not modelled:
        return ""

    def each_launch(ms: float) -> str:
        ms /= kernel["launches"]
        return f"~{figure_text(ms)} ms" if ms >= 1 else f"~{figure_text(1000 * ms)} us"

    ranked = sorted(modelled["limits_ms"].items(), key=lambda limit: -limit[1])
    (limit, alone), *others = ranked
    following = ", ".join(f"{name} {each_launch(ms)}" for name, ms in others[:2])
    return (
        f"Modelled {modelled['card']} time, not measured: {each_launch(modelled['ms'])} a launch. "
        f"The limit is {limit} ({each_launch(alone)} on its own); next come {following}."
    )


def lanes_text(lanes: list[int]) -> str:
    """Such as 0-3,7."""
    runs = [
        [lane for _, lane in run]
        for _, run in groupby(enumerate(lanes), lambda pair: pair[1] - pair[0])
    ]
    return ",".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def note_on_width(request: Json) -> str:
    words = request["bytes"] // 4
    return (
        f" Each lane takes {words} banks from there on, and a pass serves only a part of the warp."
        if words > 1
        else ""
    )
