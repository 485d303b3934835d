"""A student's file on the instructor's desk: built and run as in grading, but to be looked at."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ...base.course import ROOT, Lab, shown
from ...base.errors import BAD_USAGE, CANNOT_RUN, FAILED, CompileError, LabError
from ...base.files import Json
from ...base.terminal import note, printable, printable_lines
from ...build import Build
from ...build.advice import with_advice
from ...build.cmake import copy_for_compiler, require_source_text
from .launcher import OBJECT, PROGRAM, Launcher
from .sandbox import Access, Sandbox

SECONDS = 180
INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">\n\0]{1,200})[">]', re.MULTILINE)


def with_its_headers(source: Path) -> list[Path]:
    """Only those in or near its folder: an #include must not open the instructor's home."""
    source = Path(os.path.abspath(source))
    files = [source]
    for file in files:
        for name in map(os.fsdecode, INCLUDE.findall(file.read_bytes())):
            for folder in (file.parent, source.parent):
                header = Path(os.path.abspath(folder / name))
                if header not in files and may_be_included(header, source.parent):
                    files.append(header)
    return files


def may_be_included(header: Path, folder: Path) -> bool:
    real, home = header.resolve(), folder.resolve()
    is_header = real.suffix in (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl")
    is_near = real.is_relative_to(home.parent.parent if is_header else home)
    is_the_courses = real.is_relative_to(ROOT / "solutions") and not home.is_relative_to(
        ROOT / "solutions"
    )
    return is_near and (is_header or real.suffix == ".cu") and real.is_file() and not is_the_courses


def as_shown(text: str) -> str:
    """The sandbox knows files by their whole paths. The words may be the student's."""
    return printable_lines(text.replace(f"{Path.cwd()}/", ""))


def sanitised(value: object) -> object:
    if isinstance(value, dict):
        return {printable(key): sanitised(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(sanitised, value))
    return as_shown(value) if isinstance(value, str) else value


class ConfinedProgram:
    def __init__(
        self, build: Build, lab: Lab, source: Path, scratch: Path, flags: Sequence[str] = ()
    ) -> None:
        require_source_text(source)
        self._launcher = Launcher(build, Sandbox(True, [ROOT]), SECONDS)
        self._folder = scratch / "confined"
        self._folder.mkdir()
        own_files = with_its_headers(source)
        settings = {name: value for name, value in os.environ.items() if name.startswith("LABS_")}
        self._access = Access([*own_files, *lab.inputs()], variables=settings)
        copy_for_compiler(source, self._folder / lab.file_name, str(own_files[0]))
        trusted = lab.source((lab.solution_folder / lab.file_name).exists())
        with ThreadPoolExecutor(1) as pool:
            viewer = pool.submit(build.compile, trusted, lab, scratch, lambda _: None)
            ended = self._launcher.compile(lab, self._folder, own_files, flags)
        output = as_shown(ended.stdout + ended.stderr).rstrip()
        if ended.broken_limit:
            output = f"the compiler was stopped at the limit of {ended.broken_limit}"
        if ended.exit_code != 0:
            raise CompileError(shown(source), with_advice(output, is_lab=True))
        if output:
            note(output)
        self.viewer = viewer.result()
        self._files = {PROGRAM: (self._folder / PROGRAM).read_bytes()}
        found = self._launcher.reaches(lab, self._folder / OBJECT, self._folder / PROGRAM)
        found -= self._launcher.reaches(lab, scratch / "program.o", self.viewer)
        self.caution = printable(self._launcher.describe(found)) if found else ""

    def result(self, flags: Sequence[str], on_cpu: Json | None = None) -> Json:
        counts = {"counts.json": json.dumps(on_cpu).encode()} if on_cpu else {}
        flags = [*flags, *(f"--counts={name}" for name in counts)]
        ended, result = self._launcher.run(self._files | counts, 1, flags, self._access)
        if result is not None:
            return {name: sanitised(member) for name, member in result.items()}
        reason = as_shown(ended.stderr[:2000]).strip()
        if ended.broken_limit:
            reason = f"the program was stopped at the limit of {ended.broken_limit}"
        raise LabError(
            reason or f"the program ended with code {ended.exit_code} and no result",
            ended.exit_code if ended.exit_code in (BAD_USAGE, CANNOT_RUN) else FAILED,
        )

    def output_under(self, tool: Sequence[str], flags: Sequence[str]) -> str:
        command = [*tool, f"./{PROGRAM}", *flags]
        return as_shown(self._launcher.execute(self._files, command, self._access).stdout)

    def attach(self, tool: Sequence[str], flags: Sequence[str], settings: dict[str, str]) -> int:
        visible = [*self._launcher.toolchain_folders(), ROOT / "common", *self._access.visible]
        access = Access(visible, variables={**self._access.variables, **settings})
        return self._launcher.sandbox.attach([*tool, f"./{PROGRAM}", *flags], self._folder, access)
