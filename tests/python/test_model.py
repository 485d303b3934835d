"""Modelled times: in exec, in profile, in the labs, and against real cards."""

import json
import math

import pytest
from labtool.base.course import ROOT, find_lab
from labtool.build.profiling import CARDS
from model import accuracy
from support import edited, lab, result, run, solution

PROGRAM = """\
__global__ void copy(const float* in, float* out) { out[blockIdx.x * 256 + threadIdx.x] = *in; }
__global__ void chain(float* v) { float x = *v; for (int i = 0; i < 9999; ++i) x *= x; *v = x; }
__global__ void total(float* v) { atomicAdd(v, 1.0f); }
__global__ void crumbs(float* v) { if (blockIdx.x == 0) *v = 1; }
__global__ void on_managed(float* v) { *v = 1; }
int main() {
  float *host, *v, *managed, ms;
  cudaEvent_t start, stop;
  cudaEventCreate(&start); cudaEventCreate(&stop);
  cudaMallocHost(&host, 1 << 24); cudaMalloc(&v, 1 << 24); cudaMallocManaged(&managed, 4);
  memset(host, 0, 1 << 24);
  for (int step = 0; step < 2; ++step) {
    cudaEventRecord(start);
    if (step == 0) cudaMemcpyAsync(v, host, 1 << 24, cudaMemcpyDefault);
    if (step == 1) on_managed<<<1, 1>>>(managed);
    cudaEventRecord(stop); cudaEventSynchronize(stop); cudaEventElapsedTime(&ms, start, stop);
    printf("%f\\n", ms);
  }
  copy<<<4096, 256>>>(v, host); chain<<<1, 1>>>(v); total<<<256, 256>>>(v); crumbs<<<50000, 1>>>(v);
  cudaFree(v); cudaFree(managed); cudaFreeHost(host);
  cudaEventDestroy(start); cudaEventDestroy(stop);
}
"""

RECORDING = json.loads((ROOT / "solutions/reference/h100.json").read_text())
NOT_MODELLED = ("staged", "compact", "cub", "torch", "image_copy", "plain_register_tile")
RECORDED_LABS = [find_lab(recorded["lab"]) for recorded in RECORDING["labs"]]


def shipped(name):
    return json.loads((CARDS / f"{name}.json").read_text())


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "timed.cu"
    path.write_text(PROGRAM)
    return path


@pytest.fixture(scope="module")
def program(cpu, source):
    return cpu.compile(source, None, source.parent)


def test_events_answer_from_the_card_file_and_never_for_managed_memory(cpu, source, tmp_path):
    card = shipped("h100")
    card["up"]["pinned"] = {"bytes": [1], "values": [1]}  # 1 GB/s
    (tmp_path / "my card.json").write_text(json.dumps(card))
    done = lab("exec", source, "--model", "my card.json", cwd=tmp_path)
    upload, managed = map(float, done.stdout.split())
    assert done.returncode == 0 and "modelled for my card.json" in done.stderr
    assert upload == pytest.approx(2**24 / 1e6, rel=0.01)
    assert math.isnan(managed) and "Managed memory is not modelled" in done.stderr


def test_an_interval_that_holds_a_first_launch_says_so(cpu, tmp_path):
    (tmp_path / "a.cu").write_text(
        "__global__ void idle() {}\n"
        "int main() { cudaEvent_t a, b; float ms; cudaEventCreate(&a); cudaEventCreate(&b);\n"
        "  for (int i = 0; i < 3; ++i) { cudaEventRecord(a); idle<<<1, 1>>>(); cudaEventRecord(b);"
        "    cudaEventSynchronize(b); cudaEventElapsedTime(&ms, a, b); } }\n"
    )
    assert lab("exec", tmp_path / "a.cu", "--model=h100").stderr.count("first launch of idle") == 1


def test_profile_names_each_kernels_limit(cpu, source):
    kernels = json.loads(lab("profile", source, "--json").stdout)["kernels"]
    assert {kernel["name"]: (kernel["modelled"] or {}).get("limit") for kernel in kernels} == {
        "on_managed": None,
        "copy": "the link",
        "chain": "latency",
        "total": "atomics",
        "crumbs": "starting blocks",
    }


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda text: text[:200], "cut off"),
        (lambda text: "{}", "not a card file"),
        (lambda text: text.replace('"schema": 1', '"schema": 2'), "newer"),
        (lambda text: text.replace('"fp64"', '"other"'), "sm.fp64 should be a number above 0"),
        (lambda text: text.replace("[1024,", "[99999,"), "up.pinned should list rising bytes"),
        (lambda text: text + " " * 2**20, "at most 1 MiB"),
    ],
)
def test_a_bad_card_file_is_refused_with_its_cause(program, change, said, tmp_path):
    (tmp_path / "card.json").write_text(change((CARDS / "h100.json").read_text()))
    done = run(program, LABS_CPU_MODEL=str(tmp_path / "card.json"))
    assert (done.returncode, done.stdout) == (2, "") and said in done.stderr


def test_commands_refuse_what_they_cannot_do(source):
    for arguments, code, said in [
        (["exec", source, "--model=a100"], 2, "not one of h100, h200"),
        (["exec", source, "--model=h100", "--backend=gpu"], 2, "for the CPU backend"),
        (["calibrate", "--out", source], 2, "not a card file"),
        (["calibrate", "--out", CARDS / "h100.json"], 2, "--force"),
        (["calibrate", "--out", source.with_name("new.json"), "--backend=cpu"], 77, "has none"),
    ]:
        done = lab(*arguments)
        assert done.returncode == code and said in done.stderr
    assert source.read_text() == PROGRAM


def test_a_calibration_can_be_modelled(gpu, program, tmp_path):
    assert lab("calibrate", "--out", tmp_path / "card.json").returncode == 0
    assert float(run(program, LABS_CPU_MODEL=str(tmp_path / "card.json")).stdout.split()[0]) > 0


@pytest.mark.parametrize("course_lab", RECORDED_LABS, ids=lambda lab: lab.name)
def test_every_recorded_time_has_the_published_modelled_figure(solved, course_lab):
    outcome = json.loads(solved(course_lab.name).read_text())
    rows = [r for r in outcome["measurements"] if r["status"] == "needs_gpu" and r["reference"]]
    published = accuracy.stored("h100")["lab rows"]
    assert rows and outcome["modelled_card"] == "H100"
    for row in rows:
        assert row["value"] is None
        assert row["size"] == row["reference_size"] or row["id"] == "compact"
        assert [row["reference"], row["modelled"] or 0] == pytest.approx(
            [figure or 0 for figure in published[f"{course_lab.number}/{row['id']}"]], rel=0.03
        )
        assert row["modelled"] or row["id"].startswith(NOT_MODELLED)
    assert all(row["modelled"] is None for row in outcome["measurements"] if row not in rows)


def test_a_spoilt_overlap_shows_in_the_figures_and_names_its_line(cpu, tmp_path):
    text = edited(solution(6), 3, "find_chunk(", "cudaDeviceSynchronize(); find_chunk(")
    text = edited(text, 5, "if (rounds == 0)", "TODO(); if (rounds == 0)")
    line = text[: text.index("cudaDeviceSynchronize(); find")].count("\n") + 1
    (tmp_path / "stream_overlap.cu").write_text(text)
    built = cpu.compile(tmp_path / "stream_overlap.cu", find_lab("6"), tmp_path)
    outcome = json.loads(run(built, "--json").stdout)
    rows = {row["id"]: row["modelled"] for row in outcome["measurements"]}
    unspoilt = accuracy.stored("h100")["lab rows"]["6/overlapped_4096"][1]
    assert rows["overlapped_4096"] > 1.2 * unspoilt and rows["tuned"] is None
    assert f"stream_overlap.cu:{line}" in outcome["meanings"][0]
    assert [(line["modelled"], line["card"]) for line in outcome["timelines"]] == [
        (True, "H100")
    ] * 2
    (tmp_path / "saved.json").write_text(json.dumps(outcome))
    table = run(built, "--show", tmp_path / "saved.json").stdout
    assert "~ marks a modelled H100 figure" in table and "needs a GPU" not in table


def test_a_way_that_passes_the_floor_is_explained(cpu, tmp_path):
    def is_explained(card):
        (tmp_path / "card.json").write_text(json.dumps(card))
        model = str(tmp_path / "card.json")
        outcome = result(cpu, "08_oversubscription_solution", LABS_CPU_MODEL=model)
        return any("passes the floor" in meaning for meaning in outcome["meanings"])

    slow_copies = shipped("h200")
    slow_copies["up"]["pinned"] = {"bytes": [1], "values": [30]}
    assert is_explained(slow_copies) and not is_explained(shipped("h200"))


@pytest.mark.parametrize("card", accuracy.CARDS)
def test_the_stored_errors_are_within_bounds_and_the_card_file_is_from_the_recordings_machine(card):
    sets = accuracy.stored(card)
    for kind, least_cases, bound in [("kernels", 20, 0.15), ("schedules", 12, 0.15)]:
        assert len(sets[kind]) >= least_cases and accuracy.mean_error(sets[kind]) < bound
        assert accuracy.worst_factor(sets[kind]) < 1.5 and all(accuracy.rankings(sets[kind]))
    assert accuracy.mean_error(sets["lab rows"]) < 0.1
    recording = json.loads((ROOT / f"solutions/reference/{card}.json").read_text())
    assert all(shipped(card)[key] == recording[key] for key in ("card", "host", "date", "commit"))


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("kernels", ["edges.large", "tally.few", "orbits.few"]),
        ("schedules", ["snapshots.in_background", "requests.pageable", "fetch.fresh_pinned"]),
    ],
)
def test_the_model_still_gives_the_published_times(cpu, kind, names):
    published = {name: accuracy.stored("h100")[kind][name][1] for name in names}
    assert accuracy.modelled_times("h100", kind, names) == pytest.approx(published, rel=0.03)


def test_the_page_shows_the_stored_errors():
    assert accuracy.table() in accuracy.PAGE.read_text()
    assert accuracy.plot() == accuracy.PLOT.read_text()
