"""Every version of a solution that has one small slip in one of its tasks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .derived import TASK

STATEMENT = re.compile(r"^ +(?!return|for |[\w:<>*, ]+ \**\w+(?:\[.*\])?(?: =|[;{(]))[\w*+-].*;$")
SWAPS = [
    *((f" {old} ", f" {new} ") for old, new in ("+-", "-+", "*+", "/*", "%/")),
    *[(" < ", " <= "), (" <= ", " < "), (" > ", " >= "), (" >= ", " > "), (" == ", " != ")],
    *[(" != ", " == "), (" && ", " || "), (" || ", " && "), (" += ", " = "), (" = 0;", " = 1;")],
    *[(".x", ".y"), (".y", ".x"), ("std::min", "std::max"), (" * sizeof(float)", "")],
    *[("size_t{blockIdx.x}", "blockIdx.x"), ("size_t ", "int "), ("double", "int")],
    *[("stream)", "nullptr)"), ("stream>>>", "0>>>"), ("streams[1]", "streams[0]")],
    *[("streams[turn]", "streams[0]")],
]
NARROWING = ("size_t{blockIdx.x}", "size_t ")
STATED_LIMIT = re.compile(r"under 2 GiB|fewer than 2\^31")


class Mutant(NamedTuple):
    task: int
    line: int
    name: str  # the task and the line as it now reads
    text: str
    why_right: str  # if the kind of change says so


def changes_of(code: str, has_limit: bool) -> Iterator[tuple[str, str]]:
    if STATEMENT.match(code):
        only_checks = code.strip() == "CUDA_CHECK_LAUNCH();"
        yield f"; /* {code.strip()} */", "a right launch has no error to find" * only_checks
    for old, new in SWAPS:
        why_right = "the lab states a limit" if has_limit and old in NARROWING else ""
        for found in re.finditer(re.escape(old), code):
            yield code[: found.start()] + new + code[found.end() :], why_right


def mutants_of(solution: str) -> Iterator[Mutant]:
    lines, has_limit = solution.split("\n"), bool(STATED_LIMIT.search(solution))
    for task in TASK.finditer(solution):
        first = solution.count("\n", 0, task.start(4))
        for index in range(first, first + task[4].count("\n")):
            for changed, why_right in changes_of(
                lines[index].partition("//")[0].rstrip(), has_limit
            ):
                text = "\n".join([*lines[:index], changed, *lines[index + 1 :]])
                name = f"{task[3]}: {changed.strip()}"
                yield Mutant(int(task[3]), index + 1, name, text, why_right)
