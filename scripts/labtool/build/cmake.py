"""One CMake build for each backend, and compiling single files against it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from ..base import machine
from ..base.course import ROOT, Lab, all_labs, shown
from ..base.errors import CANNOT_RUN, CompileError, LabError
from ..base.files import digest_of, encode_text, locked, read_json_or_empty, read_text, write_json
from ..base.terminal import note, show_progress

Command = list[str]
KEEP_THE_FUNCTIONS = "The driver calls your functions: keep their names and parameter types."
UNKNOWN_NAME = re.compile(
    r"undeclared identifier '(cuda|__)"
    r"|[‘'](cuda|__)\w+[’'] (was not declared|has not been|does not name)"
)


def build_root() -> Path:
    return Path(os.environ.get("LABS_BUILD_DIR") or ROOT / "build").absolute()


def shared_sources() -> list[Path]:
    """What the harness and the runtime are built from."""
    folders = (ROOT / "common", ROOT / "scripts" / "cmake")
    walked = (
        Path(top, name) for folder in folders for top, _, names in os.walk(folder) for name in names
    )
    return [ROOT / "CMakeLists.txt", *sorted(walked)]


def unsupported_library(output: str) -> str:
    """The error for NVIDIA's own headers. See the end of common/cpu/include/cuda_runtime.h."""
    includes, poisoned, _ = output.partition("poisoned")
    if not poisoned:
        return ""
    places = re.findall(r"(?:from |^)(\S+:\d+)[,:]", includes, re.MULTILINE)
    own = next((place for place in places if "/include/" not in place), "")
    headers = re.findall(r"/include/([\w/.]+):", includes)
    return f"{own}: error: the CPU backend does not support NVIDIA's {', '.join(headers)}"


class Build:
    def __init__(self, backend: str) -> None:
        self.backend = machine.choose_backend(backend)
        # A folder of its own, so that objects from a build with managed memory are never reused.
        self._managed = self.backend == "cpu" or machine.managed_memory_allowed()
        self.folder = build_root() / (self.backend + ("" if self._managed else "-no-managed"))

    @property
    def description(self) -> str:
        return "the GPU" if self.backend == "gpu" else "the CPU backend"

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
        if first:
            note(f"Building for {self.description}. The first time takes a minute or two.")
            command += [
                f"-DLABS_BACKEND={self.backend}",
                f"-DLABS_MANAGED_MEMORY={'ON' if self._managed else 'OFF'}",
            ]
            command += ["-GNinja"] if shutil.which("ninja") else []
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            cache.unlink(missing_ok=True)
            raise LabError(
                f"CMake cannot set up the build (scripts/lab doctor may say why):\n{done.stderr}",
                CANNOT_RUN,
            )
        for message in re.findall(r"^-- Labs: (.*)", done.stdout, re.MULTILINE):
            note(f"  {message}")

    def make(self, targets: Sequence[str]) -> None:
        with locked(self.folder):
            self.configure()
            self._make(targets)

    def _make(self, targets: Sequence[str]) -> None:
        command = ["cmake", "--build", str(self.folder), "-j", str(machine.parallel_jobs())]
        log = []
        with subprocess.Popen(
            [*command, "--target", *targets],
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
            raise CompileError(", ".join(targets), "".join(log))

    def prepare(self, labs: Sequence[Lab]) -> None:
        """Builds what a single file links against. When nothing changed, CMake is not started."""
        base = "labs_harness" if self.backend == "gpu" else "labs_runtime"
        targets = [f"{lab.name}_driver" for lab in labs] or [base]
        targets += ["cudacpu_compile"] if self.backend == "cpu" else []
        sources = shared_sources() + [lab.folder / "main.cu" for lab in all_labs()]
        state = [(str(path), path.stat().st_mtime_ns) for path in sources]
        signature = digest_of(repr(state).encode())
        with locked(self.folder):
            stamps = read_json_or_empty(self.folder / "prepared.json")
            cleaned = not all(path.exists() for lab in labs for path in self.archives(lab))
            if cleaned or any(stamps.get(target) != signature for target in targets):
                self.configure("-DLABS_BACKEND=" + self.backend)  # finds a lab that was added
                self._make(targets)
                write_json(
                    self.folder / "prepared.json", stamps | dict.fromkeys(targets, signature)
                )

    def archives(self, lab: Lab | None) -> list[Path]:
        return (
            []
            if lab is None
            else [self.folder / f"lib{lab.name}_driver.a", self.folder / "liblabs_harness.a"]
        )

    def steps(self, source: str, lab: Lab | None, flags: Sequence[str] = ()) -> list[Command]:
        """Commands that turn `source` into `program`, beside it. prepare() comes first."""
        toolchain = read_json_or_empty(self.folder / "toolchain.json")
        folder = Path(source).parent
        target, program = str(folder / "program.o"), str(folder / "program")
        steps = [[*toolchain["compile"], *flags, "-o", target, "-c", source]]
        steps += [[*toolchain["guard"], target]] if toolchain["guard"] else []
        archives = map(str, self.archives(lab))
        return [
            *steps,
            [toolchain["linker"], target, "-o", program, *archives, *toolchain["libraries"]],
        ]

    def compile(
        self, source: Path, lab: Lab | None, scratch: Path, warn: Callable[[str], None] = note
    ) -> Path:
        """Builds `source` in `scratch`, against the lab's driver if there is one."""
        # A copy may have any encoding or extension. #line keeps the name in every message.
        name = shown(source).replace("\\", "\\\\").replace('"', '\\"')
        copy = scratch / "source.cu"
        copy.write_bytes(encode_text(f'#line 1 "{name}"\n{read_text(source)}\n'))
        for step in self.steps(str(copy), lab, [f"-I{source.absolute().parent}"]):
            done = subprocess.run(step, capture_output=True, text=True, errors="replace")
            output = done.stdout + done.stderr
            if done.returncode != 0:
                raise CompileError(shown(source), self._explained(output, lab))
            if output:
                warn(output.rstrip())
        return scratch / "program"

    def _explained(self, output: str, lab: Lab | None) -> str:
        if lab is not None and "undefined reference" in output:
            return output + KEEP_THE_FUNCTIONS
        if self.backend == "gpu":
            return output
        if library := unsupported_library(output):
            return library
        if UNKNOWN_NAME.search(output) or re.search("No such file|file not found", output):
            return (
                f"{output}If that is CUDA's and spelled right, the CPU backend does not support it."
            )
        return output
