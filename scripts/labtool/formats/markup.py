"""Builds HTML in which any plain string is escaped, so a student's text stays text."""

from __future__ import annotations

import html
from collections.abc import Container, Sequence
from pathlib import Path

from ..base.errors import LabError

GENERATOR = '<meta name="generator" content="scripts/lab">'


class Html(str):
    """Markup that is safe as it is."""


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    inner = "".join(child if isinstance(child, Html) else html.escape(child) for child in children)
    return Html(f"<{name}{pairs}>{inner}</{name}>")


def table(
    header: Sequence[str], rows: Sequence[Sequence[str]], numeric: Container[int] = ()
) -> Html:
    """A row of one cell is a heading across the table."""

    def line(kind: str, cells: Sequence[str]) -> Html:
        if len(cells) == 1:
            return tag("tr", tag("th", cells[0], colspan=len(header), class_="section"))
        return tag(
            "tr",
            *(
                tag(kind, cell, class_="number") if i in numeric else tag(kind, cell, dir="auto")
                for i, cell in enumerate(cells)
            ),
        )

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", line("th", header)), body), class_="scroll")


def require_replaceable(out: Path) -> None:
    if out.exists() and out.stat().st_size > 0 and GENERATOR.encode() not in out.read_bytes():
        raise LabError(f"{out} exists and is not a report; choose another --out")


def page(title: str, *body: str) -> str:
    style = Html(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{GENERATOR}"
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
        "style-src 'unsafe-inline'\">"
    )
    document = tag(
        "html",
        tag("head", head, tag("title", title), tag("style", style)),
        tag("body", tag("h1", title), *body),
        lang="en",
    )
    return f"<!DOCTYPE html>\n{document}\n"
