"""scripts/lab debug"""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
from argparse import Namespace
from pathlib import Path

from ..base.course import find_lab
from ..base.errors import CANNOT_RUN, LabError
from ..base.files import read_text, scratch_folder
from ..base.terminal import note
from ..build import Build
from ..build.programs import exit_code_of, following
from ..formats.source_text import function_heads


def host_functions_of(task: int, text: str) -> list[str]:
    """Those that hold a part of the task, or that stand inside one."""
    definitions = function_heads(text)
    chosen = []
    for part in re.finditer(
        rf"^( *)// BEGIN TASK {task}\b.*?// END TASK {task}\b", text, re.M | re.S
    ):
        before = [each for each in definitions if each.start < part.start()]
        inside = [each for each in definitions if part.start() < each.start < part.end()]
        is_inside_a_function = bool(part[1])
        chosen += before[-1:] if is_inside_a_function else inside
    return [each.name for each in chosen if each.is_on_host]


def run_in_gdb(command: list[str | Path], functions: list[str], file: str, flags: list[str]) -> int:
    stops = [f"break -qualified {name}" for name in functions] or [f"rbreak {file}:."]
    # Stepping stays out of the C++ library and the backend's checks on each access.
    setup = [
        "set debuginfod enabled off",
        "skip -rfu ^std::",
        "skip -rfu ^cudacpu::",
        *stops,
        "run",
    ]
    note("In gdb: next, print NAME, info locals, continue, quit.")
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is gdb's
    options = [word for line in setup for word in ("-ex", line)]
    return subprocess.run(["gdb", "-q", *options, *flags, "--args", *command]).returncode


def main(arguments: Namespace) -> int:
    lab = find_lab(arguments.lab)
    source = arguments.source or lab.source(arguments.solution)
    if not source.is_file():
        raise LabError(f"{source} is not a file")
    if not re.search(
        rf"// BEGIN TASK {arguments.task}\b", read_text(lab.source()) + read_text(source)
    ):
        raise LabError(f"lab {lab.number} has no task {arguments.task}")
    followed = following(arguments.thread, arguments.block)
    if not followed and not shutil.which("gdb"):
        raise LabError("gdb is not installed: sudo apt-get install gdb", CANNOT_RUN)
    build = Build("cpu")
    build.prepare([lab])
    with scratch_folder() as scratch:
        flags = [] if followed else ["-O0", "-g3"]
        program = build.compile_together([source], [], lab, scratch, compiler_flags=flags)
        command: list[str | Path] = [program, f"--task={arguments.task}"]
        if followed:
            done = subprocess.run([*command, *arguments.rest], env=os.environ | followed)
            return exit_code_of(done.returncode)
        functions = host_functions_of(arguments.task, read_text(source))
        return run_in_gdb(command, functions, source.name, arguments.rest)
