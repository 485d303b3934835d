"""scripts/lab hint"""

from __future__ import annotations

import re
import textwrap
from argparse import Namespace

from ..base.course import Lab
from ..base.files import Json, read_json_or_empty, write_json
from ..base.terminal import paint
from ..build import Build, build_root
from ..build.running import result_of
from ..formats.results import open_tasks
from .choice import chosen_labs


def hints_for(lab: Lab, number: int) -> list[str]:
    """The numbered items under "## Task N" in the lab's hints.md."""
    path = lab.folder / "hints.md"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    section = re.search(
        rf"^## Task {number}\b.*?\n(.*?)(?=^## |\Z)", text, re.MULTILINE | re.DOTALL
    )
    items = re.split(r"^\d+\. ", section[1], flags=re.MULTILINE)[1:] if section else []
    return [" ".join(item.split()) for item in items]


def first_open_task(build: Build, labs: list[Lab]) -> tuple[Lab, Json] | None:
    stretch = []
    for lab in labs:
        result = result_of(build, lab, lab.source(), ["--checks-only"])
        if open_tasks(result):
            return lab, open_tasks(result)[0]
        stretch += [(lab, task) for task in open_tasks(result, stretch=True)]
    return stretch[0] if stretch else None


def main(arguments: Namespace) -> int:
    found = first_open_task(Build(arguments.backend), chosen_labs(arguments.labs))
    if found is None:
        print("No task is open, so there is nothing to hint at.")
        return 0
    lab, task = found
    hints = hints_for(lab, task["number"])
    memory = build_root() / "hints.json"
    asked = read_json_or_empty(memory)
    key = f"{lab.name}.{task['id']}"
    level = min(arguments.level or asked.get(key, 0) + 1, len(hints))
    write_json(memory, asked | {key: level})

    print(paint(f"Lab {lab.number}, task {task['number']}: {task['title']}", "bold"))
    for number, hint in enumerate(hints[:level], 1):
        print(textwrap.fill(hint, 100, initial_indent=f"  {number}. ", subsequent_indent="     "))
    if level < len(hints):
        print(f"Hint {level} of {len(hints)}. Ask again for the next.")
    else:
        print(f"There are no more hints. scripts/lab check {lab.word} says what is still wrong.")
    return 0
