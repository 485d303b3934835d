"""Starts a one-node Slurm of its own on loopback. Run with: scripts/lab test --slurm"""

import os
import socket
import subprocess
import time

import pytest
from support import grade, lab, needs, run, solution, starter, write_tree

pytestmark = [
    pytest.mark.skipif(
        not os.environ.get("LABS_TEST_SLURM"), reason="optional: scripts/lab test --slurm"
    ),
    pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root"),
    needs("slurmctld", "slurmd", "sbatch", "munged", "bwrap"),
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    host = socket.gethostname().split(".")[0]
    write_tree(
        tmp_path,
        {
            "munge.key": os.urandom(128),
            "state/empty": "",
            "spool/empty": "",
            "slurm.conf": f"""
ClusterName=labs
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={free_port()}
SlurmdPort={free_port()}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={tmp_path}/munge.socket
StateSaveLocation={tmp_path}/state
SlurmdSpoolDir={tmp_path}/spool
SlurmctldPidFile={tmp_path}/slurmctld.pid
SlurmdPidFile={tmp_path}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
""",
        },
    )
    (tmp_path / "munge.key").chmod(0o600)
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    files = [
        f"--{name}={tmp_path}/munge.{name.split('-')[0]}"
        for name in ("socket", "key-file", "pid-file", "seed-file", "log-file")
    ]
    daemons = []
    try:
        for command in (
            ["munged", "--foreground", "--force", *files],
            ["slurmctld", "-D"],
            ["slurmd", "-D"],
        ):
            daemons.append(subprocess.Popen(command))
            time.sleep(1)
        for _ in range(60):
            if "idle" in run("sinfo").stdout:
                break
            time.sleep(1)
        assert "idle" in run("sinfo").stdout
        yield
    finally:
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()


def test_a_job_array_gathers_the_same_grades(cpu, cluster, tmp_path):
    submissions = write_tree(
        tmp_path / "class",
        {
            "a/devinfo.cu": solution(1),
            "b/devinfo.cu": starter(1),
            "b/kernel_timing.cu": solution(7),
            "c/devinfo.cu": "oops",
        },
    )
    both = ["--labs", "1", "7"]
    refused = lab(
        "grade",
        submissions,
        "--out",
        tmp_path / "there",
        "--backend=cpu",
        "--slurm",
        "--sbatch=-p nowhere",
    )
    assert refused.returncode == 1 and "partition" in refused.stderr
    assert grade(submissions, tmp_path / "there", "--slurm", "--jobs=2", *both) == {
        "a": "110",
        "b": "110",
        "c": "0",
    }
    assert len(list(tmp_path.glob("there/work/slurm/task-*.log"))) == 2
    grade(submissions, tmp_path / "here", *both)
    assert (tmp_path / "here/grades.csv").read_bytes() == (
        tmp_path / "there/grades.csv"
    ).read_bytes()
