"""The command line of scripts/lab."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
from pathlib import Path
from typing import Any

from .base.course import ROOT, version
from .base.errors import BAD_USAGE, LabError
from .formats.student_copy import is_student_copy


def positive(word: str) -> int:
    if not word.isdecimal() or int(word) == 0:
        raise argparse.ArgumentTypeError(f"'{word}' is not a positive whole number")
    return int(word)


def position(word: str) -> str:
    parts = word.split(",")
    if len(parts) > 3 or not all(part.isdecimal() and int(part) < 1 << 31 for part in parts):
        raise argparse.ArgumentTypeError(f"'{word}' is not X, X,Y or X,Y,Z in whole numbers")
    return ",".join([*(str(int(part)) for part in parts), "0", "0"][:3])


class Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        # argparse cannot group commands, so `listing` stands in for its list.
        self._parsers = parser.add_subparsers(
            dest="command", metavar="COMMAND", prog=parser.prog, help=argparse.SUPPRESS
        )
        self._lines: list[str] = []

    def listing(self, heading: str) -> str:
        """Of the commands added since the last listing."""
        lines, self._lines = self._lines, []
        return "\n".join([f"{heading}:", *lines])

    def add(
        self, name: str, summary: str, labs: bool = False, builds: bool = True
    ) -> argparse.ArgumentParser:
        parser = self._parsers.add_parser(name, description=summary)
        self._lines.append(f"  {name:<11}{summary}")
        if labs:
            parser.add_argument(
                "labs",
                nargs="*",
                metavar="LAB",
                help="number or name; default: all but untouched optional ones",
            )
        if builds:
            parser.add_argument(
                "--backend",
                choices=["auto", "gpu", "cpu"],
                default="auto",
                help="auto: the GPU where one answers, else the CPU backend",
            )
        return parser


def add_program_flags(parser: argparse.ArgumentParser, files: str) -> None:
    """The files and nvcc's flags are left over, and main() passes them on in their order."""
    parser.allow_abbrev = False
    parser.usage = f"%(prog)s {files}... [NVCC_FLAG...] [options] [-- ARGUMENT...]"
    parser.epilog = "nvcc's usual flags work, such as -I DIR, -D NAME=VALUE, -std=c++20 and -lm."
    parser.add_argument(
        "--allow",
        metavar="KIND",
        action="append",
        default=[],
        help="let findings such as leak pass",
    )


def add_sandbox_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-sandbox", action="store_true", help="run student code unconfined")


def add_thread_flags(parser: argparse.ArgumentParser) -> None:
    place: dict[str, Any] = {"type": position, "metavar": "X[,Y[,Z]]"}
    parser.add_argument("--thread", help="print what this threadIdx does, line by line", **place)
    parser.add_argument("--block", help="that thread's blockIdx; default: 0", **place)
    parser.add_argument("--launch", type=positive, metavar="N", help="default: the first three")


def add_student_commands(commands: Commands) -> None:
    run = commands.add("run", "check and measure labs; flags after -- go to each lab", labs=True)
    run.add_argument("--solution", action="store_true", help="run the solutions")

    check = commands.add("check", "check your tasks and say what to do next", labs=True)
    which = check.add_mutually_exclusive_group()
    which.add_argument("--solution", action="store_true", help="check the solutions")
    which.add_argument("--source", type=Path, metavar="FILE", help="check this file instead")
    check.add_argument("--watch", action="store_true", help="check again on every save")
    check.add_argument("--sanitize", action="store_true", help="add compute-sanitizer on a GPU")
    add_sandbox_flag(check)

    hint = commands.add("hint", "a hint for a task, or the first open one; ask again for more")
    hint.add_argument("lab", nargs="?", metavar="LAB", help="default: the first with an open task")
    hint.add_argument(
        "task", type=positive, nargs="?", metavar="TASK", help="its number; it may pass already"
    )
    hint.add_argument("--level", type=positive, help="show this many hints")

    execute = commands.add("exec", "build and run any CUDA program; its arguments go after --")
    add_program_flags(execute, "FILE.cu")
    execute.add_argument(
        "--model", metavar="CARD", help="events answer in modelled time: h100, h200 or a card file"
    )

    add_thread_flags(execute)

    project = commands.add(
        "with", "run make or cmake so that it builds for the CPU backend", builds=False
    )
    project.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND")

    debug = commands.add(
        "debug", "stop gdb in a task's host code, or follow one thread of its kernel", builds=False
    )
    debug.add_argument("lab", metavar="LAB")
    debug.add_argument("task", type=positive, metavar="TASK")
    which = debug.add_mutually_exclusive_group()
    which.add_argument("--solution", action="store_true", help="debug the solution")
    which.add_argument("--source", type=Path, metavar="FILE", help="debug this file instead")
    add_thread_flags(debug)
    add_sandbox_flag(debug)

    profile = commands.add(
        "profile", "count what each line of a kernel costs, with no GPU", builds=False
    )
    add_program_flags(profile, "FILE.cu|LAB")
    profile.add_argument("--json", action="store_true", help="print the counts as JSON")
    profile.add_argument("--out", type=Path, metavar="FILE", help="write them as HTML too")
    profile.add_argument(
        "--ptx", type=int, action="append", metavar="LINE", help="show the PTX of this line"
    )
    profile.add_argument("--solution", action="store_true", help="profile the lab's solution")
    profile.add_argument(
        "--model", metavar="CARD", help="for the times: h100 (the default), h200 or a card file"
    )
    profile.add_argument("--backend", choices=["auto", "cpu"], help="only the CPU backend counts")

    report = commands.add("report", "write one HTML page of your results to hand in")
    report.add_argument("labs", nargs="*", metavar="LAB", help="default: those you have worked on")
    source = report.add_mutually_exclusive_group()
    source.add_argument("--solution", action="store_true", help="report on the solutions")
    source.add_argument("--recording", type=Path, metavar="FILE", help="report on a reference file")
    report.add_argument("--out", type=Path, default=Path("report.html"), metavar="FILE")

    report.add_argument("--name", default="", help="yours, for the top of the page")
    report.add_argument(
        "--answers",
        type=Path,
        metavar="FILE",
        help="to the handouts' questions; default: answers.md",
    )

    update = commands.add("update", "take in a newer copy, and keep your work", builds=False)
    update.add_argument("handout", type=Path, metavar="NEW_COPY", help="a folder or a zip")

    commands.add("doctor", "find out why the GPU does not work", builds=False)


def add_instructor_commands(commands: Commands) -> None:
    diff = commands.add("diff", "compare a student's lab, or its saved output, with the solution")
    diff.add_argument("lab", metavar="LAB")
    diff.add_argument("saved", type=Path, nargs="?", metavar="SAVED_OUTPUT")
    add_sandbox_flag(diff)

    grade = commands.add("grade", "grade a folder of students, or a Canvas or Moodle download")
    grade.add_argument("submissions", type=Path, metavar="SUBMISSIONS")
    grade.add_argument("--out", type=Path, required=True, metavar="DIR")
    grade.add_argument(
        "--labs", nargs="+", metavar="LAB", help="default: those that most handed in"
    )
    grade.add_argument("--rubric", type=Path, metavar="FILE", help="default: DIR/rubric.ini")
    grade.add_argument("--gradebook", type=Path, metavar="FILE", help="an export to fill in")
    grade.add_argument("--column", metavar="NAME", help="the gradebook's column for the total")
    grade.add_argument(
        "--replace-typed", action="store_true", help="also replace grades that a person typed there"
    )
    grade.add_argument("--zip-encoding", metavar="CODEC", help="of zip names that are not UTF-8")
    grade.add_argument("--jobs", type=positive, metavar="N", help="files graded at once")
    grade.add_argument("--timeout", type=positive, default=180, metavar="S", help="for each file")
    add_sandbox_flag(grade)
    grade.add_argument("--slurm", action="store_true", help="grade as a Slurm job array")
    grade.add_argument("--sbatch", default="", metavar="FLAGS", help="as --sbatch='-p gpu'")

    handout = commands.add("handout", "write or refresh the students' copy", builds=False)
    handout.add_argument("folder", type=Path, metavar="DIR")
    handout.add_argument(
        "--gradescope", action="store_true", help="write DIR/autograder.zip instead"
    )
    handout.add_argument(
        "--labs",
        nargs="+",
        metavar="LAB",
        help="default: all, those in DIR, or for Gradescope the required",
    )

    new = commands.add("new", "add a small lab of your own, to build on", builds=False)
    new.add_argument("name", metavar="NAME", help="such as stencil, or 20_stencil")

    derive = commands.add(
        "derive",
        "write a lab's starter, prototypes and expected text from its solution",
        builds=False,
    )
    derive.add_argument("lab", metavar="LAB")
    derive.add_argument("--check", action="store_true", help="only say what is out of date")

    record = commands.add("record", "record the solutions' figures on this GPU as a reference")
    record.add_argument("--out", type=Path, metavar="FILE", help="default: solutions/reference/")
    earlier = record.add_mutually_exclusive_group()
    earlier.add_argument("--force", action="store_true", help="replace an earlier recording")
    earlier.add_argument("--add-managed", action="store_true", help="add its missing managed rows")
    record.add_argument("--commit", help="where git cannot tell")
    record.add_argument("--oversubscribe", action="store_true", help="can hang a shared GPU")
    record.add_argument("--leave-mib", type=positive, metavar="N", help="see lab 8's --help")

    calibrate = commands.add("calibrate", "measure this GPU, for the model of time")
    calibrate.add_argument("--out", type=Path, required=True, metavar="FILE", help="the card file")
    calibrate.add_argument("--force", action="store_true", help="replace an earlier card file")
    calibrate.add_argument("--commit", help="where git cannot tell")


def add_maintainer_commands(commands: Commands) -> None:
    bench = commands.add("bench", "race the tuned solutions against their peers")
    bench.add_argument("--json", action="store_true")
    bench.add_argument("--grading", action="store_true", help="time the grader instead")

    figures = commands.add("figures", "write the recordings into the docs and code", builds=False)
    figures.add_argument("--check", action="store_true", help="only say what has drifted")

    mutate = commands.add(
        "mutate", "see whether the checks catch slips in the solutions", builds=False
    )
    mutate.add_argument("labs", nargs="*", metavar="LAB", help="default: all")
    mutate.add_argument("--seed", type=positive, default=1, metavar="N")
    mutate.add_argument("--each", type=positive, default=5, metavar="N", help="mutants a task")

    test = commands.add("test", "run the tests; flags after -- go to pytest", builds=False)
    test.add_argument("--slow", action="store_true", help="also the tests that build all afresh")
    test.add_argument("--slurm", action="store_true", help="also test on a one-node Slurm")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lab",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        epilog="lab COMMAND --help lists a command's flags.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"CUDA labs {version()}")
    commands = Commands(parser)
    groups = []
    for users, add_commands in (
        ("students", add_student_commands),
        ("instructors", add_instructor_commands),
        ("maintainers", add_maintainer_commands),
    ):
        add_commands(commands)
        groups.append(commands.listing(f"for {users}"))
    listed = groups[:1] if is_student_copy(ROOT) else groups
    parser.description = "\n\n".join(["The CUDA labs. Start with: lab check", *listed])
    return parser


def leave_stand_ins() -> None:
    """Inside `lab with bash`, the labs themselves still need the real compilers."""
    root = os.environ.get("CUDA_HOME", "")
    if Path(root).name == "stand-ins":
        os.environ["PATH"] = os.environ["PATH"].replace(f"{root}/bin{os.pathsep}", "")
        for name in [name for name, value in os.environ.items() if value.startswith(root)]:
            del os.environ[name]


def main(argv: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)
    leave_stand_ins()
    parser = make_parser()
    split = argv.index("--") if "--" in argv and argv[0] != "with" else len(argv)
    arguments, unknown = parser.parse_known_args(argv[:split])
    arguments.rest = argv[split + 1 :]
    if arguments.command is None and not unknown:
        parser.print_help()
        return BAD_USAGE
    compiles = arguments.command in ("exec", "profile")
    if compiles:
        arguments.words, unknown = unknown, []
    passes_flags_on = compiles or arguments.command in ("run", "report", "diff", "test", "debug")
    try:
        if unknown or (arguments.rest and not passes_flags_on):
            advice = "; the program's own flags go after --" if passes_flags_on else ""
            raise LabError(f"unknown argument '{(unknown or arguments.rest)[0]}'{advice}")
        command = importlib.import_module(f"{__package__}.commands.{arguments.command}")
        return int(command.main(arguments))
    except LabError as error:
        print(f"lab: {error}", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:
        return 0
    except OSError as error:
        print(f"lab: {error.filename or 'error'}: {error.strerror or error}", file=sys.stderr)
        return BAD_USAGE
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return 130
