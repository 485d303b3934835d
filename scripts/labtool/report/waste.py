"""Finds the line of a kernel that wastes most, and says what and why."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..base.files import Json
from ..base.terminal import count
from ..formats.profile import TRAFFIC
from .padding import BANKS, WARP, WORD, least_padding

SECTOR = 32
# Less than this much above the ideal comes from the edges of the data.
LEAST_WASTE = 1.05
ROW_ALIGNMENT = 16  # of a matrix for the tensor cores
SCATTERED = "the threads' addresses are scattered"
PATTERN_OF_A_MATRIX = (
    "a request takes only a short piece of each row of a matrix",
    "Move the matrix through a shared tile, whole rows at a time.",
)
NO_PADDING_HELPS = (
    "Padding does not help here. For counters, keep a copy for each lane: copies[index][lane]."
)


class Waste(NamedTuple):
    line: Json
    kind: str  # a key of TRAFFIC, or "lanes"
    sentence: str
    advice: str

    @property
    def request(self) -> Json | None:
        """One warp's instruction that shows it."""
        request: Json | None = self.line["worst_requests"].get(self.kind)
        return request


def average(total: int, count: int) -> str:
    return f"{total / count:.1f}".removesuffix(".0")


def distance_text(size: int) -> str:
    for unit, name in ((2**20, "MiB"), (2**10, "KiB")):
        if size >= unit and size % (unit // 2) == 0:
            return f"{size / unit:g} {name}"
    return f"{size} bytes"


def active_offsets(request: Json) -> dict[int, int]:
    return {lane: offset for lane, offset in enumerate(request["offsets"]) if offset >= 0}


def lanes_by_unit(request: Json, unit: int) -> dict[int, list[int]]:
    """By sector or word, the lanes whose access begins there."""
    groups: dict[int, list[int]] = {}
    for lane, offset in active_offsets(request).items():
        groups.setdefault(offset // unit, []).append(lane)
    return dict(sorted(groups.items()))


def queues_by_bank(request: Json) -> dict[int, list[list[int]]]:
    """By bank, the lanes that want each of its words."""
    queues: dict[int, list[list[int]]] = {}
    for word, lanes in lanes_by_unit(request, WORD).items():
        queues.setdefault(word % BANKS, []).append(lanes)
    return dict(sorted(queues.items()))


def pattern_of(request: Json) -> tuple[str, str]:
    """Why the request is spread out, and what helps in global memory."""
    size, offsets = request["bytes"], list(active_offsets(request).items())
    pairs = list(zip(offsets, offsets[1:]))
    steps = [abs(b - a) for (_, a), (_, b) in pairs]
    step, times = Counter(steps).most_common(1)[0]
    jumps = [other for other in steps if other > size]
    if not jumps:
        start = min(offset for _, offset in offsets) % SECTOR
        return (
            f"the warp starts {start} bytes into a sector",
            f"Start each warp's elements at a multiple of {SECTOR} bytes, if you can.",
        )
    if all(abs(b - a) == size * (right - left) for (left, a), (right, b) in pairs):
        return (
            "the lanes between those that take part are idle",
            "Give the work to neighbouring threads.",
        )
    if step > size and 2 * times > len(steps):
        return (
            f"neighbouring threads are {distance_text(step)} apart",
            "Give neighbouring threads neighbouring elements, or each member an array of its own."
            if step <= 2 * SECTOR
            else "Let threadIdx.x run along a row. If that only moves the stride elsewhere, use a "
            "shared tile.",
        )
    if step <= size and len(set(jumps)) == 1:
        starts = [offsets[0][1], *(b for (_, a), (_, b) in pairs if abs(b - a) > size)]
        apart = distance_text(abs(starts[-1] - starts[-2]))
        return (
            f"the warp falls into {len(starts)} parts, {apart} apart",
            "A warp is 32 threads along x: make the block 32 wide, or go through a shared tile.",
        )
    return SCATTERED, "Sort or group the indices, if you can."


def advice_on_banks(request: Json) -> str:
    """It advises only a padding that it has tried on this request."""
    size, offsets = request["bytes"], active_offsets(request)
    values = list(offsets.values())
    steps = [b - a for a, b in zip(values, values[1:])]
    usual = abs(Counter(steps).most_common(1)[0][0])
    starts = [values[0], *(value for value, step in zip(values[1:], steps) if abs(step) > size)]
    is_in_parts = usual <= size and len(starts) > 1
    row_bytes = abs(starts[-1] - starts[-2]) if is_in_parts else usual
    has_rows = row_bytes >= SECTOR
    padding = least_padding(offsets, size, row_bytes, request["ideal"]) if has_rows else None
    if padding is None:
        return "Let neighbouring threads use neighbouring elements."
    longer = count(padding, "element") if size <= WORD else f"{padding * size} bytes"
    if is_in_parts:
        return (
            "A warp spans several rows here: make the block 32 wide. Or, for this line, pad each "
            f"row by {longer}."
        )
    return (
        f"Let neighbouring threads use neighbouring elements, or pad each row by {longer}. If "
        "other lines need the rows as they are, start each lane at its own column: "
        "(column + lane) % 32."
    )


def advice_on_matrix(request: Json) -> str:
    """The tensor cores choose each lane's elements, which leaves only the length of the rows."""
    size, offsets = request["bytes"], active_offsets(request)
    row_bytes = max(abs(offsets[lane] - offsets[0]) for lane in (1, 4))  # one is in the next row
    step = ROW_ALIGNMENT // size
    padding = least_padding(offsets, size, row_bytes or size, request["ideal"], step)
    if padding is None:
        return "Let the 8 rows of a tile start in different banks, by padding or by a swizzle."
    return f"Make each row {padding * size} bytes longer, wherever the code uses its length."


def words_on(line: Json, kind: str) -> tuple[str, str]:
    requests, used, ideal = (line[name] for name in TRAFFIC[kind])
    request = line["worst_requests"][kind]
    have, enough = average(used, requests), average(ideal, requests)
    if kind == "atomics":
        most = max(map(len, lanes_by_unit(request, request["bytes"]).values()))
        places = "address" if enough == "1" else "addresses"
        return (
            f"sends {have} atomics a request to {enough} {places}: up to {most} lanes want the "
            "same one, and take turns",
            "Combine the values within the warp or the block first, and then make one atomic.",
        )
    is_matrix = request.get("of_matrix")
    why, advice = PATTERN_OF_A_MATRIX if is_matrix else pattern_of(request)
    if kind != "shared":
        return f"{kind} {have} sectors a request where {enough} would do: {why}", advice
    passes = f"takes {have} passes through shared memory a request where {enough} would do"
    if is_matrix:
        return f"{passes}: the rows of a matrix meet in the same banks", advice_on_matrix(request)
    if max(map(len, queues_by_bank(request).values())) == 1:  # only atomics queue for one word
        return words_on(line, "atomics")
    return (
        f"{passes}: {why}, so they meet in the same banks",
        NO_PADDING_HELPS if why == SCATTERED else advice_on_banks(request),
    )


def place_text(kernel: Json, line: Json) -> str:
    one_file = len({other["file"] for other in kernel["lines"]}) == 1
    return f"line {line['line']}" if one_file else f"{Path(line['file']).name}:{line['line']}"


def idle_lanes(line: Json) -> int:
    return int(WARP * line["instructions"] - line["active_lanes"])


def worst_waste(kernel: Json) -> Waste | None:
    """A sector, a wavefront and a turn at an atomic count alike. Idle lanes come after them."""
    wastes = [
        (line[used] - line[ideal], line, kind)
        for line in kernel["lines"]
        for kind, (_, used, ideal) in TRAFFIC.items()
        if line[used] > LEAST_WASTE * line[ideal]
    ]
    if wastes:
        _, line, kind = max(wastes, key=lambda waste: waste[0])
        what, advice = words_on(line, kind)
        return Waste(line, kind, f"{place_text(kernel, line)} {what}", advice)
    return idlest_line(kernel) if kernel["lines"] else None


def idlest_line(kernel: Json) -> Waste | None:
    line = max(kernel["lines"], key=idle_lanes)
    lanes = WARP * kernel["instructions"]
    if idle_lanes(kernel) < lanes / 5 and idle_lanes(line) < lanes / 10:
        return None
    if kernel["active_lanes"] == kernel["instructions"]:
        return Waste(
            line,
            "lanes",
            f"{place_text(kernel, line)} runs with 1 of 32 lanes active, as the whole kernel does",
            "One thread takes as long as a warp would. For speed, share the work among many.",
        )
    active = average(line["active_lanes"], line["instructions"])
    return Waste(
        line,
        "lanes",
        f"{place_text(kernel, line)} runs with {active} of 32 lanes active, on average: the "
        "others took another branch, or the block does not fill the warp",
        "Let neighbouring threads take the same branch, in blocks of a multiple of 32 threads.",
    )
