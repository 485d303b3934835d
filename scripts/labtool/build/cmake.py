"""One CMake build for each backend, and compiling single files against it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..base import machine
from ..base.course import ROOT, Lab, all_labs, shown
from ..base.errors import CANNOT_RUN, FAILED, CompileError, LabError
from ..base.files import (
    Json,
    digest_of,
    encode_text,
    locked,
    read_json_or_empty,
    read_text,
    write_json,
)
from ..base.terminal import note, printable_lines, show_progress
from ..formats.source_text import tokens
from .advice import with_advice
from .compiler_line import CompilerLine
from .own_code import Command, OwnCode, flag_for_preprocessor


def build_root() -> Path:
    return Path(os.environ.get("LABS_BUILD_DIR") or ROOT / "build").absolute()


def writable_build_root() -> Path:
    folder = build_root()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not os.access(existing, os.W_OK):
        raise LabError(
            f"cannot build in {folder}, which is read-only. Name a folder of your own: "
            "export LABS_BUILD_DIR=~/cuda-labs-build",
            CANNOT_RUN,
        )
    return folder


def shared_sources() -> list[str]:
    """What the harness and the runtime are built from. As Paths, they would slow every check."""
    folders = (ROOT / "common", ROOT / "scripts" / "cmake")
    walked = (
        f"{top}/{name}" for folder in folders for top, _, names in os.walk(folder) for name in names
    )
    return [str(ROOT / "CMakeLists.txt"), *sorted(walked)]


def toolkit_folder() -> Path:
    """Where CMake puts the toolkit that it fetches, for both backends."""
    return build_root() / "toolkit"


def nvcc_at_hand() -> str | None:
    fetched = toolkit_folder() / "nvidia" / "cu13" / "bin" / "nvcc"
    return machine.find_nvcc() or (str(fetched) if fetched.exists() else None)


def require_source_text(source: Path, may_be_empty: bool = False) -> None:
    """The compiler would answer with pages of errors."""
    if not source.is_file():
        raise LabError(f"{shown(source)} is missing", FAILED)
    try:
        text = read_text(source)
    except LabError:
        text = "\0"
    if "\0" in text or text.startswith(("{\\rtf", "%PDF")):
        raise LabError(f"{shown(source)} is not plain text, so it is no CUDA source", FAILED)
    if not (may_be_empty or tokens(text)):
        raise LabError(f"{shown(source)} has no code in it; was it saved?", FAILED)


def copy_for_compiler(source: Path, copy: Path, name: str) -> None:
    """A file may have any encoding or name. #line keeps the name in every message."""
    name = name.replace("\\", "\\\\").replace('"', '\\"')
    copy.write_bytes(encode_text(f'#line 1 "{name}"\n{read_text(source)}\n'))


def run_step(step: Command, name: str, is_lab: bool, warn: Callable[[str], None]) -> None:
    done = subprocess.run(step, capture_output=True, text=True, errors="replace")
    output = printable_lines(done.stdout + done.stderr)
    if done.returncode != 0:
        raise CompileError(name, with_advice(output, is_lab))
    if output:
        warn(output.rstrip())


class Build:
    def __init__(self, backend: str) -> None:
        self.backend = machine.choose_backend(backend)
        # A folder of its own, so that objects from a build with managed memory are never reused.
        self._managed = self.backend == "cpu" or machine.managed_memory_allowed()
        self.folder = build_root() / (self.backend + ("" if self._managed else "-no-managed"))

    @property
    def description(self) -> str:
        return "the GPU" if self.backend == "gpu" else "the CPU backend"

    @property
    def toolchain(self) -> Json:
        """The commands that CMake chose. prepare() comes first."""
        return read_json_or_empty(self.folder / "toolchain.json")

    def executable(self, target: str) -> Path:
        return self.folder / "bin" / target

    def configure(self, *definitions: str) -> None:
        machine.require_build_tools()
        cache = self.folder / "CMakeCache.txt"
        if cache.exists() and f"HOME_DIRECTORY:INTERNAL={ROOT}\n" not in cache.read_text():
            cache.unlink()  # the checkout has moved
            shutil.rmtree(self.folder / "CMakeFiles", ignore_errors=True)
        first = not (cache.exists() and (self.folder / "toolchain.json").exists())
        if not first and not definitions:
            return
        command = ["cmake", "-S", str(ROOT), "-B", str(self.folder), *definitions]
        command += [f"-DLABS_TOOLKIT_DIR={toolkit_folder()}"]
        if first:
            note(f"Building for {self.description}. The first time takes a minute or two.")
            command += [
                f"-DLABS_BACKEND={self.backend}",
                f"-DLABS_MANAGED_MEMORY={'ON' if self._managed else 'OFF'}",
            ]
            command += ["-GNinja"] if shutil.which("ninja") else []
        with tempfile.TemporaryFile("w+", errors="replace") as errors:
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, text=True, errors="replace"
            ) as process:
                for line in process.stdout or []:  # as they come: one announces a download
                    if line.startswith("-- Labs: "):
                        note(f"  {line.removeprefix('-- Labs: ').rstrip()}")
            if process.returncode != 0:
                cache.unlink(missing_ok=True)
                errors.seek(0)
                raise LabError(
                    "CMake cannot set up the build (scripts/lab doctor may say why):\n"
                    + errors.read(),
                    CANNOT_RUN,
                )

    def make(self, targets: Sequence[str]) -> None:
        writable_build_root()
        with locked(self.folder):
            self.configure()
            self._make(targets)

    def _make(self, targets: Sequence[str]) -> None:
        command = ["cmake", "--build", str(self.folder), "-j", str(machine.parallel_jobs())]
        log = []
        with subprocess.Popen(
            [*command, "--target", *targets],
            # Fewer page faults. cudacpu_compile does the same, for files built without CMake.
            env={"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process:
            for line in process.stdout or []:
                step = re.match(r"\[ *(\d+)(?:/(\d+)|%)\]", line)
                if step:
                    show_progress("building", int(step[1]), int(step[2] or 100))
                elif not re.match(r"FAILED:|ninja: |g?make\S*: |.* -std=\S+ ", line):
                    log.append(line)
        show_progress("building", 1, 1)
        if process.returncode != 0:
            is_lab = any(lab.name in targets for lab in all_labs())
            drivers = [target for target in targets if target.endswith("_driver")]
            courses = drivers[0].replace("_driver", "'s driver") if len(drivers) == 1 else ""
            name = ", ".join(targets) if is_lab else courses or "the course's code"
            raise CompileError(name, with_advice(printable_lines("".join(log)), is_lab))

    def prepare(self, labs: Sequence[Lab], programs: Sequence[str] = ()) -> None:
        """Builds what a single file links against. When nothing changed, CMake is not started.

        `programs` are more targets for the same build, which keeps every core busy to its end.
        """
        base = "labs_harness" if self.backend == "gpu" else "labs_runtime"
        targets = [f"{lab.name}_driver" for lab in labs] or [base]
        if self.backend == "cpu":
            targets += ["cudacpu_compile"] if labs else ["cudacpu_compile", "cudacpu_cublas"]
        of_labs = [path for lab in all_labs() for path in (lab.folder / "main.cu", *lab.inputs())]
        state = [
            (file, os.stat(file).st_mtime_ns) for file in [*shared_sources(), *map(str, of_labs)]
        ]
        signature = digest_of(repr([state, [lab.source().exists() for lab in all_labs()]]).encode())
        writable_build_root()
        with locked(self.folder):
            stamps = read_json_or_empty(self.folder / "prepared.json")
            cleaned = not all(path.exists() for lab in labs for path in self.archives(lab))
            if cleaned or any(stamps.get(target) != signature for target in targets):
                self.configure("-DLABS_BACKEND=" + self.backend)  # finds a lab that was added
                self._make([*targets, *programs])
                write_json(
                    self.folder / "prepared.json", stamps | dict.fromkeys(targets, signature)
                )
            elif programs:
                self._make(programs)

    def prepare_what_builds(self, labs: Sequence[Lab]) -> dict[Lab, CompileError]:
        """Returns the labs whose drivers do not compile, so that the others can go on."""
        with suppress(CompileError):
            self.prepare(labs)
            return {}
        self.make(["labs_harness"])  # which no lab can do without
        broken = {}
        for lab in labs:
            try:
                self.prepare([lab])
            except CompileError as error:
                broken[lab] = error
        return broken

    def archives(self, lab: Lab | None) -> list[Path]:
        names = [] if lab is None else [f"{lab.name}_driver", "labs_harness"]
        return [self.folder / f"lib{name}.a" for name in names]

    def guard_steps(self, target: str) -> list[Command]:
        guard = self.toolchain["guard"]
        return [[*guard, target]] if guard else []

    def flags_for(self, lab: Lab) -> list[str]:
        return self.toolchain["for_sm_90a"] if lab.uses_sm_90a else []

    def object_steps(self, source: str, target: str, flags: Sequence[str]) -> list[Command]:
        compiling = [*self.toolchain["compile"], *flags, "-o", target, "-c", source]
        return [compiling, *self.guard_steps(target)]

    def link_step(self, objects: Sequence[str], program: Path, lab: Lab | None) -> Command:
        driver = ["-Wl,--undefined=labs_driver", *map(str, self.archives(lab))] if lab else []
        toolchain = self.toolchain
        return [toolchain["linker"], *objects, "-o", str(program), *driver, *toolchain["libraries"]]

    def steps(self, source: str, lab: Lab | None, flags: Sequence[str] = ()) -> list[Command]:
        """Commands that turn `source` into `program`, beside it. prepare() comes first."""
        folder = Path(source).parent
        target = str(folder / "program.o")
        link = self.link_step([target], folder / "program", lab)
        return [*self.object_steps(source, target, flags), link]

    def compile(
        self,
        source: Path,
        lab: Lab | None,
        scratch: Path,
        warn: Callable[[str], None] = note,
        flags: Sequence[str] = (),
    ) -> Path:
        """Builds `source` in `scratch`, against the lab's driver if there is one."""
        if lab is None:
            return self.compile_together([source], scratch, warn=warn)
        copy = scratch / "source.cu"
        require_source_text(source)
        copy_for_compiler(source, copy, shown(source))
        folders = [f"-I{source.absolute().parent}", f"-I{lab.folder}"]
        flags = [flag_for_preprocessor(folders, scratch / "flags"), *self.flags_for(lab), *flags]
        flags += ["--side-by-side"] if self.backend == "cpu" else []
        for step in self.steps(str(copy), lab, flags):
            run_step(step, shown(source), True, warn)
        return scratch / "program"

    def compile_together(
        self,
        sources: Sequence[Path],
        scratch: Path,
        asked: CompilerLine | None = None,
        warn: Callable[[str], None] = note,
    ) -> Path:
        """A program of the user's own. Each source is CUDA, except a .c file among others."""
        asked = asked or CompilerLine()
        objects = []
        for number, source in enumerate(sources):
            is_c = source.suffix == ".c" and len(sources) > 1
            copy = scratch / f"source{number}.{'c' if is_c else 'cu'}"
            require_source_text(source, may_be_empty=len(sources) > 1)
            copy_for_compiler(source, copy, shown(source))
            # With -I, a program named "vector" beside the source would pass for that header.
            folders = [f"{flag}{source.absolute().parent}" for flag in ("-iquote", "-idirafter")]
            folders += [*asked.preprocessor, f"-I{ROOT / 'common'}"]
            line = replace(asked, preprocessor=folders, device=["-extended-lambda", *asked.device])
            code, target = OwnCode(self.toolchain, line, scratch), str(copy.with_suffix(".o"))
            step = code.compile_host(str(copy), target, "c") if is_c else None
            for each in [step or code.compile_cuda(str(copy), target), *self.guard_steps(target)]:
                run_step(each, shown(source), False, warn)
            objects.append(target)

        code, name = OwnCode(self.toolchain, asked, scratch), ", ".join(map(shown, sources))
        inputs, linked = [*objects, *asked.inputs], str(scratch / "linked.o")
        guards = [step for file in asked.files for step in self.guard_steps(file)]
        for each in [*guards, *code.link_device_code(inputs, linked)]:
            run_step(each, name, False, warn)
        if Path(linked).exists():
            if self.backend == "cpu":
                run_step(code.stand_in_for_device_link(Path(linked), linked), name, False, warn)
            inputs.insert(0, linked)
        run_step(code.link(inputs, str(scratch / "program")), name, False, warn)
        return scratch / "program"
