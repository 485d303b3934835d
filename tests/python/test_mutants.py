"""The search for slips that the checks let through."""

import pytest
from labtool.base.course import find_lab
from labtool.commands.mutate import (
    CAUGHT,
    HARMLESS,
    INVALID,
    SURVIVES,
    fate_of,
    harmless_names,
    sample_of,
)
from labtool.formats.mutants import Mutant, mutants_of
from support import each_lab, edited, solution


@each_lab
def test_each_slip_that_is_called_harmless_can_still_be_made(course_lab):
    mutants = mutants_of(course_lab.source(solution=True).read_text())
    assert harmless_names(course_lab) <= {mutant.name for mutant in mutants}


def test_a_seed_picks_the_same_slips_from_every_task():
    first, again, other = (sample_of(find_lab("2"), seed, 2) for seed in (1, 1, 2))
    assert first == again != other
    assert [mutant.task for mutant in first] == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]


@pytest.mark.parametrize(
    ("new", "name", "fate"),
    [
        ("int count = 1;", "1: int count = 1;", HARMLESS),
        ("int count = 2;", "unlisted", SURVIVES),
        ("int count = 0; return 9;", "unlisted", CAUGHT),
        ("", "unlisted", INVALID),
    ],
)
def test_fate(cpu, new, name, fate):
    text = edited(solution(1), 1, "int count = 0;", new)
    assert fate_of(cpu, find_lab("1"), Mutant(1, 1, name, text, "")) == fate
