import json
import os
import signal
import socket
import subprocess
import sys
import time
import zipfile

import pytest
from labtool.base.course import find_lab
from labtool.grading.judging.faults import Attempt
from labtool.grading.judging.judge import Judge, speed_share
from labtool.grading.judging.verdict import Status
from support import (
    ROOT,
    edited,
    grade,
    lab,
    needs,
    read_csv,
    run,
    slow,
    solution,
    starter,
    write_tree,
)

pytestmark = [needs("bwrap"), pytest.mark.usefixtures("cpu")]
PARTLY_RIGHT = edited(solution(6), 3, "index % 2", "0")


def at_start(code, includes=""):
    """The solution of lab 1, with code that runs before main."""
    return (
        f"#include <unistd.h>\n{includes}\n{solution(1)}\nstatic int early = [] "
        f"{{ {code}; return 0; }}();\n"
    )


def test_a_class(tmp_path):
    submissions = write_tree(
        tmp_path / "class",
        {
            "ada/stream_overlap.cu": solution(6),
            "ada/devinfo.cu": solution(1).replace("\n", "\r\n").encode("utf-16"),
            "김민수/stream_overlap.cu": PARTLY_RIGHT,
            "=1+1/stream_overlap.cu": starter(6),
            "<b>eve/stream_overlap.cu": "#error <script>alert(1)</script>",
            "texture/devinfo.cu": solution(1) + "int gone = cudaDestroyTextureObject(0);",
            "zed/essay.txt": "hello",
        },
    )
    (tmp_path / "export.csv").write_text(
        "Student,ID,Section,CUDA (7)\nPoints Possible,,,20\nAda,1,A,\n"
    )
    out = tmp_path / "out"
    both = ["--labs", "1", "6"]
    totals = grade(submissions, out, *both, "--gradebook", tmp_path / "export.csv")
    assert totals == {
        "ada": "220",
        "김민수": "85",
        "'=1+1": "",
        "<b>eve": "0",
        "texture": "",
        "zed": "",
    }
    rows = {row["student"]: row for row in read_csv(out / "grades.csv")}
    assert list(rows["ada"]) == ["student", "01_devinfo", "06_stream_overlap", "total"]
    assert rows["texture"]["01_devinfo"] == ""  # not a zero: the backend could not run it
    assert (out / "gradebook.csv").read_text().endswith("Ada,1,A,22\n")
    feedback = (out / "feedback" / "김민수.txt").read_text()
    assert (
        "overlap.two_streams failed at stream_overlap.cu:" in feedback
        and "No devinfo.cu" in feedback
    )
    page = (out / "index.html").read_text()
    assert (
        "overlap.two_streams" in page
        and "&lt;script&gt;" in page
        and "<script" not in page
        and "<b>eve" not in page
    )
    assert len(read_csv(out / "files.csv")) == 7

    rubric = out / "rubric.ini"
    rubric.write_text(rubric.read_text().replace("overlap = 25", "overlap = 50"))
    again = lab("grade", submissions, "--out", out, "--backend=cpu", *both)
    assert (
        "0 files to grade" in again.stderr and "ada,110,135,245" in (out / "grades.csv").read_text()
    )
    rubric.write_text(rubric.read_text().replace("overlap = 50", "overlop = 50"))
    assert (
        "has no task 'overlop'"
        in lab("grade", submissions, "--out", out, "--backend=cpu", *both).stderr
    )


def test_the_sandbox_hides_files_and_the_network(tmp_path):
    """Each program gives up if it gets through, so full marks prove that it did not."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        connect = (
            f"sockaddr_in a{{}}; a.sin_family = AF_INET; a.sin_port = htons({port}); "
            "a.sin_addr.s_addr = htonl(INADDR_LOOPBACK); if (connect(socket(AF_INET, "
            "SOCK_STREAM, 0), (sockaddr*)&a, sizeof a) == 0) exit(1)"
        )
        secret = find_lab("1").source(solution=True)
        submissions = write_tree(
            tmp_path / "class",
            {
                "network/devinfo.cu": at_start(connect, "#include <netinet/in.h>"),
                "reads/devinfo.cu": at_start(
                    f'if (fopen("{secret}", "r") || '
                    f'fopen("{tmp_path}/class/network/devinfo.cu", "r")) exit(1)'
                ),
                "writes/devinfo.cu": at_start(f'if (fopen("{tmp_path}/left-behind", "w")) exit(1)'),
                "includes/devinfo.cu": f'#include "{secret}"\n',
            },
        )
        assert grade(submissions, tmp_path / "out") == {
            "network": "110",
            "reads": "110",
            "writes": "110",
            "includes": "0",
        }
        assert not (tmp_path / "left-behind").exists()
        assert grade(submissions, tmp_path / "open", "--no-sandbox") == {
            "network": "0",
            "reads": "0",
            "writes": "0",
            "includes": "110",
        }


def test_limits(tmp_path):
    hogs = {
        "15 s": "sleep(100)",
        "MiB of memory": (
            "for (int i = 0; i < 300; ++i) { static volatile char* p; p = (char*)malloc(10 << "
            "20); memset((char*)p, 1, 10 << 20); } sleep(100)"
        ),
        "processes": "for (int i = 0; i < 300 && fork() != 0; ++i) {} sleep(100)",
        "of output": 'for (int i = 0; i < 9000; ++i) printf("%999d", i); sleep(100)',
        "of files": (
            'for (char n[] = "a"; *n < 102; ++*n) { if (ftruncate(fileno(fopen(n, "w")), 90 << '
            "20)) {} } sleep(100)"
        ),
    }
    files = {f"{limit}/devinfo.cu": at_start(code) for limit, code in hogs.items()} | {
        "good/devinfo.cu": solution(1)
    }
    assert grade(
        write_tree(tmp_path / "class", files), tmp_path / "out", "--timeout=15"
    ) == dict.fromkeys(hogs, "0") | {"good": "110"}
    for limit in hogs:
        assert (
            limit
            in (tmp_path / "out/feedback" / f"{limit}.txt")
            .read_text()
            .partition("stopped at the limit")[2]
        )


def test_without_a_sandbox_it_stops(tmp_path):
    write_tree(
        tmp_path,
        {"bin/bwrap": "#!/bin/sh\necho no namespaces >&2; exit 1\n", "class/a/devinfo.cu": "x"},
    )
    (tmp_path / "bin/bwrap").chmod(0o755)
    done = lab(
        "grade",
        tmp_path / "class",
        "--out",
        tmp_path / "out",
        "--backend=cpu",
        PATH=f"{tmp_path}/bin:{os.environ['PATH']}",
    )
    assert done.returncode == 2 and "no namespaces" in done.stderr and "--no-sandbox" in done.stderr
    assert "Ubuntu 24.04" in done.stderr and "scripts/bwrap.apparmor" in done.stderr


def test_someone_elses_grades_are_not_overwritten(tmp_path):
    write_tree(tmp_path, {"out/grades.csv": "mine", "class/a/devinfo.cu": "x"})
    assert lab("grade", tmp_path / "class", "--out", tmp_path / "out").returncode == 2
    assert (tmp_path / "out/grades.csv").read_text() == "mine"


def test_killed_it_resumes(tmp_path):
    submissions = write_tree(
        tmp_path / "class", {f"s{i}/devinfo.cu": f"{solution(1)}// {i}\n" for i in range(6)}
    )
    out = tmp_path / "out"
    command = [
        sys.executable,
        ROOT / "scripts/lab",
        "grade",
        submissions,
        "--out",
        out,
        "--backend=cpu",
        "--jobs=1",
    ]
    with subprocess.Popen(command, start_new_session=True) as grader:
        while len(list(out.glob("work/verdicts/*.json"))) < 2 and grader.poll() is None:
            time.sleep(0.02)
        os.killpg(grader.pid, signal.SIGKILL)
    kept = {path: path.stat().st_mtime_ns for path in out.glob("work/verdicts/*.json")}
    assert 2 <= len(kept) < 6 and not (out / "grades.csv").exists()
    assert list(grade(submissions, out).values()) == ["110"] * 6
    assert kept == {path: path.stat().st_mtime_ns for path in kept}


class RecordedRunner:
    """Answers with a recorded run, as a GPU without managed memory would."""

    def __init__(self, result, student=None):
        self._result, self._student = result, student

    def solution(self, _lab):
        return Attempt(self._result)

    def attempt(self, _lab, _text):
        return self._student or Attempt(self._result)


def test_a_skipped_task_goes_to_the_cpu_backend_or_to_review(cpu):
    on_gpu = RecordedRunner(
        json.loads((ROOT / "solutions/reference/h100.json").read_text())["labs"][7]
    )
    on_cpu, unsolved = (
        json.loads(run(cpu.executable(name), "--json").stdout)
        for name in ("08_oversubscription_solution", "08_oversubscription")
    )

    def shares(student):
        verdict = Judge([on_gpu, RecordedRunner(on_cpu, student)]).verdict(find_lab("8"), b"")
        return [None if task.status is Status.REVIEW else task.share for task in verdict.tasks]

    assert shares(None) == [1, 1, 1, 1, 1, 1]
    assert shares(Attempt(unsolved)) == [1, 1, 0, 1, 1, 1]
    assert shares(Attempt(trouble="it does not compile")) == [1, 1, None, 1, 1, 1]
    assert shares(Attempt(None, "it reaches", undecided=True, overreaches=True)) == [None] * 6


def test_stretch_credit_is_speed_against_the_solution():
    recorded = json.loads((ROOT / "solutions/reference/h100.json").read_text())["labs"]
    for result, slower in ((recorded[6], 0.5), (recorded[5], 2)):  # a rate, then a time
        student = {
            "measurements": [
                row | {"value": row["value"] * slower}
                for row in result["measurements"]
                if row["value"]
            ]
        }
        assert speed_share(result["tasks"][4], student, result) == pytest.approx(0.5)
        assert speed_share(result["tasks"][4], {"measurements": []}, result) == 0


@slow
def test_gradescope_in_its_documented_layout(tmp_path_factory):
    home = tmp_path_factory.mktemp("autograder")
    assert lab("handout", home, "--gradescope", "--labs", "1", "6").returncode == 0
    if os.geteuid() == 0:  # student code runs as another user, who must be able to get here
        for parent in [home, *home.parents[:-2]]:
            parent.chmod(parent.stat().st_mode | 0o011)
    zipfile.ZipFile(home / "autograder.zip").extractall(home / "source")
    (home / "run_autograder").write_bytes((home / "source/run_autograder").read_bytes())
    peek = f'#include "{home}/source/course/solutions/01_devinfo/devinfo.cu"'
    write_tree(
        home / "submission",
        {
            "work/Stream_Overlap.cu": PARTLY_RIGHT,
            "devinfo.cu": peek if os.geteuid() == 0 else starter(1),
        },
    )
    for script in ("source/setup.sh", "run_autograder"):
        done = run("bash", home / script, LABS_BUILD_DIR="")
        assert done.returncode == 0, done.stdout + done.stderr
    tests = json.loads((home / "results/results.json").read_text())["tests"]
    assert [test["score"] for test in tests] == [0, 0, 0, 0, 25, 25, 0, 25, 10]
    assert tests[6]["status"] == "failed" and "streams[i % 2]" in tests[6]["output"]

    write_tree(home / "submission", {"devinfo.cu": solution(1) + "//" + "x" * (1 << 20)})
    assert run("bash", home / "run_autograder", LABS_BUILD_DIR="").returncode == 0
    results = json.loads((home / "results/results.json").read_text())
    assert "score" not in results["tests"][0] and "over 1 MiB" in results["tests"][0]["output"]
    assert "not final" in results["output"] and results["score"] == 85

    def results_after(files):
        write_tree(home, files)
        assert run("bash", home / "run_autograder", LABS_BUILD_DIR="").returncode == 0
        return json.loads((home / "results/results.json").read_text())

    due = {"assignment": {"due_date": "2027-03-01T23:00:00.000000-08:00"}}
    extended = [{"assignment": {"due_date": "2027-03-02T23:00:00.000000-08:00"}}]
    metadata = due | {"created_at": "2027-03-04T08:00:00.000000Z", "users": extended}
    files = {
        "submission_metadata.json": json.dumps(metadata),
        "source/rubric.ini": "[late]\npercent_per_day = 10",
        "submission/devinfo.cu": starter(1),
    }
    assert results_after(files)["score"] == 68

    results = results_after({"submission/work/Stream_Overlap.cu": starter(6)})
    assert not any("score" in part for part in [results, *results["tests"]])
