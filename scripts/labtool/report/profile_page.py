"""A profile as HTML."""

from __future__ import annotations

from ..base.files import Json
from ..formats.charts import WIDTH, box, colour, label, svg
from ..formats.markup import Html, page, table, tag
from .listing import (
    HEADER,
    LEGEND,
    NO_SOURCE,
    no_waste_text,
    note_on_width,
    rows_of,
)
from .padding import BANKS, WARP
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

LEFT, LANES_TOP, TARGETS_TOP, BOX = 8, 20, 84, 12
CELL = (WIDTH - 2 * LEFT) / WARP
GREY = "var(--line)"


def x_of(cell: float) -> float:
    return LEFT + cell * CELL


def lanes_and_links(targets: dict[int, float]) -> list[Html]:
    """`targets` has the middle of the cell below for each active lane."""
    parts = [label("lane 0", LEFT, 14, "start"), label("lane 31", WIDTH - LEFT, 14, "end")]
    for lane in range(WARP):
        parts.append(
            box(x_of(lane) + 1, LANES_TOP, CELL - 2, BOX, colour(0) if lane in targets else GREY)
        )
    for lane, target in targets.items():
        ends = {
            "x1": x_of(lane + 0.5),
            "y1": LANES_TOP + BOX,
            "x2": x_of(target),
            "y2": TARGETS_TOP,
        }
        parts.append(
            tag(
                "line",
                stroke=colour(0),
                stroke_width=0.6,
                **{key: f"{at:.1f}" for key, at in ends.items()},
            )
        )
    return parts


def unit_picture(request: Json, unit: int, caption: str) -> Html:
    """Only the sectors or elements that are touched, side by side."""
    units = lanes_by_unit(request, unit)
    width = WARP / max(len(units), 4)
    margin = (WARP - width * len(units)) / 2
    parts, targets = [], {}
    for place, lanes in enumerate(units.values()):
        left, room = x_of(margin + place * width) + 1, width * CELL - 2
        parts.append(box(left, TARGETS_TOP, room, 2 * BOX, GREY))
        for lane in lanes:
            start, part = request["offsets"][lane] % unit / unit, request["bytes"] / unit
            parts.append(box(left + start * room, TARGETS_TOP, part * room, 2 * BOX, colour(1)))
            targets[lane] = margin + (place + start + part / 2) * width
    parts.append(label(caption, WIDTH / 2, TARGETS_TOP + 2 * BOX + 18))
    return svg(TARGETS_TOP + 2 * BOX + 26, caption, [*lanes_and_links(targets), *parts])


def bank_picture(request: Json) -> Html:
    queues = queues_by_bank(request)
    deepest = max(map(len, queues.values()))
    step = min(BOX, 96 // deepest)
    parts = [box(x_of(bank) + 1, TARGETS_TOP, CELL - 2, step - 1, GREY) for bank in range(BANKS)]
    targets: dict[int, float] = {}
    for bank, queue in queues.items():
        for turn, lanes in enumerate(queue):
            parts.append(
                box(x_of(bank) + 1, TARGETS_TOP + turn * step, CELL - 2, step - 1, colour(1))
            )
            targets |= dict.fromkeys(lanes, bank + 0.5)
    bottom = TARGETS_TOP + deepest * step + 16
    caption = f"up to {deepest} words from one bank"
    parts += [
        label("bank 0", LEFT, bottom, "start"),
        label(caption, WIDTH / 2, bottom),
        label("bank 31", WIDTH - LEFT, bottom, "end"),
    ]
    return svg(bottom + 8, caption, [*lanes_and_links(targets), *parts])


def warp_figure(waste: Waste, request: Json) -> Html:
    if waste.kind == "shared":
        picture, note = (
            bank_picture(request),
            "Each box is a word that waits its turn." + note_on_width(request),
        )
    elif waste.kind == "atomics":
        picture = unit_picture(
            request, request["bytes"], f"different addresses: {request['ideal']}"
        )
        note = "Lanes with the same address take turns."
    else:
        picture = unit_picture(
            request, SECTOR, f"{request['used']} sectors where {request['ideal']} would do"
        )
        note = "Each lower box is a sector of 32 bytes. Its grey part is moved and not wanted."
    heading = tag("figcaption", f"One warp at line {waste.line['line']}")
    return tag("figure", heading, picture, tag("div", note, class_="legend"), class_="warp")


def listing(kernel: Json, waste: Waste | None) -> Html:
    rows = rows_of(kernel)
    shown = [i for i in range(len(HEADER)) if any(row.cells and row.cells[i] for row in rows)]

    def table_row(kind: str, cells: list[str], source: str, style: str = "") -> Html:
        figures = (tag(kind, cells[i] if cells else "", class_="number") for i in shown)
        return tag("tr", *figures, tag(kind, tag("code", source.rstrip())), class_=style)

    body = (
        table_row(
            "td", row.cells, row.source, "worst" if waste and row.counts is waste.line else ""
        )
        for row in rows[1:]
    )
    head = tag("thead", table_row("th", HEADER, rows[0].source))
    return tag("div", tag("table", head, tag("tbody", *body), class_="listing"), class_="scroll")


def kernel_section(kernel: Json) -> list[Html]:
    parts = [tag("h3", f"Kernel {title_of(kernel)}"), tag("p", counts_text(kernel), class_="quiet")]
    parts += [tag("p", words) for words in paragraphs_on(kernel)]
    if not kernel["lines"]:
        return [*parts, tag("p", NO_SOURCE)]
    waste = worst_waste(kernel)
    verdict = f"{waste.sentence}. {waste.advice}" if waste else no_waste_text(kernel)
    parts += [listing(kernel, waste), tag("p", verdict, class_="meaning")]
    return [*parts, warp_figure(waste, waste.request)] if waste and waste.request else parts


def profile_sections(profile: Json) -> list[Html]:
    parts = []
    if rows := overview(profile):
        parts += [
            tag("h3", "What limits each kernel"),
            table(OVERVIEW_HEADER, rows, numeric=(2, 4)),
            tag("p", OVERVIEW_NOTE, class_="legend"),
        ]
    parts += [part for kernel in worth_listing(profile) for part in kernel_section(kernel)]
    if parts:
        parts.append(tag("p", " ".join([*LEGEND, RESOURCE_LEGEND]), class_="legend"))
    for heading, source, instructions in ptx_listings(profile):
        parts += [tag("h3", heading), tag("pre", "\n".join([f"// {source}", *instructions]))]
    return parts


def profile_page(title: str, profile: Json) -> str:
    lead = "Counted on the CPU backend, by an H100's rules. Every time here is modelled."
    return page(
        f"Profile of {title}",
        tag("p", lead, class_="lead"),
        *(tag("p", notice, class_="meaning") for notice in profile.get("notices", [])),
        *profile_sections(profile),
    )
