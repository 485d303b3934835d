"""scripts/lab debug"""

from __future__ import annotations

import re
import shutil
import signal
from argparse import Namespace

from ..base.course import find_lab
from ..base.errors import CANNOT_RUN, LabError
from ..base.files import read_text, scratch_folder
from ..base.terminal import note
from ..build import Build
from ..build.programs import exit_code_of, following
from ..formats.source_text import function_heads
from .choice import program_kind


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


def gdb_command(functions: list[str], file: str, flags: list[str]) -> list[str]:
    stops = [f"break -qualified {name}" for name in functions] or [f"rbreak {file}:."]
    # Stepping stays out of the C++ library and the backend's checks on each access.
    setup = [
        "set debuginfod enabled off",
        "skip -rfu ^std::",
        "skip -rfu ^cudacpu::",
        *stops,
        "run",
    ]
    options = [word for line in setup for word in ("-ex", line)]
    return ["gdb", "-q", *options, *flags, "--args"]


def main(arguments: Namespace) -> int:
    lab = find_lab(arguments.lab)
    source = arguments.source or lab.source(arguments.solution)
    if not source.is_file():
        raise LabError(f"{source} is not a file")
    if not re.search(
        rf"// BEGIN TASK {arguments.task}\b", read_text(lab.source()) + read_text(source)
    ):
        raise LabError(f"lab {lab.number} has no task {arguments.task}")
    followed = following(arguments.thread, arguments.block, arguments.launch)
    if not followed and not shutil.which("gdb"):
        raise LabError("gdb is not installed: sudo apt-get install gdb", CANNOT_RUN)
    kind = program_kind(arguments.source is not None, arguments.no_sandbox)
    build = Build("cpu")
    build.prepare([lab])
    with scratch_folder() as scratch:
        program = kind(build, lab, source, scratch, [] if followed else ["-O0", "-g3"])
        task = f"--task={arguments.task}"
        if followed:
            return exit_code_of(program.attach([], [task, *arguments.rest], followed))
        functions = host_functions_of(arguments.task, read_text(source))
        note("In gdb: next, print NAME, info locals, continue, quit.")
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is gdb's
        return program.attach(gdb_command(functions, source.name, arguments.rest), [task], {})
