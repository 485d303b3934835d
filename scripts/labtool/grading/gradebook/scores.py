"""One student's points and feedback."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ...base.course import Lab
from ...base.terminal import count
from ..intake.decisions import Decisions, section_heading
from ..intake.submission import Student
from ..judging.verdict import Verdict
from .answer_sheet import FILE_NAME as SHEET
from .feedback import as_page, labelled_lines, points_text, reason_to_review, tasks_feedback
from .lateness import seconds_in
from .marks import Entry
from .rubric import Rubric


class Question(NamedTuple):
    heading: str  # the section of decisions.ini that would settle it
    reason: str
    suggestion: str


class Mark(NamedTuple):
    points: float | None
    steps: list[str]  # what the tasks' points went through to become these
    question: Question | None = None


class Score(NamedTuple):
    student: Student
    points: dict[Lab, float | None]  # None: a person must decide. Absent: not handed in.
    questions: tuple[Question, ...] = ()
    late: str = ""
    feedback: str = ""
    overridden: tuple[Lab, ...] = ()
    lacks_a_guess: bool = False  # a lab that the grader only guessed should count
    best_share: float = 0  # of any one lab that the assignment may be for

    @property
    def total(self) -> float | None:
        if not self.points or self.lacks_a_guess or None in self.points.values():
            return None
        return sum(points or 0 for points in self.points.values())


def which_labs_line(labs: list[Lab]) -> str:
    return f"--labs {' '.join(lab.word for lab in labs)}  or  --labs {labs[-1].word}"


class Marker:
    """`verdicts` and `faults` share out the student's files that were run."""

    def __init__(
        self,
        student: Student,
        verdicts: dict[Lab, Verdict],
        faults: dict[Lab, str],
        answers: dict[Lab, list[Entry]],
        rubric: Rubric,
        decisions: Decisions,
    ) -> None:
        self._student, self._faults, self._answers = student, faults, answers
        self._rubric, self._decisions = rubric, decisions
        self.verdicts = {
            lab: verdict
            for lab, verdict in verdicts.items()
            if not (student.files[lab].tasks_untouched and verdict.is_untouched)
        }

    def _has_answered(self, lab: Lab) -> bool:
        return any(entry.answer for entry in self._answers.get(lab, []))

    def _lateness(self, lab: Lab) -> str:
        student, file = self._student, self._student.files.get(lab)
        if file is None and not student.why_unclear(lab) and not self._has_answered(lab):
            return ""
        if (days := self._decisions.days_late(student, lab)) is not None:
            return f"{count(days, 'day')} late" if days else ""
        answered_late = self._has_answered(lab) and any(each.late for each in student.answer_files)
        is_late = answered_late or (file is not None and file.late)
        return student.late or ("late" if is_late else "")

    def _days_to_pay_for(self, lab: Lab) -> int | None:
        """None if the rubric needs a delay that nobody has given."""
        if not self._lateness(lab) or self._decisions.has_extension(self._student, lab):
            return 0
        decided = self._decisions.days_late(self._student, lab)
        return decided or self._rubric.late.days(seconds_in(self._lateness(lab)))

    def _answer_points(self, lab: Lab) -> float | None:
        """None while they are unmarked. A question that was left out needs no mark."""
        if (decided := self._decisions.of(self._student, lab).answers) is not None:
            return decided
        entries = self._answers.get(lab, [])
        values = [entry.value for entry in entries if entry.value is not None]
        is_open = any(entry.answer and entry.value is None for entry in entries)
        return None if not values or (is_open and self._rubric.for_answers(lab)) else sum(values)

    def _doubt_about_code(self, lab: Lab) -> tuple[str, str] | None:
        if lab in self._faults:
            return f"the grading machine had a fault ({self._faults[lab]}); grade again", ""
        if reason := self._student.why_unclear(lab):
            return reason, "file = PATH  or  score = POINTS"
        if lab not in self.verdicts:
            return None
        # Naming the file says that no other matters.
        is_chosen = bool(self._decisions.of(self._student, lab).file)
        student = replace(self._student, doubts=[], unopened=[]) if is_chosen else self._student
        if reason := reason_to_review(student, self.verdicts[lab]):
            return reason, "score = POINTS" + "  or  file = PATH" * bool(student.doubts)
        return None

    def _doubt(self, lab: Lab) -> tuple[str, str] | None:
        """Why the lab has no score yet, and a line for decisions.ini."""
        if doubt := self._doubt_about_code(lab):
            return doubt
        if lab not in self.verdicts and not self._has_answered(lab):
            return None
        if self._rubric.for_answers(lab) and self._answer_points(lab) is None:
            reason = "the written answers are not marked yet"
            reason += "" if self._has_answered(lab) else ", and none were found"
            return reason, f"answers = POINTS  or  points in {SHEET}"
        if self._days_to_pay_for(lab) is None:
            return "it is late, and the rubric needs its days_late", "days_late = DAYS"
        return None

    def _mark(self, lab: Lab) -> Mark | None:
        """None if the lab was not handed in."""
        decision = self._decisions.of(self._student, lab)
        if decision.score is not None:
            return Mark(decision.score, ["The instructor has set this score."])
        if doubt := self._doubt(lab):
            question = Question(section_heading(self._student.label, lab), *doubt)
            return Mark(None, [f"To review: {question.reason}"], question)
        answers = self._answer_points(lab)
        if lab not in self.verdicts and answers is None:
            return None
        points = self._rubric.earned(lab, self.verdicts[lab]) if lab in self.verdicts else 0
        steps = []
        if answers is not None:
            points += answers
            out_of = self._rubric.for_answers(lab)
            scale = f"of {points_text(out_of)}" if out_of else "extra"
            steps.append(f"Written answers: {points_text(answers)} {scale}")
        days, policy = self._days_to_pay_for(lab) or 0, self._rubric.late
        if self._lateness(lab) and self._decisions.has_extension(self._student, lab):
            steps.append("Late with an extension: no penalty.")
        elif percent := policy.percent(days):
            span = f", for {count(days, 'day')}" if policy.percent_per_day else ""
            steps.append(f"Late: {percent:g}% off {points_text(points)}{span}")
            points *= 1 - percent / 100
        elif self._lateness(lab) and policy.has_penalty:
            steps.append("Late within the grace period: no penalty.")
        return Mark(round(points, 2), steps)

    def _comment(self, lab: Lab | None) -> list[str]:
        return labelled_lines("Comment:", self._decisions.of(self._student, lab).comment)

    def _on_answers(self, lab: Lab) -> list[str]:
        decision = self._decisions.of(self._student, lab)
        shows_points = decision.answers is None and decision.score is None
        lines = []
        for entry in self._answers.get(lab, []):
            has_points = shows_points and entry.value is not None
            points = f"points: {points_text(entry.value or 0)}" if has_points else ""
            words = "\n".join(filter(None, [points, entry.comment]))
            lines += labelled_lines(f"Question {entry.question},", words)
        return lines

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
        return [
            *lines,
            *self._details(lab),
            *self._on_answers(lab),
            *steps,
            *self._comment(lab),
            "",
        ]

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
        elif verdict and others and verdict.loses_points:
            graded = self._student.files[lab].path
            lines.append(f"{graded} loses points, and was taken in place of {', '.join(others)}")
        answers = self._answer_points(lab) or 0
        if answers > (self._rubric.for_answers(lab) or self._rubric.possible(lab)):
            lines.append(f"{answers:g} points for written answers are more than the rubric gives")
        if decision.answers is not None and any(e.points for e in self._answers.get(lab, [])):
            lines.append(f"answers = {decision.answers:g} holds in place of the points in {SHEET}")
        return [f"{section_heading(self._student.label, lab)} {line}" for line in lines]

    def _changed_answers(self, labs: list[Lab]) -> list[Question]:
        return [
            Question(
                section_heading(self._student.label, lab),
                f"the answer to question {entry.question} changed after it was marked; its points "
                f"hold until you change them in {SHEET}",
                "new points  or  deleting the tag",
            )
            for lab in labs
            for entry in self._answers.get(lab, [])
            if entry.has_changed
        ]

    def _best_share(self, counted: list[Lab]) -> float:
        """A later lab may be the assignment, even if few have handed it in."""
        later = [lab for lab in self.verdicts if lab > counted[-1] and not lab.is_optional]
        marks = {lab: self._mark(lab) for lab in counted + later if self._rubric.possible(lab)}
        shares = (
            mark.points / self._rubric.possible(lab)
            for lab, mark in marks.items()
            if mark and mark.points
        )
        return min(1, max(shares, default=0))

    def score(self, counted: list[Lab], is_guess: bool) -> Score:
        marks = {lab: self._mark(lab) for lab in counted}
        lines = [line for lab, mark in marks.items() for line in self._lab_feedback(lab, mark)]
        for lab in self.verdicts:
            if lab not in counted:
                heading = f"{lab.name}: feedback only; it does not count in this assignment"
                lines += [heading, *self._details(lab), *self._comment(lab), ""]
        questions = [mark.question for mark in marks.values() if mark and mark.question]
        lacking = [lab.name for lab, mark in marks.items() if mark is None]
        lacks_a_guess = is_guess and 0 < len(lacking) < len(counted)
        if lacks_a_guess:
            reason = f"no total: does {' or '.join(lacking)} count? If so, say so with --labs"
            heading = section_heading(self._student.label, None)
            questions.append(Question(heading, reason, which_labs_line(counted)))
        return Score(
            self._student,
            {lab: mark.points for lab, mark in marks.items() if mark},
            (*questions, *self._changed_answers(counted)),
            self._late_summary(counted),
            as_page([*lines, *self._comment(None)]).rstrip() + "\n",
            tuple(
                lab for lab in counted if self._decisions.of(self._student, lab).score is not None
            ),
            lacks_a_guess,
            self._best_share(counted) if is_guess else 0,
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
