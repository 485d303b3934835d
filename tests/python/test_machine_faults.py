"""A fault of the machine is tried again, then left for review, and never remembered."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from labtool.grading.judging.limits import process_tree
from support import ROOT, edited, grade, needs, read_csv, solution, write_tree

pytestmark = [needs("bwrap"), pytest.mark.usefixtures("cpu")]


def class_of(tmp_path, **texts):
    return write_tree(tmp_path / "class", {f"{name}/devinfo.cu": t for name, t in texts.items()})


def with_task_1(code):
    return "#include <unistd.h>\n" + edited(
        solution(1), 1, "return count;", f"{code}; return count;"
    )


def test_a_full_temporary_folder(tmp_path):
    submissions = class_of(tmp_path, right=solution(1), wrong=solution(1) + "oops")
    small = tmp_path / "small"
    small.mkdir()
    # A file system of 600 kB, which only this command sees.
    cramped = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=600k none "$TMPDIR" && "$@"',
        "-",
    ]
    environment = os.environ | {"TMPDIR": str(small)}
    if subprocess.run([*cramped, "true"], env=environment).returncode != 0:
        pytest.skip("cannot mount a small file system")
    command = [
        ROOT / "scripts/lab",
        "grade",
        submissions,
        "--out",
        tmp_path / "out",
        "--backend=cpu",
    ]
    done = subprocess.run(
        [*cramped, sys.executable, *command], env=environment, capture_output=True
    )
    assert done.returncode == 0 and done.stdout.count(b"No space left on device") == 2
    assert [row["total"] for row in read_csv(tmp_path / "out/grades.csv")] == ["", ""]
    assert grade(submissions, tmp_path / "out") == {"right": "110", "wrong": "0"}


@pytest.mark.parametrize(
    ("failure", "times", "total"),
    [
        ("echo 'devinfo.cu:9:1: error: expected ; at end of input' >&2; exit 1", 1, "110"),
        ("kill -9 $$", 2, "110"),
        ("echo 'devinfo.cu:9:1: fatal error: Disk quota exceeded' >&2; exit 1", 99, ""),
        ("echo 'ld: cannot find liblabs_harness.a' >&2; exit 1", 99, ""),
    ],
)
def test_a_tool_that_fails_for_one_student(failure, times, total, tmp_path):
    submissions = class_of(tmp_path, unlucky=solution(1) + "// unlucky", lucky=solution(1))
    wrapper = f"""#!/bin/sh
if grep -qs unlucky devinfo.cu && [ "$(wc -l < {tmp_path}/failures)" -lt {times} ]; then
  echo >> {tmp_path}/failures; {failure}
fi
exec {shutil.which("prlimit")} "$@"
"""
    write_tree(tmp_path, {"bin/prlimit": wrapper, "failures": ""})
    (tmp_path / "bin/prlimit").chmod(0o755)
    path = f"{tmp_path}/bin:{os.environ['PATH']}"
    totals = grade(submissions, tmp_path / "out", "--no-sandbox", PATH=path)
    assert totals == {"lucky": "110", "unlucky": total} and (tmp_path / "failures").read_text()
    assert grade(submissions, tmp_path / "out")["unlucky"] == "110"


def test_a_machine_that_is_paused_past_the_limit(tmp_path):
    started = tmp_path / "started"
    submissions = class_of(
        tmp_path, al=with_task_1(f'fclose(fopen("{started}", "w")); usleep(300000)')
    )
    flags = ["--out", tmp_path / "out", "--backend=cpu", "--no-sandbox", "--timeout=24"]
    with subprocess.Popen(
        [sys.executable, ROOT / "scripts/lab", "grade", submissions, *flags]
    ) as grader:
        while not started.exists() and grader.poll() is None:
            time.sleep(0.01)
        frozen = process_tree(grader.pid)
        for sent, seconds in ((signal.SIGSTOP, 5), (signal.SIGCONT, 0)):
            for process in frozen:
                with suppress(ProcessLookupError):  # one that woke first may have ended it
                    os.kill(process.pid, sent)
            time.sleep(seconds)
    assert read_csv(tmp_path / "out/grades.csv")[0]["total"] == "110"


def test_a_task_that_hogs_or_hangs_costs_that_task_only(tmp_path):
    hog = "for (int i = 0; i < 300; ++i) { static volatile char* p; p = (char*)malloc(10 << 20); "
    submissions = class_of(
        tmp_path,
        hog=with_task_1(hog + "memset((char*)p, 1, 10 << 20); } sleep(100)"),
        sleeper=with_task_1("sleep(100)"),
        pretender="#error No space left on device\n" + solution(1),
    )
    totals = grade(submissions, tmp_path / "out", "--timeout=60")
    assert totals == {"hog": "76.67", "sleeper": "76.67", "pretender": "0"}
    assert "limit of 2048 MiB of memory" in (tmp_path / "out/feedback/hog.txt").read_text()


def test_only_what_nvcc_refuses_is_a_zero(tmp_path):
    texture = "__global__ void k(float* v) { *v = tex1Dfetch<float>(1, 0); }\n"
    large = "__global__ void k(int* v) { __shared__ int s[20000]; s[*v] = 1; *v = s[v[1]]; }"
    submissions = class_of(
        tmp_path,
        valid=solution(1) + "__device__ float odds(float x) { return normcdff(x); }",
        misspelt=solution(1) + "int count() { return count_devicez(); }",
        broken=solution(1) + "int count( {",
        host_only=solution(1) + "#include <iostream>\n__global__ void k() { std::cout << 1; }",
        too_large=solution(1) + large,
        unsupported=texture + with_task_1("k<<<1, 1>>>(0)"),
    )
    totals = grade(submissions, tmp_path / "out")
    zeros = dict.fromkeys(["misspelt", "broken", "host_only", "too_large"], "0")
    assert totals == zeros | {"valid": "110", "unsupported": ""}
