"""scripts/lab doctor"""

from __future__ import annotations

import os
import re
import subprocess
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from ..base import machine
from ..base.course import ROOT
from ..base.errors import CANNOT_RUN, LabError
from ..base.files import scratch_folder
from ..base.terminal import paint
from ..build.cmake import nvcc_at_hand

FIELDS = [
    "name",
    "driver_version",
    "temperature.gpu",
    "power.draw",
    "power.limit",
    "clocks.sm",
    "clocks.max.sm",
    "pcie.link.gen.current",
    "pcie.link.width.current",
    "utilization.gpu",
    "memory.used",
    "memory.total",
    "mig.mode.current",
]

Gpu = dict[str, str]


class Problem(NamedTuple):
    kind: str
    cause: str
    fix: str


def show(name: str, value: str | Path | None) -> None:
    print(f"  {name:<13}{value or 'not found'}")


def first_line(command: list[str | Path]) -> str:
    return machine.output_of(command).partition("\n")[0]


def find_library(pattern: str, folders: list[Path]) -> str | None:
    folders = [
        *(Path(folder) for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder),
        *folders,
    ]
    for folder in folders:
        for path in sorted(folder.glob(f"{pattern}*")):
            return str(path)
    listed = re.search(
        rf"=> (\S*/{re.escape(pattern)}\S*)", machine.output_of(["/sbin/ldconfig", "-p"])
    )
    return listed[1] if listed else None


def show_software(nvcc: str | None, gpus: list[Gpu]) -> None:
    release = (
        re.search(r"release ([\d.]+)", machine.output_of([nvcc, "--version"])) if nvcc else None
    )
    toolkit = (
        [Path(nvcc).resolve().parents[1] / folder for folder in ("lib64", "lib")] if nvcc else []
    )
    compiler = machine.find_compiler()
    show("host", machine.describe_host())
    show("driver", gpus[0]["driver_version"] if gpus else None)
    show("libcuda", find_library("libcuda.so", [Path("/usr/lib/wsl/lib")]))
    show("toolkit", f"CUDA {release[1]}, {nvcc}" if release else nvcc)
    show("libcudart", find_library("libcudart", toolkit))
    show("compiler", first_line([compiler, "--version"]) if compiler else None)
    show("cmake", first_line(["cmake", "--version"]))
    for index, gpu in enumerate(gpus):
        show(
            f"GPU {index}",
            f"{gpu['name']}, {gpu['memory.used']} of {gpu['memory.total']} MiB in use",
        )
        show(
            "",
            f"{gpu['temperature.gpu']} C, {gpu['power.draw']} of {gpu['power.limit']} W, "
            f"clock {gpu['clocks.sm']} of {gpu['clocks.max.sm']} MHz, PCIe "
            f"Gen{gpu['pcie.link.gen.current']} x{gpu['pcie.link.width.current']}",
        )


def compile_problem(output: str) -> Problem:
    if rejected := re.search(r"unsupported (?:GNU|clang) version[^\n]*", output):
        return Problem(
            "host_compiler",
            f"nvcc rejects this compiler: {rejected[0].split(' The nvcc flag')[0]}",
            "install one that it accepts, name it with, say, export CUDAHOSTCXX=g++-12, and "
            "delete the build folder",
        )
    if unknown := re.search(
        r"Unsupported gpu architecture '(\w+)'|Value '(sm_\w+)' is not defined", output
    ):
        return Problem(
            "no_code_for_card",
            f"this nvcc cannot make machine code for {unknown[1] or unknown[2]}",
            "use a newer toolkit for a new card, or CUDA 12 for one older than the T4",
        )
    return Problem(
        "nvcc",
        f"nvcc cannot build the probe: {output.strip()[-600:]}",
        "reinstall the CUDA toolkit",
    )


def probe(nvcc: str | None, gpus: list[Gpu]) -> Problem | None:
    if nvcc is None and not gpus:
        return Problem(
            "no_driver",
            "no NVIDIA driver is installed",
            "if this machine has an NVIDIA card, install its driver",
        )
    if nvcc is None:
        return Problem(
            "no_toolkit",
            "the driver is there, but nvcc is not",
            "with driver 580 or later, scripts/lab run fetches it. Or install the CUDA toolkit; "
            "on a cluster try: module load cuda",
        )
    cards = [gpu["compute_cap"].replace(".", "") for gpu in machine.query_gpus(["compute_cap"])]
    flags = [f"-arch=sm_{cards[0]}"] if cards and cards[0].isdecimal() else []
    flags += [f"-ccbin={os.environ['CUDAHOSTCXX']}"] if os.environ.get("CUDAHOSTCXX") else []
    with scratch_folder() as scratch:
        command = [
            nvcc,
            "-std=c++17",
            f"-I{ROOT / 'common'}",
            *flags,
            "-o",
            str(scratch / "probe"),
            str(Path(__file__).with_name("probe.cu")),
        ]
        built = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if built.returncode != 0:
            return compile_problem(built.stdout + built.stderr)
        answer = machine.output_of([scratch / "probe"]).splitlines()
    if answer == ["ok"]:
        return None
    return (
        Problem(*answer)
        if len(answer) == 3
        else Problem(
            "hung",
            "the probe kernel crashed or gave no answer in 60 s",
            "look at `nvidia-smi` and `dmesg`; the GPU may need a reboot",
        )
    )


def cautions(gpus: list[Gpu]) -> list[Problem]:
    def number(text: str) -> float:
        return float(text) if re.fullmatch(r"[\d.]+", text) else 0

    found = []
    if (
        os.environ.get("WSL_DISTRO_NAME")
        or "microsoft" in machine.system_file("/proc/version").lower()
    ):
        found.append(
            Problem(
                "wsl2",
                "WSL2 caps pinned memory, and has no prefetch or oversubscription",
                "sizes shrink and those tasks skip; check them with --backend cpu. Install "
                "the driver in Windows only",
            )
        )
    for index, gpu in enumerate(gpus):
        if gpu["mig.mode.current"] == "Enabled":
            found.append(
                Problem(
                    "mig",
                    f"GPU {index} is cut into MIG slices, so you get a part of its SMs, "
                    "memory and bandwidth",
                    "expect lower figures; pick a slice by setting CUDA_VISIBLE_DEVICES to "
                    "a UUID from `nvidia-smi -L`",
                )
            )
        if (
            number(gpu["utilization.gpu"]) > 20
            or number(gpu["memory.used"]) > number(gpu["memory.total"]) / 2
        ):
            found.append(
                Problem(
                    "busy",
                    f"GPU {index} is busy: {gpu['utilization.gpu']}% load, "
                    f"{gpu['memory.used']} MiB in use",
                    "timings will be off; see who uses it with `nvidia-smi`, and wait or "
                    "pick another with --device",
                )
            )
    return found


def main(_: Namespace) -> int:
    nvcc, gpus = nvcc_at_hand(), machine.query_gpus(FIELDS)
    show_software(nvcc, gpus)
    problem = probe(nvcc, gpus)
    show("probe kernel", paint("did not run", "fail") if problem else paint("ran", "pass"))
    for heading, found in [("Problem", [problem] if problem else []), ("Caution", cautions(gpus))]:
        for kind, cause, fix in found:
            print(f"\n{paint(heading, 'bold')} [{kind}]: {cause}.\n  Fix: {fix}.")
    try:
        machine.require_build_tools()
    except LabError as error:
        print(f"\n{paint('Problem', 'bold')} [tools]: {error}")
        return CANNOT_RUN
    if problem is None:
        print("\nThe GPU is ready.")
        return 0
    print("\nThe GPU cannot be used. The CPU backend can: scripts/lab check --backend cpu")
    return CANNOT_RUN if gpus else 0
