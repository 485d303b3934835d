"""Grades as a Slurm job array. Each of its tasks runs this module on a share of the files."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ..base import machine
from ..base.course import ROOT
from ..base.errors import CANNOT_RUN, FAILED, LabError
from ..base.files import read_json_or_empty, write_atomically, write_json
from ..base.terminal import count, note
from .workspace import Job, Settings, Workspace

FILES_A_TASK = 10
MOST_TASKS = 200


def grade_on_cluster(
    workspace: Workspace, jobs: list[Job], tasks: int | None, sbatch_flags: str
) -> None:
    if shutil.which("sbatch") is None:
        raise LabError("sbatch was not found: run this on the cluster's login node", CANNOT_RUN)
    folder = workspace.out.absolute() / "work" / "slurm"
    tasks = min(tasks or -(-len(jobs) // FILES_A_TASK), MOST_TASKS, len(jobs))
    plan = {
        "out": str(workspace.out.absolute()),
        "settings": workspace.settings,
        "shares": [jobs[i::tasks] for i in range(tasks)],
    }
    write_json(folder / "plan.json", plan)
    worker = [
        "env",
        f"PYTHONPATH={ROOT / 'scripts'}",
        sys.executable,
        "-Xutf8",
        "-m",
        __name__,
        str(folder / "plan.json"),
    ]
    write_atomically(folder / "task.sh", f"#!/bin/sh\nexec {shlex.join(worker)}\n")
    gpu = ["--gres=gpu:1"] if workspace.settings.backend == "gpu" else []
    command = [
        "sbatch",
        "--wait",
        "--job-name=lab-grade",
        f"--array=0-{tasks - 1}",
        f"--chdir={folder}",
        "--output=task-%a.log",
        *gpu,
    ]
    note(f"Waiting for a Slurm array of {count(tasks, 'task')}; squeue shows its progress.")
    done = subprocess.run(
        [*command, *shlex.split(sbatch_flags), str(folder / "task.sh")],
        capture_output=True,
        text=True,
    )
    missing = sum(not (workspace.verdict(job) or workspace.fault(job)) for job in jobs)
    if missing:
        reason = done.stderr.strip() or f"see the logs in {folder}"
        raise LabError(
            f"Slurm left {count(missing, 'file')} ungraded: {reason}\nRun the same command "
            "again to finish.",
            FAILED,
        )


def run_task(plan_file: Path) -> None:
    plan = read_json_or_empty(plan_file)
    workspace = Workspace(Path(plan["out"]), Settings(*plan["settings"]))
    share = [Job(*job) for job in plan["shares"][int(os.environ["SLURM_ARRAY_TASK_ID"])]]
    cores = int(os.environ.get("SLURM_CPUS_ON_NODE", "1"))
    workspace.grade(
        [job for job in share if not workspace.verdict(job)], min(cores, machine.parallel_jobs())
    )


if __name__ == "__main__":
    try:
        run_task(Path(sys.argv[1]))
    except LabError as error:
        sys.exit(f"lab: {error}")
