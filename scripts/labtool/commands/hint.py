"""scripts/lab hint"""

from __future__ import annotations

import re
import textwrap
from argparse import Namespace

from ..base.course import Lab
from ..base.errors import LabError
from ..base.files import Json, read_json_or_empty, write_json
from ..base.terminal import paint
from ..build import Build, build_root
from ..build.running import result_of
from ..formats.results import open_tasks
from ..formats.source_text import task_regions
from ..formats.stretch import recorded_gain, recorded_result
from .choice import chosen_labs, source_text


def hint_sections(lab: Lab) -> dict[int, str]:
    path = lab.folder / "hints.md"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    sections = re.findall(r"^## Task (\d+)\b.*?\n(.*?)(?=^## |\Z)", text, re.MULTILINE | re.DOTALL)
    return {int(number): body for number, body in sections}


def hints_for(lab: Lab, number: int) -> list[str]:
    """The numbered items under "## Task N" in the lab's hints.md."""
    items = re.split(r"^\d+\. ", hint_sections(lab).get(number, ""), flags=re.MULTILINE)[1:]
    return [" ".join(item.split()) for item in items]


def task_numbers(lab: Lab) -> list[int]:
    marked = {int(number) for number, _ in task_regions(source_text(lab))}
    return sorted(marked | set(hint_sections(lab)))


def first_open_task(build: Build, labs: list[Lab]) -> tuple[Lab, Json] | None:
    stretch = []
    for lab in labs:
        result = result_of(build, lab, lab.source(), ["--checks-only"])
        if open_tasks(result):
            return lab, open_tasks(result)[0]
        stretch += [(lab, task) for task in open_tasks(result, stretch=True)]
    return stretch[0] if stretch else None


def print_hints(lab: Lab, number: int, level: int | None, title: str) -> None:
    hints = hints_for(lab, number)
    memory = build_root() / "hints.json"
    asked = read_json_or_empty(memory)
    key = f"{lab.name}.{number}"
    level = min(level or asked.get(key, 0) + 1, len(hints))
    write_json(memory, asked | {key: level})

    print(paint(f"Lab {lab.number}, task {number}" + (f": {title}" if title else ""), "bold"))
    if gain := recorded_gain(lab, number, len(task_numbers(lab))):
        print(textwrap.fill(gain, 100))
    for place, hint in enumerate(hints[:level], 1):
        print(textwrap.fill(hint, 100, initial_indent=f"  {place}. ", subsequent_indent="     "))
    if level < len(hints):
        print(f"Hint {level} of {len(hints)}. Ask again for the next.")
    else:
        print(
            f"There are no {'more ' if hints else ''}hints. "
            f"scripts/lab check {lab.word} says if anything is still wrong."
        )


def main(arguments: Namespace) -> int:
    labs = chosen_labs([] if arguments.lab is None else [arguments.lab])
    if arguments.task:  # nothing is built, so this helps even while the file does not compile
        lab, numbers = labs[0], task_numbers(labs[0])
        if arguments.task not in numbers:
            choice = f"; choose from {', '.join(map(str, numbers))}" if numbers else ""
            raise LabError(f"{lab.name} has no task {arguments.task}{choice}")
        titles = {
            task["number"]: task["title"]
            for task in recorded_result(lab, len(numbers)).get("tasks", [])
        }
        print_hints(lab, arguments.task, arguments.level, titles.get(arguments.task, ""))
    elif found := first_open_task(Build(arguments.backend), labs):
        lab, task = found
        print_hints(lab, task["number"], arguments.level, task["title"])
    else:
        word = labs[0].word if len(labs) == 1 else "LAB"
        print(f"No task is open. For hints on one that passes: scripts/lab hint {word} TASK")
    return 0
