"""Which labs a download is an assignment for."""

from __future__ import annotations

from typing import NamedTuple

from ...base.course import Lab, all_labs
from ...base.errors import LabError
from .download import Intake
from .submission import STARTER, Student


class Assignment(NamedTuple):
    counted: list[Lab]
    feedback_only: list[Lab]
    reasons: list[str]
    is_guess: bool = True


def labs_worked_on(student: Student) -> set[Lab]:
    touched = {lab for lab, file in student.files.items() if not file.tasks_untouched}
    return touched | set(student.unclear)


def handed_anything_in(student: Student) -> bool:
    has_other_files = any(why != STARTER for _, why in student.left_out)
    return bool(labs_worked_on(student) or student.answer_files) or has_other_files


def nothing_to_grade(intake: Intake) -> LabError:
    seen = intake.unowned + [item for student in intake.students for item in student.left_out]
    seen += [
        (student.label, "no lab in this copy of the course has any work in it")
        for student in intake.students
        if student.course_files
    ]
    reasons = "".join(f"\n  {path}: {reason}" for path, reason in seen[:10])
    return LabError(
        f"there is no student's lab file, such as alice/{all_labs()[0].file_name}{reasons}"
    )


def choose_labs(intake: Intake, asked_for: list[Lab]) -> Assignment:
    present = [
        lab
        for lab in all_labs()
        if any(lab in student.files or lab in student.unclear for student in intake.students)
    ]
    if not present and not (asked_for and intake.students):
        raise nothing_to_grade(intake)
    active = sum(map(handed_anything_in, intake.students))
    takers = {
        lab: sum(lab in labs_worked_on(student) for student in intake.students)
        for lab in asked_for or present
    }
    tallies = {lab: f"{number} of {active} handed it in" for lab, number in takers.items()}
    if asked_for:
        reasons = [f"{lab.name} counts: --labs names it, and {tallies[lab]}." for lab in asked_for]
        return Assignment(asked_for, [], reasons, is_guess=False)
    present = [lab for lab in present if takers[lab]] or present  # not for an older starter alone
    popular = [lab for lab in present if 2 * takers[lab] > active]
    # Those who left an optional lab alone must not lose by it.
    counted = [lab for lab in popular if not lab.is_optional] or popular
    required = [lab for lab in present if not lab.is_optional]
    if not counted and len(required or present) == 1:
        only = (required or present)[0]
        what = "required lab" if len(present) > 1 else "lab"
        reason = f"{only.name} counts: it is the only {what} here, and {tallies[only]}."
        return Assignment([only], [lab for lab in present if lab != only], [reason])
    if not counted:
        raise LabError(
            "no lab was handed in by more than half, so say which count with --labs:"
            + "".join(
                f"\n  {lab.name}: {tally}" for lab, tally in tallies.items() if lab in present
            )
        )
    others = [lab for lab in present if lab not in counted]
    reasons = [f"{lab.name} counts: {tallies[lab]}, which is more than half." for lab in counted]
    reasons += [
        f"{lab.name} gets feedback only: {'it is optional, and ' if lab.is_optional else ''}"
        f"{tallies[lab]}. To count it, use --labs."
        for lab in others
    ]
    return Assignment(counted, others, reasons)
