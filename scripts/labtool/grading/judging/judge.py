"""Decides what share of each task a file has earned, by comparing its run with the solution's."""

from __future__ import annotations

import threading

from ...base.course import Lab
from ...base.errors import CANNOT_RUN, LabError
from ...base.files import Json
from .faults import Attempt
from .runner import Runner

REVIEW = {"share": None, "status": "review"}

# A modelled run has no data, so nothing else shows work that is left out at the full size.
SUSPICIOUSLY_FAST = 0.75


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


def stretch_credit(task: Json, result: Json, solution: Json) -> Json:
    """The share of the solution's gain over the given version. A lab may time its own way."""
    mine, theirs = race_of(task, result), race_of(task, solution)
    if theirs is None or not theirs["basis"]:
        share = speed_share(task, result, solution)
        return {"share": share, "note": f"{share:.0%} of the solution's speed" if share < 1 else ""}
    if mine is None:
        return {"share": 0.0, "note": "it failed while it was timed"}
    if not mine["basis"]:
        return REVIEW | {"note": f"its speed could not be judged: {mine['note']}"}
    if mine["own_ms"] is None or theirs["own_ms"] is None:
        return {"share": float(mine["has_gain"]), "note": "" if mine["has_gain"] else mine["note"]}
    # The given version's time is from the solution's run, since a student can edit that code.
    given, own, best = theirs["given_ms"], mine["own_ms"], theirs["own_ms"]
    if mine["basis"] == "modelled" and own < best * SUSPICIOUSLY_FAST:
        return REVIEW | {
            "note": "it is modelled as far faster than the solution; does it skip work?"
        }
    if not theirs["has_gain"]:
        share = min(1.0, best / own)
        return {"share": share, "note": "the solution has no gain here, so its speed is the mark"}
    share = (
        round(min(1.0, max(0.0, (given - own) / (given - best))), 3) if mine["has_gain"] else 0.0
    )
    words = f"{share:.0%} of the solution's gain" if share else "no gain over the given version"
    return {"share": share, "note": f"{words} ({mine['basis']})" if share < 1 else ""}


def judge_task(task: Json, attempt: Attempt, solution: Json) -> Json:
    """`task` is the solution's. A share of None means that a person must decide."""
    verdict = {key: task[key] for key in ("number", "id", "title", "stretch")} | {
        "share": 0.0,
        "status": "fail",
        "note": "",
        "failures": [],
    }
    if attempt.result is None:
        return verdict | (REVIEW if attempt.undecided else {})
    mine = next((other for other in attempt.result["tasks"] if other["id"] == task["id"]), None)
    failures = [
        check
        for check in attempt.result["checks"]
        if check["task"] == task["number"] and check["status"] == "fail"
    ]
    if mine is not None and mine["status"] == "todo":
        return verdict | {"status": "todo", "note": mine["where"]}
    if failures:
        unsupported = failures[0]["id"].endswith(".unsupported")
        return verdict | {"failures": failures[:3]} | (REVIEW if unsupported else {})
    if mine is not None and mine["status"] == "skip" and task["works"] and not mine["works"]:
        return verdict | REVIEW | {"note": "this machine had no room to check it"}
    # The digest covers the secret seed and every fact, so a replayed result does not match.
    if mine is None or not mine["works"] or mine["digest"] != task["digest"]:
        return verdict | {"note": "its result is not the solution's for the grader's inputs"}
    credit = stretch_credit(task, attempt.result, solution) if task["stretch"] else {}
    return verdict | {"share": 1.0, "status": "pass"} | credit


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
                runner.build.prepare([lab])
                attempt = runner.attempt(lab, lab.source(solution=True).read_bytes())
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

    def verdict(self, lab: Lab, text: bytes) -> Json:
        tasks: dict[str, Json] = {}
        troubles = []
        for runner in self._runners:
            solution = self._solution(lab, runner)
            attempt = runner.attempt(lab, text)
            is_fallback = bool(tasks)
            is_needed = not tasks or any(task["status"] == "review" for task in tasks.values())
            troubles += [attempt.trouble] if attempt.trouble and is_needed else []
            for task in solution["tasks"]:
                earlier = tasks.get(task["id"])
                judged = judge_task(task, attempt, solution)
                if earlier is not None and earlier["status"] != "review":
                    if (
                        earlier["status"] == "pass"
                        and judged["status"] == "fail"
                        and judged["failures"]
                    ):
                        tasks[task["id"]] = judged | {"note": "found on the CPU backend"}
                    continue
                skipped = (
                    task["status"] == "skip"
                    and attempt.result is not None
                    and judged["status"] != "todo"
                    and not judged["failures"]
                )
                if skipped or (is_fallback and attempt.result is None):
                    judged |= REVIEW | {
                        "measured_share": judged["share"] if task["works"] else None,
                        "note": "this machine could not check it",
                    }
                elif earlier is not None and judged["status"] == "pass":
                    measured = earlier.get("measured_share")
                    judged |= {
                        "share": judged["share"] if measured is None else measured,
                        "note": "checked on the CPU backend",
                    }
                tasks[task["id"]] = judged
            if all(task["status"] in ("fail", "todo") for task in tasks.values()):
                break
        return {"tasks": list(tasks.values()), "trouble": "\n".join(dict.fromkeys(troubles))}
