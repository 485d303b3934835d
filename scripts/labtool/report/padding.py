"""Whether longer rows would rid a request of its bank conflicts, found by trying."""

from __future__ import annotations

from collections import Counter

WARP, WORD, BANKS = 32, 4, 32


def passes(offsets: dict[int, int], size: int) -> int:
    """Lanes with wide elements go in groups that ask for 128 bytes each."""
    lanes_a_group = BANKS * WORD // max(size, WORD)
    total = 0
    for first in range(0, WARP, lanes_a_group):
        words = {
            word
            for lane, offset in offsets.items()
            if first <= lane < first + lanes_a_group
            for word in range(offset // WORD, (offset + size - 1) // WORD + 1)
        }
        total += max(Counter(word % BANKS for word in words).values(), default=0)
    return total


def least_padding(
    offsets: dict[int, int], size: int, row_bytes: int, ideal: int, step: int = 1
) -> int | None:
    """In elements of `size` bytes, for rows that now start `row_bytes` apart."""
    start = min(offsets.values())
    for padding in range(step, BANKS * WORD // size + 1, step):
        moved = {
            lane: offset + (offset - start) // row_bytes * padding * size
            for lane, offset in offsets.items()
        }
        if passes(moved, size) <= ideal:
            return padding
    return None
