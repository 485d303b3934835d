"""Tries one lab file on one backend, and says whose fault it is if there is no result."""

from __future__ import annotations

import re
from pathlib import Path

from ...base.course import Lab
from ...base.errors import UNSUPPORTED
from ...base.files import Json, decode_text, scratch_folder
from ...build.advice import with_advice
from ...formats.source_text import tokens
from .faults import Attempt, MachineFault, Trial, confirmed, require_undisturbed
from .launcher import OBJECT, PROGRAM, Files, Launcher, Run, lay_out
from .overreach import Reach
from .sandbox import Access, Ended

COMPILE_ERROR = re.compile(
    r"[:(]\d+\)?: .*error|undefined reference|multiple definition|^error: "
    r"|^At end of source: error|^ptxas.* error +:|^ptxas fatal +: Unresolved",
    re.MULTILINE,
)
# A header named by an absolute path is the student's mistake on every other machine.
MISSING_PART = re.compile(
    r"""error: '?(?!/)[^:'\n]+(: No such file|' file not found)|reference to [`']cu"""
)


def failed_build(ended: Ended) -> Attempt:
    if ended.broken_limit:
        trouble = f"compiling was stopped at the limit of {ended.broken_limit}"
        return Attempt(trouble=trouble, undecided=True)
    output = ended.stdout + ended.stderr
    errors = re.sub(r"^.*: warning: .*\n(?: .*\n)*", "", output, flags=re.MULTILINE).strip()
    if not COMPILE_ERROR.search(errors):
        raise MachineFault(f"the compiler failed and named no mistake: {errors[:300]}")
    if ended.exit_code == UNSUPPORTED or MISSING_PART.search(errors):
        return Attempt(None, f"it needs something that the grader lacks:\n{errors[:2000]}", True)
    return Attempt(trouble=f"it does not compile:\n{with_advice(errors[:2000], is_lab=True)}")


def failed_run(ended: Ended) -> Trial:
    if ended.broken_limit:
        headline, details = f"it was stopped at the limit of {ended.broken_limit}", ""
    else:
        headline = f"it ended with code {ended.exit_code} and no result"
        details = ended.stderr[:1000]
    # The driver never ends well without a result, so the file's own code ended the program.
    undecided = ended.exit_code in (UNSUPPORTED, 0) and not ended.broken_limit
    return Trial(Attempt(None, f"{headline}\n{details}".strip(), undecided), headline)


def judge_run(run: Run) -> Trial:
    ended, result = run
    failures = [check for check in (result or {}).get("checks", []) if check["status"] == "fail"]
    if result is None or failures:
        require_undisturbed(ended, result is not None)
    if result is None:
        return failed_run(ended)
    for check in failures:
        if check["id"].endswith(".killed"):
            if not ended.broken_limit:
                raise MachineFault("something other than the grader killed one of its tasks")
            check["message"] = f"it was stopped at the limit of {ended.broken_limit}"
            check["next_step"] = "look for an allocation or a new thread in a loop without end"
    # A task that crashed or timed out, as against one that ran and gave a wrong answer.
    broken_off = [check["id"] for check in failures if check["id"].endswith((".runs", ".killed"))]
    return Trial(Attempt(result), " ".join(broken_off))


class Runner:
    """Its methods raise MachineFault where the outcome would say nothing about the file."""

    def __init__(self, launcher: Launcher, seed: int) -> None:
        self.build = launcher.build
        self._launcher, self._seed = launcher, seed
        self._in_the_solution: dict[Lab, set[Reach]] = {}

    def _compile(self, lab: Lab, scratch: Path) -> Trial:
        ended = self._launcher.compile(lab, scratch)
        if ended.exit_code == 0:
            return Trial(Attempt())
        require_undisturbed(ended)
        return Trial(failed_build(ended), "it does not build")

    def _check(self, files: Files) -> Trial:
        run = self._launcher.run(files, self._seed, ["--checks-only"], Access())
        trial = judge_run(run)
        # A program that computed all that time was not held up. On a GPU, waiting burns time too.
        most_of_a_task = max(5, 0.8 * self._launcher.limits.task_seconds)
        was_busy = self.build.backend == "cpu" and run.ended.cpu_seconds > most_of_a_task
        return Trial(trial.attempt) if was_busy else trial

    def _measure(self, files: Files) -> Json:
        """A run of its own, so that trouble while measuring costs the speed credit alone."""
        run = self._launcher.run(files, self._seed, [], Access())
        if run.ended.was_paused:
            raise MachineFault("the machine was paused while it measured")
        result = judge_run(run).attempt.result or {}
        return {member: result.get(member, []) for member in ("measurements", "races")}

    def _attempt_in(self, scratch: Path, lab: Lab, sources: Files) -> Attempt:
        lay_out(sources, scratch)
        built = confirmed(lambda: self._compile(lab, scratch))
        if built.trouble:
            return built
        found = self._launcher.reaches(lab, scratch / OBJECT, scratch / PROGRAM)
        if beyond := found - self._in_the_solution.setdefault(lab, found):
            return Attempt(None, self._launcher.describe(beyond), undecided=True, overreaches=True)
        files = {**sources, PROGRAM: (scratch / PROGRAM).read_bytes()}
        attempt = confirmed(lambda: self._check(files))
        if (
            self.build.backend == "gpu"
            and attempt.result
            and any(task.get("stretch") and task["works"] for task in attempt.result["tasks"])
        ):
            attempt.result.update(self._measure(files))
        return attempt

    def _attempt(self, lab: Lab, sources: Files) -> Attempt:
        try:
            with scratch_folder() as scratch:
                return self._attempt_in(scratch, lab, sources)
        except OSError as error:
            raise MachineFault(str(error)) from None

    def solution(self, lab: Lab) -> Attempt:
        """It comes before any student's file, and shows which symbols such a file may have."""
        self.build.prepare([lab])
        paths = [lab.source(solution=True), *lab.inputs(solution=True)]
        folder = lab.solution_folder
        return self._attempt(lab, {str(p.relative_to(folder)): p.read_bytes() for p in paths})

    def attempt(self, lab: Lab, text: bytes) -> Attempt:
        assert lab in self._in_the_solution
        if not tokens(decode_text(text)):
            return Attempt(trouble="it has no code in it")
        return self._attempt(lab, {lab.file_name: text})
