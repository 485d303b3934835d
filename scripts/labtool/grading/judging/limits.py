"""Watches a running command, and holds it to its limits."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...base import machine
from ...base.files import MIB

OUTPUT_BYTES = 4 * MIB
SCRATCH_BYTES = 256 * MIB
MOST_THREADS = 256
LOOK_SECONDS = 0.05
PAUSE_SECONDS = 2  # a longer gap between two looks means that the machine stood still


class Limits(NamedTuple):
    seconds: float
    memory_bytes: int

    @property
    def task_seconds(self) -> int:
        return max(1, int(self.seconds / 6))


class Process(NamedTuple):
    pid: int
    is_stopped: bool
    threads: int
    resident_bytes: int
    cpu_seconds: float  # with those of its children that have ended


def process_tree(root: int) -> list[Process]:
    children: dict[int, list[Process]] = {}
    for name in filter(str.isdecimal, os.listdir("/proc")):
        fields = machine.system_file(f"/proc/{name}/stat").rpartition(")")[2].split()
        if len(fields) > 21:
            children.setdefault(-1 if int(name) == root else int(fields[1]), []).append(
                Process(
                    int(name),
                    fields[0] == "T",
                    int(fields[17]),
                    int(fields[21]) * os.sysconf("SC_PAGESIZE"),
                    sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK"),
                )
            )
    tree, waiting = [], [-1]
    while waiting:
        for process in children.pop(waiting.pop(), []):
            tree.append(process)
            waiting.append(process.pid)
    return tree


def folder_bytes(folder: Path) -> int:
    total = 0
    for top, folders, names in os.walk(folder):
        for name in folders + names:
            with suppress(OSError):
                total += max(4096, os.lstat(Path(top, name)).st_size)
        if total > SCRATCH_BYTES:
            break
    return total


class Watch:
    def __init__(self, limits: Limits, scratch: Path, outputs: list[int]) -> None:
        self._limits, self._scratch, self._outputs = limits, scratch, outputs
        self.broken_limit = ""
        self.was_paused = False
        self.cpu_seconds = 0.0

    def wait_for(self, process: subprocess.Popen[bytes]) -> None:
        """Returns early if the command as a whole has broken a limit."""
        spent, last_look = 0.0, time.monotonic()
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(LOOK_SECONDS)
            gap, last_look = time.monotonic() - last_look, time.monotonic()
            spent += min(gap, PAUSE_SECONDS)
            self.was_paused |= gap > PAUSE_SECONDS
            if process.returncode is None and self._must_stop(process_tree(process.pid), spent):
                return

    def _kill(self, process: Process, limit: str) -> None:
        """Each task runs in a worker process, so the lab's other tasks go on without this one."""
        self.broken_limit = limit
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process.pid, signal.SIGKILL)

    def _must_stop(self, tree: list[Process], spent: float) -> bool:
        self.was_paused |= any(process.is_stopped for process in tree)
        self.cpu_seconds = max(self.cpu_seconds, sum(process.cpu_seconds for process in tree))
        if sum(process.resident_bytes for process in tree) > self._limits.memory_bytes:
            largest = max(tree, key=lambda process: process.resident_bytes)
            self._kill(largest, f"{self._limits.memory_bytes // MIB} MiB of memory")
        too_many = f"{MOST_THREADS} processes and threads"
        if sum(process.threads for process in tree) > MOST_THREADS >= len(tree):
            self._kill(max(tree, key=lambda process: process.threads), too_many)
        printed = sum(os.fstat(file).st_size for file in self._outputs)
        for broken, limit in [
            (spent > self._limits.seconds, f"{self._limits.seconds:.0f} s"),
            (len(tree) > MOST_THREADS, too_many),
            (printed > OUTPUT_BYTES, f"{OUTPUT_BYTES // MIB} MiB of output"),
            (folder_bytes(self._scratch) > SCRATCH_BYTES, f"{SCRATCH_BYTES // MIB} MiB of files"),
        ]:
            if broken:
                self.broken_limit = limit
                return True
        return False
