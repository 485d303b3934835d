"""A profile for the terminal."""

from __future__ import annotations

import textwrap

from ..base.files import Json
from ..base.terminal import paint, printable
from .listing import (
    HEADER,
    LEGEND,
    NO_SOURCE,
    lanes_text,
    no_waste_text,
    note_on_width,
    rows_of,
)
from .padding import WORD
from .profile_words import (
    OVERVIEW_HEADER,
    OVERVIEW_NOTE,
    RESOURCE_LEGEND,
    counts_text,
    overview,
    paragraphs_on,
    ptx_listings,
    title_of,
    worth_listing,
)
from .waste import SECTOR, Waste, lanes_by_unit, queues_by_bank, worst_waste

WIDTH = 96


def wrapped(words: str) -> list[str]:
    return textwrap.wrap(words, WIDTH)


def in_columns(items: list[str]) -> list[str]:
    width = max(map(len, items)) + 4
    height = -(-len(items) // max(1, WIDTH // width))
    return [
        "  " + "".join(item.ljust(width) for item in items[row::height]).rstrip()
        for row in range(height)
    ]


def sector_picture(request: Json) -> list[str]:
    sectors = lanes_by_unit(request, SECTOR)
    digits = len(str(max(sectors)))
    items = []
    for sector, lanes in sectors.items():
        starts = [request["offsets"][lane] % SECTOR for lane in lanes]
        used = {byte // WORD for start in starts for byte in range(start, start + request["bytes"])}
        words = "".join("#" if word in used else "." for word in range(SECTOR // WORD))
        items.append(f"{sector:>{digits}} [{words}] {lanes_text(lanes)}")
    heading = "Its worst request. Each sector's number, its 8 words (# is wanted), and its lanes:"
    return [heading, *in_columns(items)]


def bank_picture(request: Json) -> list[str]:
    items = [
        f"bank {bank:>2}: " + " ".join(map(lanes_text, queue))
        for bank, queue in queues_by_bank(request).items()
    ]
    heading = "Its worst request. The lanes that queue for different words of each bank."
    return [*wrapped(heading + note_on_width(request)), *in_columns(items)]


def address_picture(request: Json) -> list[str]:
    elements = lanes_by_unit(request, request["bytes"])
    items = [f"+{element}: {lanes_text(lanes)}" for element, lanes in elements.items()]
    return ["Its worst request. The lanes that take turns at each element:", *in_columns(items)]


PICTURES = {
    "loads": sector_picture,
    "stores": sector_picture,
    "shared": bank_picture,
    "atomics": address_picture,
}


def listing(kernel: Json, waste: Waste | None) -> list[str]:
    rows = rows_of(kernel)
    table = [HEADER, *(row.cells for row in rows if row.cells)]
    shown = [i for i in range(len(HEADER)) if any(cells[i] for cells in table[1:])]
    widths = {i: max(len(cells[i]) for cells in table) for i in shown}

    def figures(cells: list[str]) -> str:
        return "  ".join((cells[i] if cells else "").rjust(width) for i, width in widths.items())

    lines = [paint(f"  {figures(HEADER)}  | {printable(rows[0].source)}", "dim")]
    for row in rows[1:]:
        text = f"{figures(row.cells)}  | {printable(row.source)}".rstrip()
        is_worst = waste is not None and row.counts is waste.line
        lines.append(paint(f"> {text}", "fail") if is_worst else f"  {text}")
    return lines


def kernel_text(kernel: Json) -> list[str]:
    title, counts = paint(printable(title_of(kernel)), "bold"), counts_text(kernel)
    if kernel.get("row"):
        lines = [title, *wrapped(f"{counts[0].upper()}{counts[1:]}.")]
    else:
        lines = [f"{title}: {counts}"]
    lines += [line for words in paragraphs_on(kernel) for line in wrapped(printable(words))]
    if not kernel["lines"]:
        return [*lines, NO_SOURCE]
    waste = worst_waste(kernel)
    lines += [*listing(kernel, waste), ""]
    if waste is None:
        return [*lines, *wrapped(no_waste_text(kernel))]
    lines += [paint(printable(waste.sentence), "bold"), *wrapped(waste.advice)]
    return [*lines, "", *PICTURES[waste.kind](waste.request)] if waste.request else lines


def overview_text(rows: list[list[str]]) -> list[str]:
    table = [OVERVIEW_HEADER, *(row for row in rows if len(row) > 1)]
    widths = [max(map(len, column)) for column in zip(*table)]

    def line(cells: list[str]) -> str:
        if len(cells) == 1:
            return paint(printable(cells[0]), "bold")
        sides = (str.ljust, str.ljust, str.rjust, str.ljust, str.rjust)
        return "  " + printable("  ".join(side(*at) for side, at in zip(sides, zip(cells, widths))))

    return [paint(line(OVERVIEW_HEADER), "dim"), *map(line, rows), "", *wrapped(OVERVIEW_NOTE)]


def profile_text(profile: Json) -> str:
    rows = overview(profile)
    parts = [overview_text(rows)] if rows else []
    parts += [kernel_text(kernel) for kernel in worth_listing(profile)]
    parts.append([paint(line, "dim") for line in (*LEGEND, RESOURCE_LEGEND)])
    for heading, source, instructions in ptx_listings(profile):
        code = [f"  | {source}", *(f"    {instruction}" for instruction in instructions)]
        parts.append([paint(printable(heading), "bold"), *map(printable, code)])
    return "\n\n".join("\n".join(lines) for lines in parts)
