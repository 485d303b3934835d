"""What can be told from a lab file's text alone, without compiling it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..base.files import digest_of, encode_text

# Each also matches when it is never closed, so that broken code is read in one pass.
COMMENT = r"//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)"
LITERAL = (
    r'R"(?P<mark>[^(\s]{0,16})\(.*?(?:\)(?P=mark)"|\Z)'
    r"""|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\b\d[\w.']*"""
)
TOKEN = re.compile(rf"{COMMENT}|\\\n|#line [^\n]*|(?P<token>{LITERAL}|\w+|\S)", re.DOTALL)
TASK_MARK = re.compile(r"// *(BEGIN|END) TASK (\d+)")
HEAD = re.compile(r"^(?![\s#/}])([^(=;\n]*?)\b(\w+)\s*\([^;{]*?(?=\s*\{)", re.MULTILINE)


def tokens(text: str) -> list[str]:
    return [found["token"] for found in TOKEN.finditer(text) if found["token"]]


def fingerprint(text: str) -> str:
    """The same for two texts that differ only in comments and spacing."""
    return digest_of(encode_text(" ".join(tokens(text))))


def defined_functions(text: str) -> set[str]:
    """Names that stand before `(...) {`. Keywords such as `if` come along, and do no harm."""
    names = set()
    open_calls: list[str] = []
    name = previous = ""
    for token in tokens(text):
        if token == "(":
            open_calls.append(previous)
        elif token == ")" and open_calls:
            name = open_calls.pop()
        elif token in ("{", "}", ";"):
            if token == "{" and name.isidentifier():
                names.add(name)
            name = ""
        previous = token
    return names


class Head(NamedTuple):
    name: str
    text: str  # up to its body
    start: int
    is_on_host: bool


def function_heads(text: str) -> list[Head]:
    """Of the definitions that start at the margin, as in a formatted file."""
    return [
        Head(found[2], found[0], found.start(), not re.search("__global__|__device__", found[1]))
        for found in HEAD.finditer(text)
    ]


def task_regions(text: str) -> list[tuple[str, str]]:
    """The task's number and the code, for each BEGIN TASK ... END TASK."""
    marks = list(TASK_MARK.finditer(text))
    return [
        (begin[2], text[begin.end() : end.start()])
        for begin, end in zip(marks, marks[1:])
        if (begin[1], end[1]) == ("BEGIN", "END")
    ]


def has_solved_task(text: str) -> bool:
    regions = task_regions(text)
    still_open = {number for number, code in regions if "TODO();" in code}
    return not regions or any(number not in still_open for number, _ in regions)


def same_tasks(text: str, other: str) -> bool:
    """Whether both have tasks, and hold the same code in each."""
    ours, theirs = ([tokens(code) for _, code in task_regions(each)] for each in (text, other))
    return bool(ours) and ours == theirs


def without_tasks(text: str) -> str:
    """The text that is given to the student, around the tasks."""
    return re.sub(r"(?s)BEGIN TASK.*?(END TASK|\Z)", "", text)
