"""Builds and runs one lab file in the sandbox."""

from __future__ import annotations

import json
import os
import queue
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .. import machine
from ..build import Build
from ..course import ROOT, Lab
from ..files import Json, read_json_or_empty
from ..results import scratch_folder
from .sandbox import MIB, Ended, Limits, Sandbox

MEMORY_BYTES = {"cpu": 2048 * MIB, "gpu": 12288 * MIB}


class Attempt(NamedTuple):
    result: Json | None = None
    trouble: str = ""  # why there is no result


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


def read_attempt(ended: Ended) -> Attempt:
    if ended.broken_limit:
        return Attempt(trouble=f"it was stopped at the limit of {ended.broken_limit}")
    try:
        result = json.loads(ended.stdout.rstrip().rpartition("\n")[2])
    except (ValueError, RecursionError):
        result = None
    if is_result(result):
        return Attempt(result)
    return Attempt(
        trouble=f"it ended with code {ended.exit_code} and no result\n{ended.stderr[:1000]}".strip()
    )


class Runner:
    def __init__(self, backend: str, sandbox: Sandbox, seed: int, seconds: int) -> None:
        self.build = Build(backend)
        self._sandbox = sandbox
        self._seed = seed
        self._limits = Limits(seconds, MEMORY_BYTES[backend])
        self._free_gpus: queue.Queue[int] = queue.Queue()
        for device in range(max(1, machine.gpu_count()) if backend == "gpu" else 0):
            self._free_gpus.put(device)

    def _toolchain_folders(self) -> list[Path]:
        toolchain = read_json_or_empty(self.build.folder / "toolchain.json")
        tools = [
            toolchain["linker"],
            *(toolchain["compile"][:1] if self.build.backend == "gpu" else []),
        ]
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

    def _execute(self, scratch: Path, flags: list[str]) -> Attempt:
        with self._device() as device:
            command = ["./program", "--json", f"--seed={self._seed}", f"--device={device}", *flags]
            return read_attempt(
                self._sandbox.run(
                    command,
                    scratch,
                    self._toolchain_folders(),
                    self._limits,
                    self.build.backend == "gpu",
                )
            )

    def attempt(self, lab: Lab, text: bytes) -> Attempt:
        folder = self.build.folder
        visible = [
            *self._toolchain_folders(),
            ROOT / "common",
            ROOT / "scripts" / "cmake",
            folder / "tools",
            folder / "liblabs_runtime.a",
            *self.build.archives(lab),
        ]
        with scratch_folder() as scratch:
            (scratch / lab.file_name).write_bytes(text)
            for step in self.build.steps(lab.file_name, lab):
                ended = self._sandbox.run(step, scratch, visible, self._limits)
                if ended.broken_limit:
                    return Attempt(
                        trouble=f"compiling was stopped at the limit of {ended.broken_limit}"
                    )
                if ended.exit_code != 0:
                    errors = re.sub(
                        r"^.*: warning: .*\n(?: .*\n)*",
                        "",
                        ended.stdout + ended.stderr,
                        flags=re.MULTILINE,
                    )
                    return Attempt(trouble=f"it does not compile:\n{errors[:2000].strip()}")
            attempt = self._execute(scratch, ["--checks-only"])
            tasks = attempt.result["tasks"] if attempt.result else []
            if (
                self.build.backend == "gpu"
                and attempt.result
                and any(task.get("stretch") and task["works"] for task in tasks)
            ):
                # A second run, so that trouble while measuring costs the speed credit alone.
                timed = self._execute(scratch, []).result
                attempt.result["measurements"] = timed["measurements"] if timed else []
            return attempt
