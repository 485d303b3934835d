"""Stand-ins for nvcc and nvidia-smi. The real probe runs, on the CPU backend's virtual device."""

import os
import sys

import pytest
from support import ROOT, lab, write_tree

HEALTHY = {
    "name": "Tesla T4",
    "driver_version": "550.54",
    "compute_cap": "7.5",
    "memory.total": "15360",
    "mig.mode.current": "[N/A]",
    "temperature.gpu": "41",
}


@pytest.fixture(scope="module")
def probe(cpu, tmp_path_factory):
    return cpu.compile(
        ROOT / "scripts/labtool/commands/probe.cu", None, tmp_path_factory.mktemp("probe")
    )


def doctor(tmp_path, probe, smi=None, nvcc_error="", **environment):
    write_tree(
        tmp_path,
        {
            "nvidia-smi": (
                f"#!{sys.executable}\nimport sys\nvalues = {HEALTHY | (smi or {})!r}\nprint(', "
                "'.join(values.get(f, '0') for f in sys.argv[1].split('=')[1].split(',')))\n"
            ),
            "nvcc": (
                f"#!{sys.executable}\nimport shutil, sys\nif '--version' in sys.argv: "
                f"print('release 12.4'); sys.exit()\nif {nvcc_error!r}: "
                f"sys.exit({nvcc_error!r})\nshutil.copy({str(probe)!r}, "
                "sys.argv[sys.argv.index('-o') + 1])\n"
            ),
        },
    )
    for name in ("nvidia-smi", "nvcc"):
        (tmp_path / name).chmod(0o755)
    return lab("doctor", PATH=f"{tmp_path}:{os.environ['PATH']}", CUDACXX="", **environment)


def test_a_healthy_machine(probe, tmp_path):
    done = doctor(tmp_path, probe)
    assert done.returncode == 0 and "The GPU is ready" in done.stdout and "Fix:" not in done.stdout
    assert all(
        fact in done.stdout for fact in ("550.54", "CUDA 12.4", "Tesla T4", "41 C", "libcudart")
    )


@pytest.mark.parametrize(
    ("kind", "exit_code", "setup"),
    [
        ("no_driver", 77, {"LABS_CPU_DEVICE": "start_error=35,driver=0"}),
        ("old_driver", 77, {"LABS_CPU_DEVICE": "start_error=35,driver=12020"}),
        ("ptx_too_new", 77, {"LABS_CPU_DEVICE": "launch_error=222"}),
        ("no_code_for_card", 77, {"LABS_CPU_DEVICE": "launch_error=209"}),
        (
            "no_code_for_card",
            77,
            {"nvcc_error": "nvcc fatal   : Unsupported gpu architecture 'sm_61'"},
        ),
        (
            "host_compiler",
            77,
            {
                "nvcc_error": (
                    "#error -- unsupported GNU version! gcc versions later than 12 are not "
                    "supported!"
                )
            },
        ),
        ("hidden_gpu", 77, {"LABS_CPU_DEVICE": "devices=0", "CUDA_VISIBLE_DEVICES": ""}),
        (
            "job_without_gpu",
            77,
            {"LABS_CPU_DEVICE": "devices=0", "CUDA_VISIBLE_DEVICES": "", "SLURM_JOB_ID": "5"},
        ),
        ("busy", 77, {"LABS_CPU_DEVICE": "start_error=46"}),
        ("busy", 0, {"smi": {"utilization.gpu": "97"}}),
        ("wsl2", 0, {"WSL_DISTRO_NAME": "Ubuntu"}),
        ("mig", 0, {"smi": {"mig.mode.current": "Enabled"}}),
    ],
)
def test_each_trouble_is_told_apart(kind, exit_code, setup, probe, tmp_path):
    done = doctor(tmp_path, probe, **setup)
    assert f"[{kind}]" in done.stdout and done.stdout.count("Fix:") == 1
    assert done.returncode == exit_code
