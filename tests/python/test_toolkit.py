"""Without a usable nvcc, the build fetches one. These use small stand-ins for the wheels."""

import os
import re
import shutil
import zipfile

import pytest
from support import ROOT, run

PINS = re.findall(r"(nvidia-[a-z-]+)==([\d.]+)", (ROOT / "scripts/cmake/Toolkit.cmake").read_text())


def write_wheels(folder):
    folder.mkdir(parents=True)
    for name, version in PINS:
        stem = f"{name.replace('-', '_')}-{version}"
        with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(
                f"{stem}.dist-info/METADATA",
                f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            )
            wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            for place in ["bin/nvcc", "nvvm/bin/cicc", "include/cuda_runtime_api.h", name]:
                wheel.writestr(f"nvidia/cu13/{place}", "")


@pytest.fixture
def configure(tmp_path):
    """Runs CMake with an nvcc that fails, and with no index for pip to ask."""

    def configured(**environment):
        command = ["cmake", "-S", ROOT, "-B", tmp_path, "-DLABS_BACKEND=cpu"]
        offline = {"CUDACXX": shutil.which("false"), "PIP_NO_INDEX": "1", "LABS_FETCH_TOOLKIT": ""}
        return run(*command, **offline, **environment)

    return configured


def test_it_is_fetched_once_and_says_what_how_large_and_whose(configure, tmp_path):
    write_wheels(tmp_path / "index")
    first = configure(PIP_FIND_LINKS=str(tmp_path / "index"))
    assert first.returncode == 0, first.stderr
    assert all(part in first.stdout for part in ["CUDA 13.", " MB", "NVIDIA's licence"])
    toolkit = tmp_path / "toolkit/nvidia/cu13"
    assert os.access(toolkit / "bin/nvcc", os.X_OK) and not (toolkit / "nvidia-cuda-cupti").exists()
    assert str(toolkit / "bin/nvcc") in (tmp_path / "toolchain.json").read_text()
    second = configure()
    assert second.returncode == 0 and "NVIDIA" not in second.stdout


def test_offline_it_says_how_to_bring_the_wheels(configure, tmp_path):
    offline = configure()
    assert (
        offline.returncode != 0 and "pip download --no-deps --dest wheels nvidia-" in offline.stderr
    )
    assert str(tmp_path / "toolkit/wheels") in offline.stderr
    write_wheels(tmp_path / "toolkit/wheels")
    assert configure().returncode == 0
