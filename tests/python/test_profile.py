"""scripts/lab profile, and the same counts as a driver's checks."""

import json
import re

import pytest
from labtool.base.course import ROOT, find_lab
from labtool.build.profiling import ONLY_PROFILE, result_and_profile
from labtool.commands.profile import notices_on
from labtool.formats.profile import SUMS
from labtool.report.profile_page import profile_page
from labtool.report.profile_text import profile_text
from labtool.report.waste import advice_on_banks, worst_waste
from support import lab, run

PROGRAM = """\
__global__ void column(float* v) { v[threadIdx.x * 4096] = 1; }  // <b>&\x1b[2J
__global__ void shifted(float* v) { v[threadIdx.x + 1] = 1; }
__global__ void odd(float* v) { if (threadIdx.x % 2) v[threadIdx.x] = 1; }
__global__ void rows(float* v) { v[threadIdx.x / 4 * 256 + threadIdx.x % 4] = 1; }
__global__ void total(float* v) { atomicAdd(v, 1); }
__global__ void banks(float* v) { __shared__ volatile float s[32][32]; s[threadIdx.x][0] = 1; }
__global__ void alone(float* v) { if (!threadIdx.x) for (int i = 0; i < 99; ++i) v[i] += i; }
__global__ void fine(float* v) { v[threadIdx.x] += 1; }
#define T threadIdx.x
__global__ void mixed(float* v) { __shared__ volatile float s[1024]; s[T * T * T % 991] = 1; }
__global__ void tree(float* v) {
  __shared__ float s[32]; s[T] = v[T]; __syncwarp();
  for (unsigned d = 1; d < blockDim.x; d *= 2) {
    if (T % (2 * d) == 0) s[T] += s[T + d];
    v[T + 32] = v[T + 64] * d + v[T + 96] / d; __syncwarp(); }
  v[T] = s[T]; }
__global__ void single(float* v) { *v = 1; }
template <int by> __global__ void strided(float* v) { v[threadIdx.x * by] = 1; }
int main(int, char** arguments) {
  float* v;
  cudaMalloc(&v, 1 << 20); cudaMemset(v, 0, 1 << 20);
  for (auto kernel : {column, shifted, odd, rows, total, banks, alone, fine, fine, strided<1>,
                      strided<2>, mixed, tree}) kernel<<<1, 32>>>(v);
  single<<<1, 1>>>(v);
  printf("the program says %s\\n", arguments[1]);
  cudaFree(v);
  return 3;
}
#include <initializer_list>
"""


@pytest.fixture(scope="module")
def profiled(cpu, tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    (folder / "my file.cu").write_text(PROGRAM, encoding="utf-16")
    done = lab("profile", folder / "my file.cu", "--json", "--out", folder / "p.html", "--", "hi")
    return done, json.loads(done.stdout), folder


def test_json_stands_alone_and_sums_the_launches(profiled):
    done, profile, _ = profiled
    assert done.returncode == 3 and "the program says hi" in done.stderr and profile["schema"] == 1
    kernels = {kernel["name"]: kernel for kernel in profile["kernels"]}
    fine = kernels["fine"]
    assert (fine["launches"], fine["load_requests"], fine["store_sectors"]) == (2, 2, 8)
    assert [line["line"] for line in fine["lines"]] == [8] and fine["worst"] is None
    assert [kernels[f"strided<{by}>"]["store_sectors"] for by in (1, 2)] == [4, 8]
    assert kernels["total"]["store_requests"] == kernels["total"]["load_requests"] == 0


def test_the_sentence_fits_the_waste(profiled):
    said = {kernel["name"]: kernel["worst"] for kernel in profiled[1]["kernels"]}
    assert said["column"] == (
        "line 1 stores 32 sectors a request where 4 would do: neighbouring threads are 16 KiB apart"
    )
    assert "5 sectors a request where 4 would do: the warp starts 4 bytes into" in said["shifted"]
    assert "are idle" in said["odd"] and "8 parts, 1 KiB apart" in said["rows"]
    assert "32 atomics a request to 1 address" in said["total"]
    assert "32 passes" in said["banks"] and "128 bytes apart" in said["banks"]
    assert "of 32 lanes active" in said["alone"] and "of 32 lanes active" in said["tree"]


def test_a_padding_is_advised_only_where_it_helps():
    def advice(word_of):
        return advice_on_banks(
            {"bytes": 4, "ideal": 1, "offsets": [4 * word_of(i) for i in range(32)]}
        )

    assert "by 2 elements" in advice(lambda lane: lane % 16 * 16 + lane // 16)
    assert "32 wide" in advice(lambda lane: lane // 16 * 21 + lane % 16)
    assert "pad" not in advice(lambda lane: 2 * lane)


def test_the_advice_fits_the_waste(profiled):
    waste = {kernel["name"]: worst_waste(kernel) for kernel in profiled[1]["kernels"]}
    assert "pad each row by 1 element" in waste["banks"].advice
    assert "Padding does not help" in waste["mixed"].advice
    assert "share the work" in waste["single"].advice and "same branch" in waste["tree"].advice


def test_the_terminal_and_the_page_draw_a_warp_and_keep_source_as_text(profiled):
    _, profile, folder = profiled
    text, page = profile_text(profile), (folder / "p.html").read_text()
    assert "15872 [#.......] 31" in text and "bank  0: 0 1 2 3" in text and "+0: 0-31" in text
    assert "v[threadIdx.x * 4096] = 1;" in text and "\x1b" not in text
    assert page == profile_page("my file.cu", profile)
    assert page.count("<svg") == 8 and "&lt;b&gt;&amp;" in page and "<b>" not in page


def test_asynchronous_copies_count_as_nsight_compute_counts_them(cpu, tmp_path):
    (tmp_path / "product.cu").write_text(
        f'#include "{ROOT}/solutions/12_matmul/matmul.cu"\n'
        "int main() { float* v; cudaMalloc(&v, 1 << 20); cudaMemset(v, 0, 1 << 20);"
        " launch_multiply_tuned({v, v + (1 << 16), v + (1 << 17), 256, 256, 64}); cudaFree(v); }"
    )
    (kernel,) = json.loads(lab("profile", tmp_path / "product.cu", "--json").stdout)["kernels"]
    counted = [kernel[key] for key in ("load_requests", "load_sectors", "ideal_shared_wavefronts")]
    assert counted == [768, 6144, 22336]  # on an H100


def test_a_lab_shows_the_students_kernels(cpu, tmp_path):
    done = lab("profile", "2", "--solution", "--json")
    files = {line["file"] for k in json.loads(done.stdout)["kernels"] for line in k["lines"]}
    assert done.returncode == 0 and any(file.endswith("hello_kernel.cu") for file in files)
    lab("report", "2", "--solution", "--backend=cpu", "--out", tmp_path / "report.html")
    assert "<h3>Kernel " in (tmp_path / "report.html").read_text()
    assert (
        "Open or failing tasks"
        in lab("profile", "labs/02_hello_kernel/hello_kernel.cu", cwd=ROOT).stderr
    )


def test_a_lab_is_profiled_by_row_at_the_size_of_its_table(cpu):
    profile = json.loads(lab("profile", "12", "--solution", "--json").stdout)
    kernels = {kernel["row"]["id"]: kernel for kernel in profile["kernels"]}
    by_time = sorted(kernels, key=lambda row: -kernels[row]["modelled"]["ms"])
    assert by_time == list(kernels) == ["plain", "coalesced", "tiled", "tuned"]
    for kernel in kernels.values():
        assert kernel["sampled"] and kernel["launches"] == 1 and kernel["row"]["size"] == 4096**2
        assert kernel["ideal_store_sectors"] == 4096**2 * 4 // 32
    assert kernels["coalesced"]["load_requests"] == 2 * 4096**3 // 32
    for shown in (profile_text(profile), profile_page("12", profile)):
        assert "estimates, scaled up from 1 of" in shown and "modelled time" in shown


def test_a_sample_of_several_blocks_is_scaled_and_a_sweep_is_not_averaged(cpu):
    profile = json.loads(lab("profile", "2", "--solution", "--json").stdout)
    kernels = {kernel["row"]["id"]: kernel for kernel in profile["kernels"] if kernel["row"]}
    assert 2 < kernels["add_256"]["counted_blocks"] < kernels["add_256"]["blocks"] == 2**17
    assert [kernels[f"add_{n}"]["store_sectors"] for n in (1, 256)] == [2**25, 2**22]
    assert [kernels[f"add_{n}"]["occupancy"]["percent"] for n in (32, 256)] == [50, 100]
    assert profile_text(profile).count("add in the row") == 2  # with 1 lane, and with 32
    assert not any(kernel["sampled"] for kernel in profile["kernels"] if not kernel["row"])


def test_a_row_has_all_the_launches_of_one_run(cpu):
    kernels = json.loads(lab("profile", "6", "--solution", "--json").stdout)["kernels"]
    serial, overlapped = (k for k in kernels if k["row"]["id"] in ("serial", "overlapped"))
    assert serial["launches"] == 1 < overlapped["launches"]
    assert serial["store_sectors"] == overlapped["store_sectors"] == 2**25 * 4 // 32


def test_a_wrong_answer_is_left_out_and_poor_technique_is_profiled(cpu, tmp_path):
    reduction = find_lab("10")
    text = reduction.source(True).read_text()
    start = "void launch_sum_{}(const float* values, size_t n, float* total) {{"
    for task, instead in (("serial", ""), ("shuffled", "launch_sum_tree(values, n, total)")):
        text = text.replace(start.format(task), f"{start.format(task)} return {instead};")
    (tmp_path / "reduction.cu").write_text(text)
    result, profile = result_and_profile(
        cpu, reduction, tmp_path / "reduction.cu", [], ONLY_PROFILE
    )
    rows = [kernel["row"]["id"] for kernel in profile["kernels"]]
    assert rows == ["atomic", "tree", "packed", "shuffled", "tuned"]
    _, wrong, slow = notices_on(result, reduction)
    assert "Task 1" in wrong and "not profiled" in wrong
    assert "Task 5" in slow and "answer is right" in slow


RESOURCES = """\
__device__ __noinline__ float twice(float x) { return x * x; }
// no code here
__global__ void roomy(float* v) {
  __shared__ volatile float fixed[1024];
  fixed[threadIdx.x] = twice(v[0]);  // <i>
}
int main() {
  float* v;
  cudaMalloc(&v, 4); cudaMemset(v, 0, 4);
  roomy<<<1, 32>>>(v);
  roomy<<<2, 128, 40 << 10>>>(v);
  cudaFree(v);
}
"""


def test_resources_and_the_ptx_of_a_line(cpu, tmp_path):
    (tmp_path / "a.cu").write_text(RESOURCES)
    done = lab("profile", "a.cu", "--json", "--ptx", "5", "--out", "a.html", cwd=tmp_path)
    profile = json.loads(done.stdout)
    (kernel,) = profile["kernels"]
    assert (kernel["shared_bytes"], kernel["shapes"], kernel["sampled"]) == (44 << 10, 2, False)
    occupancy = {"percent": 31.25, "blocks_an_sm": 5, "limit": "shared_memory", "sms": 132}
    assert kernel["occupancy"] == occupancy and 0 < kernel["registers"] < 64
    assert [line["line"] for line in kernel["ptx"]] == [5]
    page = (tmp_path / "a.html").read_text()
    for shown in (page, " ".join(profile_text(profile).split())):
        assert "st.volatile.shared" in shown and "Occupancy is 31.2%" in shown
    assert "<i>" not in page
    done = lab("profile", "a.cu", "--ptx", "1", "--ptx", "2", cwd=tmp_path)
    assert "mul.f32" in done.stdout and "Line 2 has no PTX" in done.stderr


def test_a_profile_without_the_newer_members_is_still_shown(profiled):
    kept = ["name", "launches", "modelled", "lines", *SUMS]
    old = {"kernels": [{key: kernel[key] for key in kept} for kernel in profiled[1]["kernels"]]}
    assert "16 KiB apart" in profile_text(old) and "16 KiB apart" in profile_page("old", old)


def test_bad_input_is_refused_and_nothing_is_overwritten(tmp_path):
    (tmp_path / "work.cu").write_text("mine")
    for arguments, named in [
        (["missing.cu"], "missing.cu is not a file"),
        (["9", "12"], "one lab at a time"),
        (["work.cu", "--ptx", "0"], "the number of a line"),
        (["99"], "there is no lab '99'"),
        (["work.cu", "--out", "work.cu"], "is not a report"),
    ]:
        done = lab("profile", *arguments, cwd=tmp_path)
        assert done.returncode == 2 and named in done.stderr
    assert (tmp_path / "work.cu").read_text() == "mine"


DRIVER = """\
#include "driver.h"
using namespace course;
__global__ void spread(float* v, int by) {
  __shared__ volatile float cells[1024];
  cells[threadIdx.x * by] = v[threadIdx.x * by] += 1;
}
template <int by> void check(Task& task) {
  Buffer<float> never_filled(Memory::device, 1024);
  task.count([&] { spread<<<1, 32>>>(never_filled.data(), by); });
  task.expect_accesses({coalesces(), avoids_bank_conflicts()});
}
int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "09_spread";
  lab.gpu_size = lab.cpu_size = 1024;
  lab.tasks = {{"near", "near", check<1>}, {"far", "far", check<32>}};
  return run(lab, argc, argv);
}
"""


def test_a_driver_judges_by_the_counts_and_may_run_a_kernel_on_garbage(cpu, tmp_path):
    (tmp_path / "driver.cu").write_text(f"#define LABS_HARNESS_IS_LINKED\n{DRIVER}")
    compiling, linking = cpu.steps(str(tmp_path / "driver.cu"), None)
    linking.insert(2, cpu.folder / "liblabs_harness.a")
    assert [run(*step).stderr for step in (compiling, linking)] == ["", ""]
    result = json.loads(run(tmp_path / "program", "--json").stdout)
    failed = {c["id"]: c["message"] for c in result["checks"] if c["status"] != "pass"}
    assert [task["status"] for task in result["tasks"]] == ["pass", "fail"]
    assert failed == {
        "far.coalesced": "64 sectors where 8 would do, most of them at driver.cu:6",
        "far.banks": "32 shared-memory wavefronts where 1 would do, most of them at driver.cu:6",
    }


def test_a_large_launch_is_sampled_and_a_huge_one_is_not_run(cpu, tmp_path):
    (tmp_path / "a.cu").write_text(
        "__global__ void k(int* v) { if (blockIdx.x < 99) v[blockIdx.x * 256 + threadIdx.x]++; }\n"
        "__global__ void huge(int* v) { if (blockIdx.x > 1e9) v[threadIdx.x] = 0; }\n"
        "int main() { int *v, first; cudaMalloc(&v, 4 << 20); cudaMemset(v, 0, 4 << 20);\n"
        "k<<<1 << 19, 256>>>(v); cudaMemcpy(&first, v, 4, cudaMemcpyDefault);\n"
        'printf("first %d\\n", first); huge<<<1 << 30, 256>>>(v); cudaFree(v); }'
    )
    done = lab("profile", "a.cu", "--json", "-O3", cwd=tmp_path)
    large, huge = json.loads(done.stdout)["kernels"]
    assert done.returncode == 0 and "first 1\n" in done.stderr  # the sample was undone
    assert huge["store_requests"] > 0  # only its last blocks store
    assert large["sampled"] and huge["sampled"] and huge["instructions"] > 1 << 33
    assert re.findall(r"a.cu:(\d): kernel (\w+) would take too long", done.stderr) == [
        ("5", "huge")
    ]


def test_a_matrix_gets_a_padding_that_keeps_its_rows_aligned(cpu, tmp_path):
    (tmp_path / "tile.cu").write_text("""#include <mma.h>
        using namespace nvcuda::wmma;
        template <int pitch, class T> __global__ void tile() {
          __shared__ __align__(32) T rows[16 * pitch];
          fragment<accumulator, 16, 16, 16, T> sums;
          fill_fragment(sums, 0);
          store_matrix_sync(rows, sums, pitch, mem_row_major);
        }
        int main() {
          for (auto kernel : {tile<64, half>, tile<72, half>, tile<32, float>, tile<40, float>})
            kernel<<<1, 32>>>();
          cudaDeviceSynchronize();
        }""")
    kernels = json.loads(lab("profile", tmp_path / "tile.cu", "--json").stdout)["kernels"]
    assert [kernel["shared_wavefronts"] for kernel in kernels] == [32, 4, 32, 8]
    assert "16 bytes longer" in worst_waste(kernels[0]).advice
    assert "32 bytes longer" in worst_waste(kernels[2]).advice
