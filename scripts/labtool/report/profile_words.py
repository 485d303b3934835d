"""What the terminal and the page both say of a profile, beyond its listings."""

from __future__ import annotations

from collections.abc import Iterator

from ..base.files import Json
from ..base.terminal import count
from ..formats.results import figure_text
from .listing import cells_of, source_lines, time_text, totals_text
from .waste import distance_text

OVERVIEW_HEADER = ["row", "kernel", "modelled time", "limit", "occupancy"]
OVERVIEW_NOTE = (
    "Times are modelled, not measured, and are for one launch. Rows may do different amounts of "
    "work, so take their speeds from scripts/lab run. Below, a kernel is listed again "
    "only for a row in which its requests or its lanes differ."
)
RESOURCE_LEGEND = (
    "occupancy: the share of an SM's threads that this kernel's blocks can fill at once."
)
LIMITS = {
    "instructions": "The SMs are busy issuing instructions, so fewer instructions would help.",
    "double precision": "Arithmetic on doubles is slower than on floats. A constant such as 0.5 "
    "is a double, and 0.5f is a float.",
    "special functions": "Divisions, roots and the like queue for an SM's few units for them.",
    "tensor cores": "The tensor cores are busy, which is as good as a matrix product gets.",
    "shared memory and L1": "Every load and store passes through this part of the SM, so fewer "
    "requests, or fewer sectors and passes for each, would help.",
    "memory": "The card's memory sets this limit, and only moving fewer sectors would lower it.",
    "L2": "The kernel waits for the cache that all SMs share, so fewer sectors would help.",
    "atomics": "Atomics on one address take turns, so fewer of them would help.",
    "starting blocks": "The card starts only so many blocks a second, so give each more work.",
    "the link": "The data is in the host's memory, and has to cross the link to the card.",
    "barriers": "Warps spend their time at barriers, so fewer barriers would help.",
    "latency": "Warps wait for their own results, and too few others can run meanwhile. More "
    "warps, or more independent work in each thread, would help.",
    "the launch": "The kernel is so short that launching it takes most of the time.",
}
ROOM = {
    "threads": "has no room for more threads",
    "blocks": "cannot hold more, however small they are",
    "registers": "has too few registers for more",
    "shared_memory": "has too little shared memory for more",
}


def title_of(kernel: Json) -> str:
    row = kernel.get("row")
    if not row:
        return str(kernel["name"])
    section = f" ({row['section']})" if row["section"] else ""
    return f'{kernel["name"]} in the row "{row["label"]}"{section}'


def basis_text(kernel: Json) -> str:
    words = "" if kernel.get("has_data", True) else "It ran without its real data."
    if not kernel.get("sampled"):
        return words
    ran = f"{kernel['counted_blocks']} of {kernel['blocks']} blocks"
    return f"The counts are estimates, scaled up from {ran}. {words}".strip()


def resources_text(kernel: Json) -> str:
    if "occupancy" not in kernel:
        return ""
    occupancy, blocks = kernel["occupancy"], kernel["grid_blocks"]
    registers = count(kernel["registers"], "register") if kernel["registers"] else ""
    shared = distance_text(kernel["shared_bytes"]) + " of" if kernel["shared_bytes"] else "no"
    room = occupancy["blocks_an_sm"] * occupancy["sms"]
    sentences = [
        f"{'Its largest launch' if kernel['shapes'] > 1 else 'A launch'} has "
        f"{count(blocks, 'block')} of {count(kernel['block_threads'], 'thread')}.",
        f"A thread uses {registers or 'an unknown number of registers'}, and a block uses "
        f"{shared} shared memory.",
        f"Occupancy is {occupancy['percent']:.3g}%: an SM holds "
        f"{count(occupancy['blocks_an_sm'], 'block')}, and {ROOM[occupancy['limit']]}.",
    ]
    if blocks < room:
        sentences.append(f"The grid is too small to reach that, which takes {room} blocks.")
    return " ".join(sentences)


def counts_text(kernel: Json) -> str:
    return ("estimated for " if kernel.get("sampled") else "") + totals_text(kernel)


def paragraphs_on(kernel: Json) -> list[str]:
    modelled = kernel.get("modelled")
    time = f"{time_text(kernel)} {LIMITS.get(modelled['limit'], '')}" if modelled else ""
    return [words for words in (basis_text(kernel), resources_text(kernel), time) if words]


def overview(profile: Json) -> list[list[str]]:
    """For a lab. A row of one cell is a heading."""
    if not any(kernel.get("row") for kernel in profile["kernels"]):
        return []
    rows, section = [], None
    for kernel in sorted(profile["kernels"], key=lambda kernel: not kernel["row"]):
        row = kernel["row"] or {"label": "", "section": "Run for the table, but not timed"}
        if row["section"] != section:
            section = row["section"]
            rows.append([section or ""])
        time, limit = "", "not modelled"
        if kernel["modelled"]:
            ms, limit = kernel["modelled"]["ms"] / kernel["launches"], kernel["modelled"]["limit"]
            time = f"~{figure_text(ms)} ms" if ms >= 1 else f"~{figure_text(1000 * ms)} us"
        percent = f"{kernel['occupancy']['percent']:.3g}%"
        rows.append([row["label"], kernel["name"], time, limit, percent])
    return rows


def worth_listing(profile: Json) -> Iterator[Json]:
    """A sweep runs one kernel in many rows, mostly at the same cost for each request."""
    seen = []
    for kernel in profile["kernels"]:
        costs = (kernel["name"], [cells_of(line)[2:] for line in kernel["lines"]])
        if not kernel.get("row") or costs not in seen:
            seen.append(costs)
            yield kernel


def ptx_listings(profile: Json) -> list[tuple[str, str, list[str]]]:
    """The heading, source and instructions of the line that was asked for, in each kernel."""
    listings = []
    for kernel in profile["kernels"]:
        for line in kernel.get("ptx", []):
            heading = (
                f"PTX of {line['file']}:{line['line']} in {kernel['name']}, "
                f"{count(len(line['instructions']), 'instruction')}"
            )
            source = source_lines(line["file"]).get(line["line"], "").strip()
            if (heading, source, line["instructions"]) not in listings:
                listings.append((heading, source, line["instructions"]))
    return listings
