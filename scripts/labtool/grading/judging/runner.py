"""Builds and runs one lab file in the sandbox."""

from __future__ import annotations

import json
import os
import queue
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...base import machine
from ...base.course import ROOT, Lab
from ...base.errors import UNSUPPORTED
from ...base.files import MIB, Json, scratch_folder
from ...build import Build
from ...build.advice import with_advice
from .faults import Attempt, MachineFault, Trial, confirmed, require_undisturbed
from .limits import Limits
from .sandbox import Ended, Sandbox

MEMORY_BYTES = {"cpu": 2048 * MIB, "gpu": 12288 * MIB}
COMPILE_ERROR = re.compile(
    r"[:(]\d+\)?: .*error|undefined reference|multiple definition|^error: "
    r"|^At end of source: error|^ptxas.* error +:|^ptxas fatal +: Unresolved",
    re.MULTILINE,
)
# A header named by an absolute path is the student's mistake on every other machine.
MISSING_PART = re.compile(
    r"""error: '?(?!/)[^:'\n]+(: No such file|' file not found)|reference to [`']cu"""
)


def is_result(value: object) -> bool:
    """Whether the program's output has the shape that the grader reads. It may print anything."""
    shapes: dict[str, dict[str, type | tuple[type, ...]]] = {
        "tasks": {"id": str, "status": str, "works": bool, "digest": str, "where": str},
        "checks": {"task": int}
        | dict.fromkeys(["id", "status", "message", "expected", "where", "next_step"], str),
        "measurements": {"id": str, "value": (int, float, type(None))},
    }
    return isinstance(value, dict) and all(
        isinstance(value.get(name), list)
        and all(
            isinstance(item, dict)
            and all(key in item and isinstance(item[key], kind) for key, kind in shape.items())
            for item in value[name]
        )
        for name, shape in shapes.items()
    )


def printed_result(ended: Ended) -> Json | None:
    try:
        result: Json = json.loads(ended.stdout.rstrip().rpartition("\n")[2])
    except (ValueError, RecursionError):
        return None
    return result if is_result(result) else None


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
    undecided = ended.exit_code == UNSUPPORTED
    return Trial(Attempt(None, f"{headline}\n{details}".strip(), undecided), headline)


def judge_run(ended: Ended, scratch: Path) -> Trial:
    result = printed_result(ended)
    failures = [check for check in (result or {}).get("checks", []) if check["status"] == "fail"]
    if result is None or failures:
        require_undisturbed(ended, scratch, result is not None)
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
    def __init__(
        self, backend: str, sandbox: Sandbox, seed: int, seconds: int, memory_bytes: int = 0
    ) -> None:
        self.build = Build(backend)
        self._sandbox = sandbox
        self._seed = seed
        self._limits = Limits(seconds, memory_bytes or MEMORY_BYTES[backend])
        self._free_gpus: queue.Queue[int] = queue.Queue()
        for device in range(max(1, machine.gpu_count()) if backend == "gpu" else 0):
            self._free_gpus.put(device)

    def _toolchain_folders(self) -> list[Path]:
        tools = [self.build.toolchain["linker"], self.build.toolchain["nvcc"]]
        prefixes = {
            path.parents[1] for tool in tools for path in (Path(tool), Path(tool).resolve())
        }
        libraries = {
            Path(folder)
            for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":")
            if folder.startswith("/")
        }
        return [
            path
            for path in prefixes | libraries
            if len(path.parts) > 2 and not path.is_relative_to("/usr")
        ]

    @contextmanager
    def _device(self) -> Iterator[int]:
        """One program at a time on each GPU, so that none disturbs another's timing."""
        if self.build.backend == "cpu":
            yield 0
            return
        device = self._free_gpus.get()
        try:
            yield device
        finally:
            self._free_gpus.put(device)

    def _execute(self, scratch: Path, flags: list[str]) -> Ended:
        with self._device() as device:
            return self._sandbox.run(
                ["./program", "--json", f"--seed={self._seed}", f"--device={device}", *flags],
                scratch,
                self._toolchain_folders(),
                self._limits,
                self.build.backend == "gpu",
            )

    def _compile(self, lab: Lab, scratch: Path) -> Trial:
        folder = self.build.folder
        visible = [
            *self._toolchain_folders(),
            ROOT / "common",
            ROOT / "scripts" / "cmake",
            folder / "tools",
            folder / "liblabs_runtime.a",
            *self.build.archives(lab),
        ]
        for step in self.build.steps(lab.file_name, lab):
            ended = self._sandbox.run(step, scratch, visible, self._limits)
            if ended.exit_code != 0:
                require_undisturbed(ended, scratch)
                return Trial(failed_build(ended), step[0])
        return Trial(Attempt())

    def _check(self, scratch: Path) -> Trial:
        ended = self._execute(scratch, ["--checks-only"])
        trial = judge_run(ended, scratch)
        # A program that computed all that time was not held up. On a GPU, waiting burns time too.
        most_of_a_task = max(5, 0.8 * self._limits.task_seconds)
        was_busy = self.build.backend == "cpu" and ended.cpu_seconds > most_of_a_task
        return Trial(trial.attempt) if was_busy else trial

    def _measure(self, scratch: Path) -> Json:
        """A run of its own, so that trouble while measuring costs the speed credit alone."""
        ended = self._execute(scratch, [])
        if ended.was_paused:
            raise MachineFault("the machine was paused while it measured")
        result = judge_run(ended, scratch).attempt.result or {}
        return {member: result.get(member, []) for member in ("measurements", "races")}

    def _attempt_in(self, scratch: Path, lab: Lab) -> Attempt:
        built = confirmed(lambda: self._compile(lab, scratch))
        if built.trouble:
            return built
        attempt = confirmed(lambda: self._check(scratch))
        if (
            self.build.backend == "gpu"
            and attempt.result
            and any(task.get("stretch") and task["works"] for task in attempt.result["tasks"])
        ):
            attempt.result.update(self._measure(scratch))
        return attempt

    def attempt(self, lab: Lab, text: bytes) -> Attempt:
        """Raises MachineFault where the outcome would say nothing about the file."""
        try:
            with scratch_folder() as scratch:
                (scratch / lab.file_name).write_bytes(text)
                return self._attempt_in(scratch, lab)
        except OSError as error:
            raise MachineFault(str(error)) from None
