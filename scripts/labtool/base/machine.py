"""What this machine has: a GPU, a toolkit, the tools that a build needs."""

from __future__ import annotations

import ctypes
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .errors import CANNOT_RUN, LabError

# Debian's name for a package, then Fedora's and Arch's where they differ.
OTHER_NAMES = {
    "g++": ("gcc-c++", "gcc"),
    "libgtest-dev": ("gtest-devel", "gtest"),
    "python3-venv": ("python3", "python"),
}


def output_of(command: Sequence[str | Path]) -> str:
    """The command's standard output, or "" if it is missing or fails."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""


def system_file(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def install_command(packages: Sequence[str]) -> str:
    for index, command in enumerate(("dnf install", "pacman -S")):
        if shutil.which(command.split()[0]):
            names = [OTHER_NAMES[name][index] if name in OTHER_NAMES else name for name in packages]
            return f"sudo {command} {' '.join(names)}"
    return f"sudo apt-get install {' '.join(packages)}"


def find_nvcc() -> str | None:
    search = os.pathsep.join([os.environ.get("PATH", ""), "/usr/local/cuda/bin", "/opt/cuda/bin"])
    return shutil.which(os.environ.get("CUDACXX") or "nvcc", path=search)


def find_compiler() -> str | None:
    names = [os.environ["CXX"].split()[0]] if os.environ.get("CXX") else ["c++", "g++", "clang++"]
    return next(filter(None, map(shutil.which, names)), None)


def require_build_tools() -> None:
    found = {
        "cmake": shutil.which("cmake"),
        "g++": find_compiler(),
        "make": shutil.which("ninja") or shutil.which("make"),
        "binutils": shutil.which("addr2line"),
    }
    missing = [package for package, path in found.items() if not path]
    if missing:
        raise LabError(
            f"{', '.join(missing)} not found. Install with: {install_command(missing)}", CANNOT_RUN
        )


def ask_driver(question: str) -> int:
    """The number that one of the driver's own functions gives, or 0."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    answer = ctypes.c_int(0)
    answered = driver.cuInit(0) == 0 and driver[question](ctypes.byref(answer)) == 0
    return answer.value if answered else 0


def gpu_count() -> int:
    return ask_driver("cuDeviceGetCount")


def choose_backend(wanted: str) -> str:
    if wanted != "auto":
        return wanted
    if gpu_count() == 0:
        return "cpu"
    # The toolkit that the build fetches is CUDA 13.
    return "gpu" if find_nvcc() or ask_driver("cuDriverGetVersion") >= 13000 else "cpu"


def managed_memory_allowed() -> bool:
    setting = os.environ.get("LABS_MANAGED_MEMORY") or "ON"
    if setting.upper() not in ("ON", "1", "YES", "TRUE", "OFF", "0", "NO", "FALSE"):
        raise LabError(f"LABS_MANAGED_MEMORY is '{setting}'; it must be ON or OFF")
    return setting.upper() in ("ON", "1", "YES", "TRUE")


def query_gpus(fields: Sequence[str]) -> list[dict[str, str]]:
    listing = output_of(
        ["nvidia-smi", f"--query-gpu={','.join(fields)}", "--format=csv,noheader,nounits"]
    )
    return [dict(zip(fields, line.split(", "))) for line in listing.splitlines()]


def memory_bytes(field: str) -> int:
    found = re.search(rf"^{field}:\s+(\d+)", system_file("/proc/meminfo"), re.MULTILINE)
    return int(found[1]) << 10 if found else 0


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_jobs() -> int:
    """A compiler takes up to half a gigabyte, and small machines have more cores than that."""
    return max(1, min(core_count(), 16, memory_bytes("MemAvailable") >> 29))


def describe_host() -> str:
    model = re.search(r"^model name\s*: (.*)", system_file("/proc/cpuinfo"), re.MULTILINE)
    processor = model[1] if model else os.uname().machine
    return f"{processor}, {core_count()} cores, {memory_bytes('MemTotal') / 2**30:.0f} GiB"
