"""Records Nsight Compute's counts for the kernels in this folder. It needs a GPU:

PYTHONPATH=scripts:tests python3 -m counts.nsight tests/counts/h100.json
"""

import csv
import hashlib
import json
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from labtool.base import machine
from labtool.base.files import scratch_folder
from labtool.build import Build

SOURCES = sorted(Path(__file__).parent.glob("*.cu"))
RECORDED = Path(__file__).with_name("h100.json")
METRICS = {
    "load_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "store_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "store_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "shared_wavefronts": "memory_l1_wavefronts_shared",
    "ideal_shared_wavefronts": "memory_l1_wavefronts_shared_ideal",
}


def digest(source):
    return hashlib.sha256(source.read_bytes()).hexdigest()[:16]


def counts_of(build, source):
    with scratch_folder() as scratch:
        command = ["ncu", "--clock-control=none", "--csv", "--page=raw", "--print-units=base"]
        command += ["--print-kernel-base=function", f"--log-file={scratch / 'counts.csv'}"]
        command += ["--metrics=" + ",".join(METRICS.values())]
        subprocess.run([*command, build.compile(source, None, scratch)], check=True)
        lines = (scratch / "counts.csv").read_text().splitlines()
    kernels = defaultdict(Counter)
    _units, *launches = csv.DictReader(line for line in lines if line.startswith('"'))
    for launch in launches:
        kernels[launch["Kernel Name"]].update(
            {name: int(launch[metric].replace(",", "")) for name, metric in METRICS.items()}
        )
    return kernels


def record(path):
    build = Build("gpu")
    build.prepare([])
    (card,) = machine.query_gpus(["name", "driver_version"])
    recording = card | {
        "nvcc": machine.output_of([build.toolchain["nvcc"], "--version"]).splitlines()[-2],
        "ncu": machine.output_of(["ncu", "--version"]).splitlines()[-1],
        "date": time.strftime("%Y-%m-%d"),
        "files": {
            source.name: {"digest": digest(source), "kernels": counts_of(build, source)}
            for source in SOURCES
        },
    }
    path.write_text(json.dumps(recording, indent=0) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
