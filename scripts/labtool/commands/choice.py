"""Which labs a student's command is about."""

from __future__ import annotations

from collections.abc import Sequence

from ..base.course import Lab, all_labs, find_labs
from ..formats.student_copy import is_blank_starter


def is_touched(lab: Lab) -> bool:
    return lab.source().exists() and not is_blank_starter(lab.source().read_bytes())


def chosen_labs(words: Sequence[str], solution: bool = False) -> list[Lab]:
    """An optional lab takes part once it is named or worked on, or if there is no other."""
    if words or solution:
        return find_labs(words)
    return [lab for lab in all_labs() if not lab.is_optional or is_touched(lab)] or all_labs()
