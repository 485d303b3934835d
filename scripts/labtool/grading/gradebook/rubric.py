"""Points for each task, and the price of lateness. Changing them runs no file again."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ...base.course import Lab, all_labs
from ...base.errors import LabError
from ...base.files import encode_text, read_text, write_atomically
from ...formats.ini import points_in, read_sections
from ..judging.verdict import TaskVerdict, Verdict
from .lateness import LatePolicy

RUBRIC_FORMAT = 3
LAB_POINTS = 100
STRETCH_POINTS = 10
ANSWERS = "written answers"  # no task's id has a space
LATE = "late"
INTRODUCTION = f"""\
# Points for each task (rubric format {RUBRIC_FORMAT}). Edit and grade again: nothing is rerun.
# Stretch tasks are extra credit, on top of the lab's total.
# To make the handout's questions count, add "{ANSWERS} = 20" to a lab.

[{LATE}]
penalty_percent = 0  # once, of the points that a late lab has earned
percent_per_day = 0  # more, for each day that has begun
grace_minutes = 0  # these are free, and the first day begins after them
"""


def default_points(tasks: Sequence[TaskVerdict]) -> dict[str, float]:
    required = sum(not task.stretch for task in tasks)
    return {task.id: STRETCH_POINTS if task.stretch else LAB_POINTS / required for task in tasks}


def read_rubric(path: Path) -> dict[str, dict[str, float]]:
    rubric: dict[str, dict[str, float]] = {}
    for name, lines in read_sections(path, read_text(path), "rubric", RUBRIC_FORMAT, True).items():
        if name != LATE and Lab(name) not in all_labs():
            raise LabError(f"{path}: [{name}] is not a lab's folder name, or [{LATE}]")
        rubric[name] = {
            key: points_in(text.rstrip("% ") if name == LATE else text, f"{path}: [{name}] {key}")
            for key, text in lines.items()
        }
    if not any(rubric.values()):
        raise LabError(f"the rubric {path} is empty. Fill it in, or do without it for the default")
    late = rubric.get(LATE, {})
    for key, value in late.items():
        if key not in LatePolicy._fields:
            raise LabError(f"{path}: [{LATE}] takes {', '.join(LatePolicy._fields)}, not {key}")
        if "percent" in key and value > 100:
            raise LabError(f"{path}: [{LATE}] takes {key} = a number from 0 to 100")
    return rubric


class Rubric:
    def __init__(self, path: Path, tasks: dict[Lab, Sequence[TaskVerdict]]) -> None:
        """A lab or task that the file does not name has its default points."""
        self._path = path
        self._written = read_rubric(path) if path.exists() else {}
        self._tasks = tasks
        self._points = {lab: default_points(listed) for lab, listed in tasks.items()}
        for lab, points in self._points.items():
            for task, value in self._written.get(lab.name, {}).items():
                if task not in points and task != ANSWERS:
                    raise LabError(
                        f"{path}: [{lab.name}] has no task '{task}'; its tasks are "
                        f"{', '.join(points)}, and '{ANSWERS}'"
                    )
                points[task] = value
        self.late = LatePolicy(**self._written.get(LATE, {}))

    def add_missing_labs(self) -> None:
        missing = [lab for lab in self._tasks if lab.name not in self._written]
        text = read_text(self._path) if self._path.exists() else INTRODUCTION
        for lab in missing:
            self._written[lab.name] = self._points[lab]
            text += f"\n[{lab.name}]\n"
            for task in self._tasks[lab]:
                kind = " (stretch)" if task.stretch else ""
                text += (
                    f"{task.id} = {self.points(lab, task):.10g}  # task "
                    f"{task.number}{kind}: {task.title}\n"
                )
        if missing:
            write_atomically(self._path, encode_text(text))

    def defaults_in_use(self, labs: list[Lab]) -> list[str]:
        unnamed = {
            lab: [
                task
                for task in self._points.get(lab, {})
                if task not in self._written.get(lab.name, {})
            ]
            for lab in labs
        }
        return [
            f"{self._path} gives no points for {', '.join(tasks)} in {lab.name}, so the default "
            "holds there."
            for lab, tasks in unnamed.items()
            if tasks
        ]

    def points(self, lab: Lab, task: TaskVerdict) -> float:
        return self._points[lab][task.id]

    def for_answers(self, lab: Lab) -> float:
        return self._written.get(lab.name, {}).get(ANSWERS, 0)

    def possible(self, lab: Lab) -> float:
        if lab not in self._tasks:
            return LAB_POINTS + self.for_answers(lab)
        required = (task for task in self._tasks[lab] if not task.stretch)
        return sum(self.points(lab, task) for task in required) + self.for_answers(lab)

    def most(self, lab: Lab) -> float:
        """With all extra credit."""
        extra = (task for task in self._tasks.get(lab, []) if task.stretch)
        return round(self.possible(lab) + sum(self.points(lab, task) for task in extra), 2)

    def earned(self, lab: Lab, verdict: Verdict) -> float:
        return float(sum(self.points(lab, task) * task.share for task in verdict.tasks))
