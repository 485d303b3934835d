"""One student's points and feedback."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ...base.course import Lab
from ...base.files import Json
from ...base.terminal import printable
from ..intake.decisions import Decisions, section_heading
from ..intake.submission import Student
from .rubric import Rubric


class Review(NamedTuple):
    lab: Lab
    reason: str
    suggestion: str  # a line for decisions.ini


class Mark(NamedTuple):
    points: float | None
    steps: list[str]  # what the tasks' points went through to become these
    review: Review | None = None


class Score(NamedTuple):
    student: Student
    points: dict[Lab, float | None]  # None: a person must decide. Absent: not handed in.
    reviews: tuple[Review, ...] = ()
    late: str = ""
    feedback: str = ""
    overridden: tuple[Lab, ...] = ()

    @property
    def total(self) -> float | None:
        if not self.points or None in self.points.values():
            return None
        return sum(points or 0 for points in self.points.values())


def points_text(points: float) -> str:
    return f"{round(points, 2):g}"


def lost_points(verdict: Json) -> bool:
    return any(task["share"] != 1 and not task["stretch"] for task in verdict["tasks"])


def reason_to_review(student: Student, verdict: Json) -> str:
    unchecked = [task for task in verdict["tasks"] if task["share"] is None]
    headline, *details = verdict["trouble"].splitlines() or [""]
    if unchecked and headline:
        return f"{headline} {next((line for line in details if 'error' in line), '')}".strip()
    if unchecked:
        return "; ".join(
            f"task {task['number']}: {task['note'] or task['failures'][0]['message']}"
            for task in unchecked
        )
    if headline and student.doubts:
        return f"{headline.rstrip(':')}, but it may need another file: {student.doubts[0]}"
    if student.unopened and lost_points(verdict):
        return f"it loses points, and a better version may be in {student.unopened[0]}"
    return ""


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


def tasks_feedback(lab: Lab, verdict: Json, rubric: Rubric) -> list[str]:
    lines = [f"  {line}" for line in verdict["trouble"].splitlines()]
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


def as_page(lines: list[str]) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)


class Marker:
    """`verdicts` and `faults` share out the student's files that were run."""

    def __init__(
        self,
        student: Student,
        verdicts: dict[Lab, Json],
        faults: dict[Lab, str],
        rubric: Rubric,
        decisions: Decisions,
    ) -> None:
        self._student, self._faults = student, faults
        self._rubric, self._decisions = rubric, decisions
        self.verdicts = {
            lab: verdict
            for lab, verdict in verdicts.items()
            if not student.files[lab].tasks_untouched
            or any(task["status"] != "todo" for task in verdict["tasks"])
        }

    def _lateness(self, lab: Lab) -> str:
        file = self._student.files.get(lab)
        if file is None and not self._student.why_unclear(lab):
            return ""
        return self._student.late or ("late" if file and file.late else "")

    def _review(self, lab: Lab) -> Review | None:
        if lab in self._faults:
            reason = f"the grading machine had a fault ({self._faults[lab]}); grade again"
            return Review(lab, reason, "")
        if reason := self._student.why_unclear(lab):
            return Review(lab, reason, "file = PATH  or  score = POINTS")
        if lab not in self.verdicts:
            return None
        # Naming the file says that no other matters.
        is_chosen = bool(self._decisions.of(self._student, lab).file)
        student = replace(self._student, doubts=[], unopened=[]) if is_chosen else self._student
        if reason := reason_to_review(student, self.verdicts[lab]):
            return Review(
                lab, reason, "score = POINTS" + "  or  file = PATH" * bool(student.doubts)
            )
        if self._rubric.for_answers(lab) and self._decisions.of(self._student, lab).answers is None:
            return Review(lab, "the written answers are not marked yet", "answers = POINTS")
        return None

    def _mark(self, lab: Lab) -> Mark | None:
        """None if the lab was not handed in."""
        decision = self._decisions.of(self._student, lab)
        if decision.score is not None:
            return Mark(decision.score, ["The instructor has set this score."])
        if review := self._review(lab):
            return Mark(None, [f"To review: {review.reason}"], review)
        if lab not in self.verdicts and decision.answers is None:
            return None
        points = self._rubric.earned(lab, self.verdicts[lab]) if lab in self.verdicts else 0
        steps = []
        if decision.answers is not None:
            points += decision.answers
            out_of = self._rubric.for_answers(lab)
            scale = f"of {points_text(out_of)}" if out_of else "extra"
            steps.append(f"Written answers: {points_text(decision.answers)} {scale}")
        if self._lateness(lab) and self._decisions.has_extension(self._student, lab):
            steps.append("Late with an extension: no penalty.")
        elif self._lateness(lab) and (percent := self._rubric.late_percent):
            steps.append(f"Late: {percent:g}% off {points_text(points)}")
            points *= 1 - percent / 100
        return Mark(round(points, 2), steps)

    def _comment(self, lab: Lab | None) -> list[str]:
        lines = self._decisions.of(self._student, lab).comment.splitlines()
        return [f"  {'Comment:' if i == 0 else '':8} {line}" for i, line in enumerate(lines)]

    def _details(self, lab: Lab) -> list[str]:
        if lab not in self.verdicts:
            return []
        late = f" ({self._lateness(lab)})" if self._lateness(lab) else ""
        tasks = tasks_feedback(lab, self.verdicts[lab], self._rubric)
        return [f"  File: {self._student.files[lab].path}{late}", *tasks]

    def _lab_feedback(self, lab: Lab, mark: Mark | None) -> list[str]:
        if mark is None:
            lines = [f"{lab.name}: not handed in", f"  No {lab.file_name} with any work in it."]
        elif mark.points is None:
            lines = [f"{lab.name}: no score until the instructor has reviewed it"]
        else:
            possible = points_text(self._rubric.possible(lab))
            lines = [f"{lab.name}: {points_text(mark.points)} of {possible}"]
        steps = [f"  {step}" for step in mark.steps] if mark else []
        return [*lines, *self._details(lab), *steps, *self._comment(lab), ""]

    def _late_summary(self, labs: list[Lab]) -> str:
        words = {
            lab: late + (", with an extension" * self._decisions.has_extension(self._student, lab))
            for lab in labs
            if (late := self._lateness(lab))
        }
        if len(set(words.values())) == 1 and len(words) == len(labs):
            return words[labs[0]]
        return "; ".join(f"{lab.name}: {late}" for lab, late in words.items())

    def cautions(self, lab: Lab) -> list[str]:
        """What may be a slip of the instructor's, or of the choice among the student's files."""
        decision, verdict = self._decisions.of(self._student, lab), self.verdicts.get(lab)
        others = self._student.passed_over.get(lab)
        lines = []
        if decision.score is not None:
            if decision.score > self._rubric.most(lab):
                lines.append(f"score = {decision.score:g} is more than the lab can earn")
            earned = self._rubric.earned(lab, verdict) if verdict else 0
            if round(earned, 2) > decision.score:
                lines.append(
                    f"score = {decision.score:g} holds, though the file earns {points_text(earned)}"
                )
        elif verdict and others and lost_points(verdict):
            graded = self._student.files[lab].path
            lines.append(f"{graded} loses points, and was taken in place of {', '.join(others)}")
        if (decision.answers or 0) > (self._rubric.for_answers(lab) or self._rubric.possible(lab)):
            lines.append(f"answers = {decision.answers:g} is more than the rubric gives")
        return [f"{section_heading(self._student.label, lab)} {line}" for line in lines]

    def score(self, counted: list[Lab]) -> Score:
        marks = {lab: self._mark(lab) for lab in counted}
        lines = [line for lab, mark in marks.items() for line in self._lab_feedback(lab, mark)]
        for lab in self.verdicts:
            if lab not in counted:
                heading = f"{lab.name}: feedback only; it does not count in this assignment"
                lines += [heading, *self._details(lab), *self._comment(lab), ""]
        return Score(
            self._student,
            {lab: mark.points for lab, mark in marks.items() if mark},
            tuple(mark.review for mark in marks.values() if mark and mark.review),
            self._late_summary(counted),
            as_page([*lines, *self._comment(None)]).rstrip() + "\n",
            tuple(
                lab for lab in counted if self._decisions.of(self._student, lab).score is not None
            ),
        )


def feedback_file(score: Score, possible: float) -> str:
    student = score.student
    total = "no total" if score.total is None else points_text(score.total)
    heading = f"{student.label}: {total}" + (
        "" if score.total is None else f" of {points_text(possible)}"
    )
    left_out = [f"  {path}: {reason}" for path, reason in student.left_out]
    ending = ["", "Files that were not graded:", *left_out] if left_out else []
    return as_page([heading, ""]) + score.feedback + as_page(ending)
