"""A profile for the terminal."""

from __future__ import annotations

import textwrap

from ..base.files import Json
from ..base.terminal import paint, printable
from .listing import (
    HEADER,
    LEGEND,
    NO_SOURCE,
    NO_WASTE,
    lanes_text,
    note_on_width,
    rows_of,
    time_text,
    totals_text,
)
from .padding import WORD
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
    heading = "One warp's request. Each sector's number, its 8 words (# is wanted), and its lanes:"
    return [heading, *in_columns(items)]


def bank_picture(request: Json) -> list[str]:
    items = [
        f"bank {bank:>2}: " + " ".join(map(lanes_text, queue))
        for bank, queue in queues_by_bank(request).items()
    ]
    heading = "One warp's request. The lanes that queue for different words of each bank."
    return [*wrapped(heading + note_on_width(request)), *in_columns(items)]


def address_picture(request: Json) -> list[str]:
    elements = lanes_by_unit(request, request["bytes"])
    items = [f"+{element}: {lanes_text(lanes)}" for element, lanes in elements.items()]
    return ["One warp's request. The lanes that take turns at each element:", *in_columns(items)]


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
    lines = [f"{paint(printable(kernel['name']), 'bold')}: {totals_text(kernel)}"]
    lines += wrapped(printable(time_text(kernel)))
    if not kernel["lines"]:
        return [*lines, NO_SOURCE]
    waste = worst_waste(kernel)
    lines += [*listing(kernel, waste), ""]
    if waste is None:
        return [*lines, NO_WASTE]
    lines += [paint(printable(waste.sentence), "bold"), *wrapped(waste.advice)]
    return [*lines, "", *PICTURES[waste.kind](waste.request)] if waste.request else lines


def profile_text(profile: Json) -> str:
    parts = ["\n".join(kernel_text(kernel)) for kernel in profile["kernels"]]
    return "\n\n".join([*parts, paint("\n".join(LEGEND), "dim")])
