"""The plain form that the rubric and the decisions share: [section] and name = value."""

from __future__ import annotations

import configparser
import math
import re
from pathlib import Path

from ..base.errors import LabError


class Parser(configparser.ConfigParser):
    SECTCRE = re.compile(r"\[(?P<header>.+)\]")  # before Python 3.10, a name could hold no ]


def read_sections(
    path: Path, text: str, kind: str, newest: int, inline_comments: bool
) -> dict[str, dict[str, str]]:
    """`kind` is the format's name, which the first comment gives with its version."""
    version = re.search(rf"\({kind} format (\d{{1,6}})\)", text.partition("\n")[0])
    if version and int(version[1]) > newest:
        raise LabError(f"{path} has format version {version[1]}; update the labs to read it")
    parser = Parser(
        inline_comment_prefixes=("#", ";") if inline_comments else None, interpolation=None
    )
    try:
        parser.read_string(text, str(path))
    except configparser.Error as error:
        raise LabError(f"the {kind} file is not valid: {error}") from None
    return {name: dict(parser[name]) for name in parser.sections()}


def points_in(text: str, place: str) -> float:
    try:
        points = float(text.replace(",", "."))
    except ValueError:
        points = math.nan
    if not 0 <= points < math.inf:
        raise LabError(f"{place} = {text} is not a number of points, from 0 up")
    return points
