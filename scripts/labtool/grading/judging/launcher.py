"""Compiles a student's lab file in the sandbox, and runs it there with a sealed seed and result."""

from __future__ import annotations

import json
import os
import queue
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ...base import machine
from ...base.course import ROOT, Lab
from ...base.files import MIB, Json, scratch_folder
from ...build import Build
from ...build.own_code import flag_for_preprocessor
from .limits import Limits
from .object_file import UNREADABLE, ObjectFile
from .overreach import Reach, reaches, wanted_by
from .own_copies import new_names
from .sandbox import Access, Ended, Sandbox

MEMORY_BYTES = {"cpu": 2048 * MIB, "gpu": 12288 * MIB}
RESULT_BYTES = 16 * MIB
PROGRAM, OBJECT = "program", "program.o"

Files = Mapping[str, bytes]


class Run(NamedTuple):
    ended: Ended
    result: Json | None


def is_result(value: object) -> bool:
    """Whether it has the shape that the grader reads. A wild pointer may have written anything."""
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


def result_in(sealed: bytes) -> Json | None:
    try:
        result: Json = json.loads(sealed.partition(b"\0")[0].decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return result if is_result(result) else None


def lay_out(files: Files, folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


class Launcher:
    def __init__(self, build: Build, sandbox: Sandbox, seconds: int, memory_bytes: int = 0) -> None:
        self.build, self.sandbox = build, sandbox
        self.limits = Limits(seconds, memory_bytes or MEMORY_BYTES[build.backend])
        self._free_gpus: queue.Queue[int] = queue.Queue()
        for device in range(max(1, machine.gpu_count()) if build.backend == "gpu" else 0):
            self._free_gpus.put(device)

    def toolchain_folders(self) -> list[Path]:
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

    def _steps(self, lab: Lab, scratch: Path, flags: Sequence[str]) -> Iterator[list[str]]:
        yield from self.build.object_steps(
            lab.file_name, OBJECT, ["-Xcompiler=@flags", *self.build.flags_for(lab), *flags]
        )
        names = ""
        with suppress(*UNREADABLE):  # reaches() will say so
            own = ObjectFile((scratch / OBJECT).read_bytes())
            names = new_names(own, wanted_by(self.build.archives(lab)[0]))
        (scratch / "names").write_text(names)
        yield ["objcopy", "--redefine-syms=names", OBJECT, "renamed.o"]
        yield self.build.link_step(["renamed.o"], Path(PROGRAM), lab)

    def compile(
        self,
        lab: Lab,
        scratch: Path,
        own_files: Sequence[Path] = (),
        flags: Sequence[str] = (),
    ) -> Ended:
        """Makes PROGRAM from the lab's file in `scratch`, and returns how that ended.

        `own_files` are the original of that file, and the headers that it includes.
        """
        folders = [*(path.parent for path in own_files[:1]), lab.folder]
        flag_for_preprocessor([f"-I{folder}" for folder in folders], scratch / "flags")
        visible = [
            *self.toolchain_folders(),
            ROOT / "common",
            ROOT / "scripts" / "cmake",
            self.build.folder / "tools",
            self.build.folder / "liblabs_runtime.a",
            *self.build.archives(lab),
            *lab.inputs(),
            *own_files,
        ]
        warnings = ""
        for step in self._steps(lab, scratch, flags):
            ended = self.sandbox.run(step, scratch, Access(visible), self.limits)
            if ended.exit_code != 0:
                return ended
            warnings += ended.stdout + ended.stderr
        return ended._replace(stdout="", stderr=warnings)

    def reaches(self, lab: Lab, own_object: Path, program: Path) -> set[Reach]:
        libraries = (Path(word) for word in self.build.toolchain["libraries"])
        archives = [*self.build.archives(lab), *(each for each in libraries if each.suffix == ".a")]
        return reaches(own_object.read_bytes(), program.read_bytes(), archives)

    def describe(self, found: set[Reach]) -> str:
        first = sorted(found)[:6]
        with scratch_folder() as scratch:
            command = ["c++filt", "-p", "--", *(reach.symbol[:300] for reach in first)]
            names = self.sandbox.run(command, scratch, Access(), self.limits).stdout.splitlines()
        by_kind: dict[str, list[str]] = {}
        for reach, name in zip(first, [*names, *(reach.symbol for reach in first[len(names) :])]):
            by_kind.setdefault(reach.what, []).append(name[:60])
        kinds = (f"it {what} ({', '.join(names)})" for what, names in by_kind.items())
        return f"it reaches outside its job: {'; '.join(kinds)}"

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

    def execute(self, files: Files, command: Sequence[str], access: Access) -> Ended:
        """Each run gets a fresh folder, so that it can leave nothing for the next."""
        visible = [*self.toolchain_folders(), *access.visible]
        with scratch_folder() as scratch:
            lay_out(files, scratch)
            (scratch / PROGRAM).chmod(0o755)
            access = access._replace(visible=visible, gpu=self.build.backend == "gpu")
            return self.sandbox.run(command, scratch, access, self.limits)

    def run(self, files: Files, seed: int, flags: Sequence[str], access: Access) -> Run:
        """common/harness/run/sealed.h has the other side."""
        with tempfile.TemporaryFile(buffering=0) as sealed, self._device() as device:
            sealed.write(seed.to_bytes(8, "little"))
            sealed.truncate(RESULT_BYTES)
            command = [f"./{PROGRAM}", f"--sealed={sealed.fileno()}", f"--device={device}", *flags]
            ended = self.execute(files, command, access._replace(open_files=[sealed.fileno()]))
            return Run(ended, result_in(os.pread(sealed.fileno(), RESULT_BYTES, 0)))
