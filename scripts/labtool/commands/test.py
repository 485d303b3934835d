"""scripts/lab test"""

from __future__ import annotations

import importlib.util
import os
import subprocess
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

from ..base import machine
from ..base.course import ROOT
from ..base.errors import CANNOT_RUN, FAILED, LabError
from ..base.files import locked
from ..build import Build, build_root


def python_with_pytest() -> str:
    """A private environment with the tests' packages; failing that, this Python's own pytest."""
    environment = build_root() / "venv"
    python = str(environment / "bin" / "python")
    wanted = (ROOT / "tests" / "requirements.txt").read_text()
    stamp = environment / "installed.txt"
    if stamp.exists() and stamp.read_text() == wanted:
        return python
    install = [
        python,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--disable-pip-version-check",
        "--retries=1",
        "-r",
        "tests/requirements.txt",
    ]
    if all(
        subprocess.run(step, cwd=ROOT).returncode == 0
        for step in ([sys.executable, "-m", "venv", str(environment)], install)
    ):
        stamp.write_text(wanted)
        return python
    if importlib.util.find_spec("pytest") is not None:
        return sys.executable
    raise LabError(
        "cannot install pytest. It needs the network, and: "
        f"{machine.install_command(['python3-venv'])}",
        CANNOT_RUN,
    )


def ctest_passes(build: Build) -> bool:
    print(f"C++ tests for {build.description}")
    try:
        with locked(build.folder):
            build.configure("-DLABS_TESTS=ON")
    except LabError as error:
        if "GTest" not in str(error):
            raise
        raise LabError(
            f"GoogleTest not found. Install it with: {machine.install_command(['libgtest-dev'])}",
            CANNOT_RUN,
        ) from None
    build.make(["all"])
    jobs = machine.parallel_jobs() if build.backend == "cpu" else 1
    return (
        subprocess.run(
            ["ctest", "--output-on-failure", "--no-tests=error", f"-j{jobs}"], cwd=build.folder
        ).returncode
        == 0
    )


def main(arguments: Namespace) -> int:
    if not (ROOT / "tests").is_dir():
        raise LabError("this copy of the labs has no tests; scripts/lab check checks your work")
    has_gpu = machine.gpu_count() > 0
    if not has_gpu:  # the GPU build is then only compiled, so one card's code will do
        os.environ.setdefault("CUDAARCHS", "75")
    with ThreadPoolExecutor(1) as pool:  # pip mostly waits for the network
        installing = pool.submit(python_with_pytest)
        passed = [ctest_passes(Build("cpu"))]
    python = installing.result()
    if has_gpu or arguments.slow:
        passed.append(ctest_passes(Build("gpu")))
    else:
        print(
            "skip: the C++ tests for the GPU, as there is none. --slow compiles them and the labs."
        )
    workers = min(8, machine.parallel_jobs() + 1)  # one more, since some tests wait for a limit
    parallel = (
        ["-n", str(workers)] if machine.output_of([python, "-c", "import xdist; print(1)"]) else []
    )
    extras = {"LABS_TEST_SLOW": arguments.slow, "LABS_TEST_SLURM": arguments.slurm}
    environment = os.environ | {name: "1" for name, wanted in extras.items() if wanted}
    passed.append(
        subprocess.run(
            [python, "-m", "pytest", *parallel, *arguments.rest], cwd=ROOT, env=environment
        ).returncode
        == 0
    )
    return 0 if all(passed) else FAILED
