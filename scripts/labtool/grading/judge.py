"""Decides what share of each task a file has earned, by comparing its run with the solution's."""

from __future__ import annotations

import threading

from ..base.course import Lab
from ..base.errors import CANNOT_RUN, LabError
from ..base.files import Json
from .faults import Attempt
from .runner import Runner

REVIEW = {"share": None, "status": "review"}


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
    share = speed_share(task, attempt.result, solution) if task["stretch"] else 1.0
    return verdict | {
        "share": share,
        "status": "pass",
        "note": f"{share:.0%} of the solution's speed" if share < 1 else "",
    }


class Judge:
    """`runners` are tried in order: a task that one backend must skip goes to the next."""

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
            troubles += [attempt.trouble] if attempt.trouble else []
            is_fallback = bool(tasks)
            for task in solution["tasks"]:
                earlier = tasks.get(task["id"])
                if earlier is not None and earlier["status"] != "review":
                    continue
                judged = judge_task(task, attempt, solution)
                skipped = (
                    task["status"] == "skip"
                    and attempt.result is not None
                    and judged["status"] != "todo"
                    and not judged["failures"]
                )
                if skipped or (is_fallback and attempt.result is None):
                    measured = judged["share"] if task["works"] else None
                    judged |= REVIEW | {
                        "measured_share": 1.0 if measured is None else measured,
                        "note": "this machine could not check it",
                    }
                elif earlier is not None and judged["status"] == "pass":
                    judged |= {
                        "share": earlier.get("measured_share", 1.0),
                        "note": "checked on the CPU backend",
                    }
                tasks[task["id"]] = judged
            if all(task["status"] != "review" for task in tasks.values()):
                break
        return {"tasks": list(tasks.values()), "trouble": "\n".join(dict.fromkeys(troubles))}
