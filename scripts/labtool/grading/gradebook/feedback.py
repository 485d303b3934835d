"""A verdict in words, for the student and for the instructor."""

from __future__ import annotations

from ...base.course import Lab
from ...base.terminal import printable
from ..intake.submission import Student
from ..judging.verdict import Status, TaskVerdict, Verdict
from .rubric import Rubric


def points_text(points: float) -> str:
    return f"{round(points, 2):g}"


def reason_to_review(student: Student, verdict: Verdict) -> str:
    headline, *details = verdict.trouble.splitlines() or [""]
    if verdict.to_review and headline:
        return f"{headline} {next((line for line in details if 'error' in line), '')}".strip()
    if verdict.to_review:
        return "; ".join(
            f"task {task.number}: {task.note or task.failures[0].message}"
            for task in verdict.to_review
        )
    if headline and student.doubts:
        return f"{headline.rstrip(':')}, but it may need another file: {student.doubts[0]}"
    if student.unopened and verdict.loses_points:
        return f"it loses points, and a better version may be in {student.unopened[0]}"
    return ""


def task_feedback(task: TaskVerdict) -> list[str]:
    lines = [task.note] if task.note else []
    for check in task.failures:
        lines += [
            f"{check.id} failed" + (f" at {check.where}" if check.where else ""),
            f"  expected: {check.expected}",
            f"  happened: {check.message}",
            f"  next:     {check.next_step}",
        ]
    return lines


def tasks_feedback(lab: Lab, verdict: Verdict, rubric: Rubric) -> list[str]:
    lines = [f"  {line}" for line in verdict.trouble.splitlines()]
    for task in verdict.tasks:
        worth = rubric.points(lab, task)
        earned = "?" if task.status is Status.REVIEW else points_text(worth * task.share)
        kind = " (stretch, extra credit)" if task.stretch else ""
        lines.append(
            f"  {task.status.value:<6} {earned:>4}/{points_text(worth):<4} task "
            f"{task.number}{kind}: {task.title}"
        )
        lines += [f"{'':19}{line}" for line in task_feedback(task)]
    return lines


def labelled_lines(label: str, text: str) -> list[str]:
    lines = text.splitlines()
    return [f"  {'' if i else label:{len(label)}} {line}" for i, line in enumerate(lines)]


def as_page(lines: list[str]) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)
