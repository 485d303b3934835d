"""The labs: whatever folders labs/ holds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .errors import LabError
from .files import read_text

ROOT = Path(__file__).resolve().parents[3]
# What editors, compilers and version control leave lying in a folder.
LITTER = re.compile(
    r"(.*/)?([.#].*|__pycache__/.*|build/.*|a\.out|.*(~|\.(bak|orig|rej|new|swp|o|ptx|cubin)))"
)


# A course's own lab of the same number or name goes before one of these.
ON_KERNELS = (
    "09_coalescing",
    "10_reduction",
    "11_histogram",
    "12_matmul",
    "13_convolution",
    "14_scan",
    "15_softmax",
    "16_tensor_cores",
)


class Lab(NamedTuple):
    name: str  # such as 06_stream_overlap

    @property
    def number(self) -> int:
        return int(self.name.split("_")[0])

    @property
    def short_name(self) -> str:
        return self.name.split("_", 1)[1]

    @property
    def file_name(self) -> str:
        return f"{self.short_name}.cu"

    @property
    def folder(self) -> Path:
        return ROOT / "labs" / self.name

    @property
    def solution_folder(self) -> Path:
        return ROOT / "solutions" / self.name

    @property
    def is_optional(self) -> bool:
        return (self.folder / "optional.txt").exists()

    @property
    def uses_sm_90a(self) -> bool:
        return b"\n// USES SM_90A" in b"\n" + (self.folder / "main.cu").read_bytes()

    @property
    def word(self) -> str:
        """What names it in a command: its number, unless the course has its own lab of that one."""
        return str(self.number) if find_lab(str(self.number)) == self else self.name

    def source(self, solution: bool = False) -> Path:
        path = (self.solution_folder if solution else self.folder) / self.file_name
        if solution and not path.exists():
            raise LabError(f"this copy of the labs has no solution of {self.name}")
        return path

    def driver_files(self) -> list[Path]:
        return [self.folder / "main.cu", *sorted(self.folder.glob("driver/[!.]*.h"))]

    def driver_text(self) -> str:
        return "\n".join(map(read_text, self.driver_files()))

    def other_files(self, solution: bool = False) -> list[Path]:
        """All in its folder but main.cu and the student's file: texts, headers and pictures."""
        folder = self.solution_folder if solution else self.folder
        return [
            path
            for path in sorted(folder.rglob("*"))
            if path.is_file()
            and path not in (folder / "main.cu", folder / self.file_name)
            and not LITTER.fullmatch(str(path.relative_to(folder)))
            and not is_executable(path)
        ]

    def inputs(self, solution: bool = False) -> list[Path]:
        """Those of its other files that a compiler may read."""
        texts = (".md", ".py")
        others = self.other_files(solution)
        return [path for path in others if path.suffix not in texts and path.name != "expected.txt"]


def is_executable(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def version() -> str:
    """CMakeLists.txt is in every copy, and names the packages too."""
    found = re.search(r"project\(\w+ VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text("utf-8"))
    return found[1] if found else "unknown"


def all_labs() -> list[Lab]:
    drivers = sorted((ROOT / "labs").glob("[0-9]*_*/main.cu"))
    return [Lab(driver.parent.name) for driver in drivers]


def required_labs() -> list[Lab]:
    return [lab for lab in all_labs() if not lab.is_optional]


def find_lab(word: str) -> Lab:
    name = re.sub(r"[-\s]", "_", Path(word).name.lower()).removesuffix(".cu")
    labs = all_labs()
    for lab in sorted(labs, key=lambda lab: lab.name in ON_KERNELS):
        if name in (lab.name, lab.short_name) or (name.isdecimal() and int(name) == lab.number):
            return lab
    raise LabError(f"there is no lab '{word}'; choose from {', '.join(lab.name for lab in labs)}")


def find_labs(words: Sequence[str] | None) -> list[Lab]:
    return list(dict.fromkeys(find_lab(word) for word in words)) if words else all_labs()


def shown(path: Path) -> str:
    """The path as the user would type it from where they are."""
    path = path.absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
