"""Points for each task. Changing them needs no file to be graded again."""

from __future__ import annotations

import configparser
import math
from pathlib import Path

from ..course import Lab, all_labs
from ..errors import LabError
from ..files import Json, decode_text, write_atomically

LAB_POINTS = 100
STRETCH_POINTS = 10
INTRODUCTION = """\
# Points for each task (rubric format 1). Edit them and grade again: nothing is run twice.
# Stretch tasks are extra credit, on top of the lab's total.
"""


def default_points(tasks: list[Json]) -> dict[str, float]:
    required = sum(not task["stretch"] for task in tasks)
    return {
        task["id"]: STRETCH_POINTS if task["stretch"] else LAB_POINTS / required for task in tasks
    }


def read_rubric(path: Path) -> dict[str, dict[str, float]]:
    parser = configparser.ConfigParser(inline_comment_prefixes=("#", ";"), interpolation=None)
    try:
        parser.read_string(decode_text(path.read_bytes()), str(path))
    except configparser.Error as error:
        raise LabError(f"the rubric is not valid: {error}") from None
    rubric: dict[str, dict[str, float]] = {}
    for section in parser.sections():
        if Lab(section) not in all_labs():
            raise LabError(f"{path}: [{section}] is not a lab's folder name")
        for task, text in parser[section].items():
            try:
                points = float(text.replace(",", "."))
            except ValueError:
                points = math.nan
            if not 0 <= points < math.inf:
                raise LabError(f"{path}: [{section}] {task} = {text} is not a number of points")
            rubric.setdefault(section, {})[task] = points
    return rubric


class Rubric:
    def __init__(self, path: Path, tasks: dict[Lab, list[Json]]) -> None:
        """A lab or task that the file does not name has its default points."""
        written = read_rubric(path) if path.exists() else {}
        self._tasks = tasks
        self._points = {lab: default_points(listed) for lab, listed in tasks.items()}
        for lab, points in self._points.items():
            for task, value in written.get(lab.name, {}).items():
                if task not in points:
                    raise LabError(
                        f"{path}: [{lab.name}] has no task '{task}'; its tasks are "
                        f"{', '.join(points)}"
                    )
                points[task] = value
        self._unwritten = [lab for lab in tasks if lab.name not in written]

    def add_missing_labs_to(self, path: Path) -> None:
        text = decode_text(path.read_bytes()) if path.exists() else INTRODUCTION
        for lab in self._unwritten:
            text += f"\n[{lab.name}]\n"
            for task in self._tasks[lab]:
                kind = " (stretch)" if task["stretch"] else ""
                text += (
                    f"{task['id']} = {self.points(lab, task):.10g}  # task "
                    f"{task['number']}{kind}: {task['title']}\n"
                )
        if self._unwritten:
            write_atomically(path, text)

    def points(self, lab: Lab, task: Json) -> float:
        return self._points[lab][task["id"]]

    def possible(self, lab: Lab) -> float:
        if lab not in self._tasks:
            return LAB_POINTS
        return sum(self.points(lab, task) for task in self._tasks[lab] if not task["stretch"])

    def earned(self, lab: Lab, verdict: Json) -> float:
        return float(
            sum(self.points(lab, task) * (task["share"] or 0) for task in verdict["tasks"])
        )
