"""Splits a text into numbered items, in the many ways that people number them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

FENCED_CODE = re.compile(r"^ {0,3}(```|~~~).*?^ {0,3}\1", re.MULTILINE | re.DOTALL)
EMPHASIS = r"(?:#+ *(?:\*\*)?|\*\*|__)"
END = r"[*_]*(?:[.):]| +[-–—](?= ))?[*_]*"
# From the surest sign of a new item to the least. A list inside an answer has a lesser one.
MARKERS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?: *[-*] )? {{0,3}}{EMPHASIS}?q(?:uestion)?[ .#]*(?:\d+\.)?(\d{{1,2}})(?!\w){END}",
        rf"{EMPHASIS}\(?(?:\d+\.)?(\d{{1,2}})(?!\w){END}",
        r" {0,3}\(?(\d{1,2})[.):](?!\d)",
        r"\d{1,2}\.(\d)(?!\d)[.):]?",
    )
]
OF_THE_ANSWERS = re.compile(r"#+ *(questions|answers)\W*", re.IGNORECASE)


class Marker(NamedTuple):
    start: int
    end: int
    number: int
    rank: int  # in MARKERS
    indent: int


def prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not code, and where it starts."""
    blanked = FENCED_CODE.sub(lambda code: "`" * len(code[0]), text)
    return ((line.start(), line[0]) for line in re.finditer(r".+", blanked))


def letters_of(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))


def markers_in(text: str, titles: Mapping[int, str]) -> list[Marker]:
    beginnings = {n: words for n, title in titles.items() if (words := letters_of(title)[:20])}
    markers: list[Marker] = []
    for start, line in prose_lines(text):
        if OF_THE_ANSWERS.fullmatch(line) and any(marker.number == 1 for marker in markers):
            markers = []  # those were of another list, such as the tasks
        matches = (
            (rank, found) for rank, each in enumerate(MARKERS) if (found := each.match(line))
        )
        rank, found = next(matches, (0, None))
        repeated = [n for n, words in beginnings.items() if letters_of(line[:99]).startswith(words)]
        if found and int(found[1]) in titles:
            indent = len(line) - len(line.lstrip(" "))
            markers.append(Marker(start, start + found.end(), int(found[1]), rank, indent))
        elif len(repeated) == 1 and not (markers and markers[-1].number == repeated[0]):
            markers.append(Marker(start, start, repeated[0], 0, 0))
    return markers


def starts_of_items(markers: list[Marker], most: int) -> list[Marker]:
    ranks = [marker.rank for marker in markers]
    usual = min((rank for rank in ranks if ranks.count(rank) > 1), default=max(ranks))
    indent = min(marker.indent for marker in markers if marker.rank <= usual)
    markers = [each for each in markers if each.rank <= usual and each.indent <= indent + 1]
    numbers = [marker.number for marker in markers]
    if set(numbers) == {1} and len(numbers) <= most:  # Markdown counts for its writer
        return [marker._replace(number=number) for number, marker in enumerate(markers, 1)]
    if len(set(numbers)) == len(numbers) == most or (
        len(set(numbers)) == len(numbers) and usual < 2
    ):
        return markers
    counting: list[Marker] = []  # a number that does not go on counting is part of an item
    for marker in markers:
        if not counting or marker.number > counting[-1].number:
            counting.append(marker)
    return counting


def numbered_items(text: str, titles: Mapping[int, str]) -> dict[int, str]:
    """Item 0 is what comes first. `titles` has every number, with words that may stand for it."""
    markers = markers_in(text, titles)
    items, number, start = {}, 0, 0
    for marker in starts_of_items(markers, len(titles)) if markers else []:
        items[number] = text[start : marker.start].strip()
        number, start = marker.number, marker.end
    return items | {number: text[start:].strip()}


def is_clearly_numbered(text: str, titles: Mapping[int, str]) -> bool:
    """False if an item without an answer may have its number inside another, or none has one."""
    items = numbered_items(text, titles)
    unused = {marker.number for marker in markers_in(text, titles)} - set(items)
    return len(titles) < 2 or (len(items) > 1 and not unused)
