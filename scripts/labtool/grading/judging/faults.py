"""Tells a failure of the student's code from a fault of the machine that grades it."""

from __future__ import annotations

import errno
import os
import re
import signal
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple

from ...base.errors import CANNOT_RUN
from ...base.files import MIB, Json
from .sandbox import Ended

TRIES = 3
ROOM_TO_BUILD = 16 * MIB
SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EAGAIN, errno.EIO, errno.ESTALE)
# Lines that begin with a space quote the student's source, and so does an #error.
TOOL_IN_TROUBLE = re.compile(
    r"^(?! |.*#error)(?:(?:bwrap|prlimit): .*|.*(?:Killed signal|memory exhausted|out of memory|"
    + "|".join(re.escape(os.strerror(code)) for code in SHORTAGES)
    + ").*)",
    re.MULTILINE,
)
# The second of each pair is how bubblewrap passes a signal on.
KILLED = {code for sent in (signal.SIGKILL, signal.SIGTERM) for code in (-sent, 128 + sent)}


class MachineFault(Exception):
    """Says nothing about the student's code, so it is never a verdict."""


class Attempt(NamedTuple):
    result: Json | None = None
    trouble: str = ""  # why there is no result
    undecided: bool = False  # the trouble need not be the student's mistake
    overreaches: bool = False  # so no run of it proves anything


class Trial(NamedTuple):
    attempt: Attempt
    symptom: str = ""  # a failure that counts only if it happens twice


def require_room() -> None:
    """A compiler on a full disk may write half a file, and then find errors in it."""
    try:
        with tempfile.TemporaryFile() as probe:
            os.posix_fallocate(probe.fileno(), 0, ROOM_TO_BUILD)
    except OSError as error:
        folder = tempfile.gettempdir()
        raise MachineFault(f"{folder}: {error.strerror}; set TMPDIR to another") from None


def require_undisturbed(ended: Ended, has_result: bool = False) -> None:
    """For a command that failed: raises if the machine may be the cause."""
    if ended.was_paused:
        raise MachineFault("the machine was paused while it ran")
    require_room()
    if ended.broken_limit or has_result:
        return
    if found := TOOL_IN_TROUBLE.search(ended.stderr[-4000:]):
        raise MachineFault(found[0][:300])
    if ended.exit_code in KILLED:
        raise MachineFault("something other than the grader killed it")
    if ended.exit_code == CANNOT_RUN:
        raise MachineFault(f"it could not start: {ended.stderr.strip()[:300]}")


def confirmed(trial: Callable[[], Trial]) -> Attempt:
    symptoms = set()
    for _ in range(TRIES):
        attempt, symptom = trial()
        if not symptom or symptom in symptoms:
            return attempt
        symptoms.add(symptom)
    return Attempt(trouble=f"it failed in {TRIES} different ways in {TRIES} runs", undecided=True)


def wait_before_try(number: int) -> None:
    time.sleep(2 * number)
