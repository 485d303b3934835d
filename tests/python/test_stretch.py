"""A stretch task earns its share of the solution's gain over the given version."""

import json

import pytest
from labtool.base.course import find_lab
from labtool.formats import stretch
from labtool.grading.judging.judge import stretch_credit
from support import TASK, lab, read_csv, solution, write_tree

GIVEN_VERSION_AGAIN = {
    1: "void launch_fma_tuned(const float* in, float* out, size_t n, int rounds) {"
    " launch_fma_plain(in, out, n, rounds); }",
    4: "void upload_staged(float* device, const float* pageable, size_t n, float*, size_t) {"
    " upload_registered(device, const_cast<float*>(pageable), n); }",
    6: "void run_tuned(Arrays host, Arrays device, size_t n, int rounds) {"
    " run_serial(host, device, n, rounds); }",
    7: "void launch_add_tuned(Arrays v, size_t n, cudaStream_t s) { launch_add(v, n, s); }",
    8: "void add_pipelined(Arrays host, size_t n, float* workspace, size_t workspace_n) {"
    " add_piece_by_piece(host, n, workspace, workspace_n); }",
}


def with_stretch(number, code):
    """The stretch task is the last."""
    text = solution(number)
    last = list(TASK.finditer(text))[-1]
    return f"{text[: last.start(3)]}{code}\n{text[last.end(3) :]}"


def test_the_given_version_earns_nothing_and_a_smaller_gain_earns_a_part(cpu, tmp_path):
    versions = {("lazy", number): code for number, code in GIVEN_VERSION_AGAIN.items()}
    versions["partly", 6] = (
        "void run_tuned(Arrays host, Arrays device, size_t n, int rounds) { cudaStream_t two[2];"
        " create_streams(two); run_overlapped(host, device, n, rounds, 8, two);"
        " destroy_streams(two); }"
    )
    versions["skips", 7] = GIVEN_VERSION_AGAIN[7].replace("(v, n, s)", "(v, n % 1000000, s)")
    versions["hurries", 1] = GIVEN_VERSION_AGAIN[1].replace(
        "n, rounds);", "n, n == 1 << 24 ? 1 : rounds);"
    )
    files = {
        f"{student}/{find_lab(str(number)).file_name}": with_stretch(number, code)
        for (student, number), code in versions.items()
    }
    write_tree(tmp_path / "class", files)
    labs = ["--labs", *map(str, GIVEN_VERSION_AGAIN)]
    done = lab("grade", tmp_path / "class", "--out", tmp_path / "out", "--backend=cpu", *labs)
    assert done.returncode == 0, done.stderr
    rows = {row["student"]: row for row in read_csv(tmp_path / "out/grades.csv")}
    assert rows["lazy"]["total"] == "500" and rows["skips"]["total"] == "100"
    assert rows["hurries"]["total"] == ""
    assert 101 < float(rows["partly"]["06_stream_overlap"]) < 109

    done = lab("check", "--backend=cpu", "--source", tmp_path / "class/lazy/kernel_timing.cu")
    assert done.returncode == 0 and "No gain, so no credit." in " ".join(done.stdout.split())


def test_the_gain_on_offer_comes_from_the_recording(monkeypatch, tmp_path):
    def gain(number=2, task_count=2, races=(), **previous):
        row = {"section": "", "unit": "GB/s", "size": 8, "label": "plain", "task": 1, "value": 100}
        recorded = {
            "lab": "12_matmul",
            "tasks": [{"number": 1, "stretch": False}, {"number": 2, "stretch": True}],
            "measurements": [row | previous, row | {"task": 2, "value": 250}],
            "races": races,
        }
        stretch.RECORDING.write_text(json.dumps({"labs": [recorded]}))
        return stretch.recorded_gain(find_lab("12"), number, task_count)

    monkeypatch.setattr(stretch, "RECORDING", tmp_path / "h100.json")
    assert stretch.recorded_gain(find_lab("12"), 2, 2) == ""
    assert gain() == (
        "Recorded on the H100: the solution reaches 250 GB/s, against 100 GB/s for 'plain' "
        "(2.50x faster)."
    )
    assert "given version (4.00x faster)" in gain(races=[{"task": 2, "own_ms": 2, "given_ms": 8}])
    assert gain(number=1) == gain(task_count=3) == gain(value=None) == gain(size=4) == ""


def race(given, own):
    fields = {"task": 5, "basis": "measured", "given_ms": given, "own_ms": own, "note": ""}
    return {"races": [fields | {"has_gain": own < 0.98 * given}]}


@pytest.mark.parametrize(
    ("student", "best", "share"),
    [
        (race(10, 8), race(10, 6), 0.5),
        (race(10, 3), race(10, 6), 1),
        (race(10, 9.9), race(10, 6), 0),
        (race(50, 10), race(10, 6), 0),  # the student slowed the given version down
        (race(10, 20), race(10, 10), 0.5),  # nothing can be gained on this card
        ({}, race(10, 6), 0),
    ],
)
def test_measured_credit(student, best, share):
    assert stretch_credit({"number": 5}, student, best).share == share
