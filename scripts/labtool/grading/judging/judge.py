"""Decides what share of each task a file has earned, by comparing its run with the solution's."""

from __future__ import annotations

import threading
from dataclasses import replace
from typing import NamedTuple

from ...base.course import Lab
from ...base.errors import CANNOT_RUN, LabError
from ...base.files import Json
from .faults import Attempt
from .runner import Runner
from .verdict import Failure, Status, TaskVerdict, Verdict

# A modelled run has no data, so nothing else shows work that is left out at the full size.
SUSPICIOUSLY_FAST = 0.75


class Credit(NamedTuple):
    share: float = 1.0
    note: str = ""
    status: Status = Status.PASS


def speed_share(task: Json, result: Json, solution: Json) -> float:
    """The task's timed figure against the solution's, at most 1."""
    for theirs in solution["measurements"]:
        if theirs["task"] == task["number"] and theirs["samples"] > 1:
            mine = next(
                (row["value"] for row in result["measurements"] if row["id"] == theirs["id"]), None
            )
            if mine is None or not mine > 0:
                return 0.0
            return float(
                min(
                    1,
                    theirs["value"] / mine
                    if theirs["unit"] in ("ms", "us")
                    else mine / theirs["value"],
                )
            )
    return 1.0


def race_of(task: Json, result: Json) -> Json | None:
    return next((race for race in result.get("races", []) if race["task"] == task["number"]), None)


def stretch_credit(task: Json, result: Json, solution: Json) -> Credit:
    """The share of the solution's gain over the given version. A lab may time its own way."""
    mine, theirs = race_of(task, result), race_of(task, solution)
    if theirs is None or not theirs["basis"]:
        share = speed_share(task, result, solution)
        return Credit(share, f"{share:.0%} of the solution's speed" if share < 1 else "")
    if mine is None:
        return Credit(0, "it failed while it was timed")
    if not mine["basis"]:
        return Credit(0, f"its speed could not be judged: {mine['note']}", Status.REVIEW)
    if mine["own_ms"] is None or theirs["own_ms"] is None:
        return Credit() if mine["has_gain"] else Credit(0, mine["note"])
    # The given version's time is from the solution's run, since a student can edit that code.
    given, own, best = theirs["given_ms"], mine["own_ms"], theirs["own_ms"]
    if mine["basis"] == "modelled" and own < best * SUSPICIOUSLY_FAST:
        doubt = "it is modelled as far faster than the solution; does it skip work?"
        return Credit(0, doubt, Status.REVIEW)
    if not theirs["has_gain"]:
        share = min(1.0, best / own)
        return Credit(share, "the solution has no gain here, so its speed is the mark")
    share = (
        round(min(1.0, max(0.0, (given - own) / (given - best))), 3) if mine["has_gain"] else 0.0
    )
    words = f"{share:.0%} of the solution's gain" if share else "no gain over the given version"
    return Credit(share, f"{words} ({mine['basis']})" if share < 1 else "")


def judge_task(task: Json, attempt: Attempt, solution: Json) -> TaskVerdict:
    """`task` is the solution's."""
    failed = TaskVerdict(task["number"], task["id"], task["title"], task["stretch"])
    if attempt.result is None:
        return replace(failed, status=Status.REVIEW) if attempt.undecided else failed
    mine = next((other for other in attempt.result["tasks"] if other["id"] == task["id"]), None)
    failures = tuple(
        Failure.from_json(check)
        for check in attempt.result["checks"]
        if check["task"] == task["number"] and check["status"] == "fail"
    )
    if mine is not None and mine["status"] == "todo":
        return replace(failed, status=Status.TODO, note=mine["where"])
    if failures:
        status = Status.REVIEW if failures[0].id.endswith(".unsupported") else Status.FAIL
        return replace(failed, status=status, failures=failures[:3])
    if mine is not None and mine["status"] == "skip" and task["works"] and not mine["works"]:
        return replace(failed, status=Status.REVIEW, note="this machine had no room to check it")
    # The digest covers the secret seed and every fact, so a replayed result does not match.
    if mine is None or not mine["works"] or mine["digest"] != task["digest"]:
        return replace(failed, note="its result is not the solution's for the grader's inputs")
    credit = stretch_credit(task, attempt.result, solution) if task["stretch"] else Credit()
    return replace(failed, status=credit.status, share=credit.share, note=credit.note)


class Findings:
    """What the backends have found about one file so far."""

    def __init__(self) -> None:
        self.tasks: dict[str, TaskVerdict] = {}
        self._troubles: list[str] = []
        self._measured_shares: dict[str, float] = {}  # of tasks that a GPU timed but left open

    def _combined(self, task: Json, attempt: Attempt, judged: TaskVerdict) -> TaskVerdict:
        earlier = self.tasks.get(judged.id)
        if earlier is not None and earlier.status is not Status.REVIEW:
            is_refuted = earlier.status is Status.PASS and judged.status is Status.FAIL
            if is_refuted and judged.failures:
                return replace(judged, note="found on the CPU backend")
            return earlier
        is_skipped = (
            task["status"] == "skip"
            and attempt.result is not None
            and judged.status is not Status.TODO
            and not judged.failures
        )
        if is_skipped or (earlier is not None and attempt.result is None):
            if task["works"] and judged.status is not Status.REVIEW:
                self._measured_shares[judged.id] = judged.share
            note = "this machine could not check it"
            return replace(judged, status=Status.REVIEW, share=0.0, note=note)
        if earlier is not None and judged.status is Status.PASS:
            share = self._measured_shares.get(judged.id, judged.share)
            return replace(judged, share=share, note="checked on the CPU backend")
        return judged

    def add(self, attempt: Attempt, solution: Json) -> None:
        if attempt.trouble and (not self.tasks or self.verdict.to_review):
            self._troubles.append(attempt.trouble)
        for task in solution["tasks"]:
            judged = judge_task(task, attempt, solution)
            self.tasks[judged.id] = self._combined(task, attempt, judged)

    @property
    def verdict(self) -> Verdict:
        return Verdict(tuple(self.tasks.values()), "\n".join(dict.fromkeys(self._troubles)))


class Judge:
    """A file meets each of `runners` in turn.

    A later one decides the tasks that the first had to skip, and fails those that it finds wrong.
    """

    def __init__(self, runners: list[Runner]) -> None:
        self._runners = runners
        self._solutions: dict[tuple[Lab, Runner], Json] = {}
        self._locks: dict[Lab, threading.Lock] = {}

    def _solution(self, lab: Lab, runner: Runner) -> Json:
        with self._locks.setdefault(lab, threading.Lock()):
            if (lab, runner) not in self._solutions:
                attempt = runner.solution(lab)
                failed = [
                    check["id"]
                    for check in (attempt.result or {}).get("checks", [])
                    if check["status"] == "fail"
                ]
                if attempt.result is None or failed:
                    raise LabError(
                        f"nobody can be graded on {runner.build.description}: the solution "
                        f"of {lab.name} fails there: {attempt.trouble or failed[0]}",
                        CANNOT_RUN,
                    )
                self._solutions[lab, runner] = attempt.result
            return self._solutions[lab, runner]

    def verdict(self, lab: Lab, text: bytes) -> Verdict:
        findings = Findings()
        for runner in self._runners:
            solution = self._solution(lab, runner)
            attempt = runner.attempt(lab, text)
            if attempt.overreaches:
                findings = Findings()  # what an earlier backend passed proves nothing
            findings.add(attempt, solution)
            statuses = {task.status for task in findings.tasks.values()}
            if attempt.overreaches or statuses <= {Status.FAIL, Status.TODO}:
                break
        return findings.verdict
