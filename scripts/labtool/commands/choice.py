"""Which labs a command is about, and how far it trusts their files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Union

from ..base.course import ROOT, Lab, all_labs, find_labs
from ..build.running import OwnProgram
from ..formats.student_copy import is_blank_starter, is_student_copy
from ..grading.judging.confined import ConfinedProgram
from ..grading.judging.sandbox import Sandbox

ProgramKind = Union[type[OwnProgram], type[ConfinedProgram]]


def is_touched(lab: Lab) -> bool:
    return lab.source().exists() and not is_blank_starter(lab.source().read_bytes())


def chosen_labs(words: Sequence[str], solution: bool = False) -> list[Lab]:
    """An optional lab takes part once it is named or worked on, or if there is no other."""
    if words or solution:
        return find_labs(words)
    return [lab for lab in all_labs() if not lab.is_optional or is_touched(lab)] or all_labs()


def program_kind(may_be_a_students: bool, no_sandbox: bool) -> ProgramKind:
    """A students' copy has nothing to hide, and its user wrote the file."""
    if no_sandbox or not may_be_a_students or is_student_copy(ROOT):
        return OwnProgram
    Sandbox(True).require_working()
    return ConfinedProgram
