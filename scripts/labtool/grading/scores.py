"""One student's points and feedback."""

from __future__ import annotations

from typing import NamedTuple

from ..course import Lab
from ..files import Json
from .intake import Student
from .rubric import Rubric


class Score(NamedTuple):
    student: Student
    points: dict[Lab, float | None]  # None: a person must decide

    @property
    def total(self) -> float:
        return sum(points or 0 for points in self.points.values())

    @property
    def needs_review(self) -> bool:
        return None in self.points.values()


def points_text(points: float) -> str:
    return f"{round(points, 2):g}"


def lab_points(lab: Lab, verdict: Json | None, rubric: Rubric) -> float | None:
    if verdict is None:
        return 0.0
    if any(task["share"] is None for task in verdict["tasks"]):
        return None
    return round(rubric.earned(lab, verdict), 2)


def task_feedback(task: Json) -> list[str]:
    lines = [task["note"]] if task["note"] else []
    for check in task["failures"]:
        lines.append(f"{check['id']} failed" + (f" at {check['where']}" if check["where"] else ""))
        lines += [
            f"  expected: {check['expected']}",
            f"  happened: {check['message']}",
            f"  next:     {check['next_step']}",
        ]
    return lines


def lab_feedback(lab: Lab, student: Student, verdict: Json | None, rubric: Rubric) -> list[str]:
    possible = points_text(rubric.possible(lab))
    if verdict is None:
        return [f"{lab.name}: 0 of {possible}", f"  No {lab.file_name} was handed in."]
    file = student.files[lab]
    pending = (
        ", so far: the instructor will review the rest"
        if lab_points(lab, verdict, rubric) is None
        else ""
    )
    lines = [
        f"{lab.name}: {points_text(rubric.earned(lab, verdict))} of {possible}{pending}",
        f"  File: {file.path}{' (late)' if file.late else ''}",
    ]
    lines += [f"  {line}" for line in verdict["trouble"].splitlines()]
    for task in verdict["tasks"]:
        worth = rubric.points(lab, task)
        earned = "?" if task["share"] is None else points_text(worth * task["share"])
        kind = " (stretch, extra credit)" if task["stretch"] else ""
        lines.append(
            f"  {task['status']:<6} {earned:>4}/{points_text(worth):<4} task "
            f"{task['number']}{kind}: {task['title']}"
        )
        lines += [f"{'':19}{line}" for line in task_feedback(task)]
    return lines


def feedback_text(score: Score, verdicts: dict[Lab, Json], rubric: Rubric) -> str:
    possible = sum(map(rubric.possible, score.points))
    lines = [f"{score.student.label}: {points_text(score.total)} of {points_text(possible)}"]
    for lab in score.points:
        lines += ["", *lab_feedback(lab, score.student, verdicts.get(lab), rubric)]
    if score.student.left_out:
        lines += [
            "",
            "Files that were not graded:",
            *(f"  {path}: {reason}" for path, reason in score.student.left_out),
        ]
    # A name or a message must not steer the terminal that shows it.
    return "".join(
        "".join(letter if letter >= " " else " " for letter in line) + "\n" for line in lines
    )
