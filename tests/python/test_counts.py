"""The counts are held to what Nsight Compute measured on an H100."""

import json

import pytest
from counts.nsight import METRICS, RECORDED, SOURCES, digest
from support import lab


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.stem)
def test_counts_are_within_2_percent_of_the_h100s(cpu, source):
    recorded = json.loads(RECORDED.read_text())["files"][source.name]
    assert recorded["digest"] == digest(source), "the kernels changed: record them again"
    done = lab("profile", source, "--json")
    assert done.returncode == 0, done.stderr
    counted = {kernel["name"]: kernel for kernel in json.loads(done.stdout)["kernels"]}
    assert counted.keys() == recorded["kernels"].keys() and len(counted) >= 20
    misses = [
        f"{name} {metric}: {counted[name][metric]}, not {measured[metric]}"
        for name, measured in recorded["kernels"].items()
        for metric in METRICS
        if abs(counted[name][metric] - measured[metric]) > 0.02 * measured[metric]
    ]
    assert misses == []
