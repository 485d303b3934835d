"""scripts/lab exec runs whole programs as nvcc compiles them."""

import os
import re
import textwrap

import pytest
from support import ROOT, lab, needs, run


def execute(folder, text, *arguments, **environment):
    (folder / "a.cu").write_text(textwrap.dedent(text).lstrip("\n"))
    return lab("exec", "a.cu", "--backend=cpu", *arguments, cwd=folder, **environment)


@pytest.mark.parametrize("name", ["headers", "libraries", "wmma"])
def test_the_toolkits_own_code_runs_clean(build, name):
    done = lab("exec", ROOT / "tests" / "programs" / f"{name}.cu", f"--backend={build.backend}")
    assert (done.returncode, done.stdout) == (0, "done\n"), done.stderr


def test_wgmma_tensor_maps_and_fragments_give_a_cards_answers(cpu):
    folder = ROOT / "tests" / "programs"
    done = lab("exec", folder / "hopper.cu", "--backend=cpu", "-lcuda", "-arch=sm_90a")
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == (folder / "hopper_answers.txt").read_text().splitlines()


def test_the_toolkits_own_code_for_per_thread_default_streams_runs(build):
    program = ROOT / "tests" / "programs" / "per_thread_stream.cu"
    command = [
        "exec",
        program,
        f"--backend={build.backend}",
        "-DCUDA_API_PER_THREAD_DEFAULT_STREAM",
    ]
    done = lab(*command)
    assert (done.returncode, done.stdout) == (0, "11\n"), done.stderr
    if build.backend == "cpu":
        found = re.findall(r"stream.cu:(\d+): error: .*\[(.*)\]", lab(*command, "-DMISTAKE").stderr)
        assert found == [("26", "stream-race"), ("27", "stream-race"), ("30", "wrong-argument")]


def test_dropped_lines_of_printf_are_counted_and_a_larger_buffer_keeps_them(cpu, tmp_path):
    text = """
        __global__ void k() { printf("%1023d\\n", 1); }
        int main() {
          for (int mebibytes : {1, 16}) {
            cudaDeviceSetLimit(cudaLimitPrintfFifoSize, mebibytes << 20);
            k<<<9, 1024>>>();
            cudaDeviceSynchronize();
          }
        }
    """
    done = execute(tmp_path, text)
    assert (done.returncode, done.stdout.count("\n")) == (0, (8 + 9) * 1024)
    assert re.findall(r"last (\d+) calls in kernel k were dropped", done.stderr) == ["1024"]


def test_several_files_folders_and_macros(build, tmp_path):
    headers = tmp_path / "a, b $(touch ran) 'c'"
    headers.mkdir()
    (headers / "greet.h").write_text('void greet(int);\nextern "C" int answer();')
    (tmp_path / "kernel.cu").write_text(
        '#include <cstdio>\nstatic __global__ void k(int n) { printf("%s %d\\n", WORD, n); }\n'
        "void greet(int n) { k<<<1, 1>>>(n); cudaDeviceSynchronize(); }"
    )
    (tmp_path / "main.cpp").write_text("#include <greet.h>\nint main() { greet(answer() * ONE); }")
    (tmp_path / "answer.c").write_text("int answer(void) { int new = 42; return new; }")
    word = "x, $HOME `ls` y"
    flags = [
        "-I",
        headers,
        "-DONE",
        "answer.c",
        "-D",
        f'WORD="{word}"',
        f"--backend={build.backend}",
    ]
    done = lab("exec", "main.cpp", "kernel.cu", headers / "greet.h", *flags, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, f"{word} 42\n"), done.stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["b.cu"], "b.cu is not a file"),
        (["-G", "--optix-ir"], "--optix-ir is no flag"),
        (["-c"], "scripts/lab with nvcc"),
        (["-D", "1 2"], "not NAME or NAME=VALUE"),
        (["--allow", "leek"], "cannot allow 'leek'; the kinds that can pass are: host-race"),
        (["--allow", "crash"], "cannot allow 'crash'"),
    ],
)
def test_a_bad_flag_is_named(cpu, flags, named, tmp_path):
    done = execute(tmp_path, '#include <cstdio>\nint main() { puts("ran"); }', *flags)
    assert (done.returncode, done.stdout) == (2, "") and named in done.stderr


def test_a_constant_set_by_name_is_found_before_the_first_cuda_call(cpu, tmp_path):
    done = execute(tmp_path, "__constant__ float w[4];\nint main() { w[2] = 3; }")
    assert done.returncode == 1 and ":2: error: the host writes w by name" in done.stderr


def test_allow_lets_only_that_kind_pass(cpu, tmp_path):
    leak = "int main() { float* d; cudaMalloc(&d, 4); MORE; }"
    assert execute(tmp_path, leak, "-DMORE=").returncode == 1
    assert execute(tmp_path, leak, "-DMORE=", "--allow", "leak").returncode == 0
    done = execute(tmp_path, leak, "-DMORE=cudaMemset(d, 0, 5)", "--allow=leak")
    assert done.returncode == 1 and "[out-of-bounds]" in done.stderr


@pytest.mark.parametrize(
    ("code", "named"),
    [
        (
            "int main() { cudaArray_t a; cudaChannelFormatDesc d{}; cudaMallocArray(&a, &d, 4); }",
            "cudaMallocArray",
        ),
        ("__global__ void k(float* v) { *v = tex1Dfetch<float>(1, 0); }", "textures"),
        (
            "__global__ void k(float* v) { using namespace nvcuda::wmma; "
            "fragment<accumulator, 16, 16, 16, int> f; "
            "load_matrix_sync(f, (int*)v, 16, mem_row_major); *v = f.x[0]; }",
            "tensor cores",
        ),
        ('__global__ void k(float* v) { asm("mov.b32 %0, %%pm3;" : "=f"(*v)); }', "%pm3"),
        ("int main() { return cuCtxSynchronize(); }", "the driver API (cuCtxSynchronize)"),
        ("int main() { return cuMemFree(0); }", "the driver API (cuMemFree_v2)"),
        ("#include <nvjpeg2k.h>", "nvJPEG"),
    ],
)
def test_what_cannot_run_here_is_refused_by_name_and_line(cpu, code, named, tmp_path):
    main = "" if "main" in code else "int main() { k<<<1, 32>>>(0); cudaDeviceSynchronize(); }"
    done = execute(tmp_path, f"#include <cuda.h>\n#include <mma.h>\n{code}\n{main}")
    refusal = rf"^a.cu:3: error: the CPU backend does not support .*{re.escape(named)}"
    assert done.returncode == 1 and re.search(refusal, done.stderr, re.MULTILINE), done.stderr


def test_a_long_kernel_runs_on_and_of_a_longer_one_a_spread_is_checked(cpu, tmp_path):
    text = """
        __global__ void k(int* out, int rounds, unsigned wrong) {
          int sum = 0;
          for (int i = 0; i < rounds; ++i) sum = sum * sum + i;
          if (sum == 1 || blockIdx.x == wrong) out[threadIdx.x + 1] = sum;
        }
        int main(int, char** words) {
          int* out;
          cudaMalloc(&out, 128);
          k<<<atoi(words[1]), 32>>>(out, 100000, atoi(words[2]));
          cudaFree(out);
        }
    """
    (tmp_path / "a.cu").write_text(textwrap.dedent(text).lstrip("\n"))
    program = cpu.compile(tmp_path / "a.cu", None, tmp_path)
    done = run(program, 2000, -1, LABS_CPU_DEVICE="kernel_seconds=1,cores=1")
    assert (done.returncode, done.stderr) == (0, "")
    done = run(program, 10**9, 10**9 - 1, LABS_CPU_DEVICE="kernel_seconds=1")
    assert re.search(r"a.cu:4: error: .* of block 999999999 .*\[out-of-bounds\]", done.stderr)
    told = re.search(r"a.cu:9: .* only (\d+) of its (\d+) blocks .* other (\d+) were", done.stderr)
    assert told and int(told[1]) + int(told[3]) == int(told[2]) == 10**9, done.stderr
    assert done.returncode == 1 and "long_kernel_seconds=N" in done.stderr


def test_the_device_has_what_the_host_can_give_and_a_setting_for_more(cpu, tmp_path):
    text = """
        int main() {
          size_t free, all;
          void* p;
          cudaMemGetInfo(&free, &all);
          printf("%zu", all);
          fflush(stdout);
          if (cudaMalloc(&p, 100UL << 30)) abort();
          cudaFree(p);
        }
    """
    done = execute(tmp_path, text, "-o", "program")
    host = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    assert min(host / 2, 79 << 30) < int(done.stdout) <= max(min(host, 80 << 30), 2 << 30)
    assert "LABS_CPU_DEVICE=memory_mib=N" in done.stderr
    assert run(tmp_path / "program", LABS_CPU_DEVICE="memory_mib=200000").returncode == 0


def test_the_forms_of_both_cuda_12_and_13_run(cpu, tmp_path):
    text = """
        #ifdef CUDACPU_BACKEND
        __managed__ int count = 1;
        __global__ void k() { ++count; }
        int main() {
          cudaDeviceProp p;
          cudaGetDeviceProperties(&p, 0);
          cudaMemLocation host{};
          host.type = cudaMemLocationTypeHost;
          cudaMemPrefetchAsync(&count, 4, 0);
          cudaMemAdvise(&count, 4, cudaMemAdviseSetAccessedBy, 0);
          cudaMemAdvise(&count, 4, cudaMemAdviseSetAccessedBy, host);
          k<<<1, 1>>>();
          cudaMemPrefetchAsync(&count, 4, host, 0, 0);
          cudaThreadSynchronize();
          printf("%d %d %d %d", count, p.clockRate, p.deviceOverlap, CUDART_VERSION / 1000);
        }
        #endif
    """
    done = execute(tmp_path, text)
    assert done.returncode == 0 and done.stdout.startswith("2 1000000 1 "), done.stderr
    warned = sorted(re.findall(r"a.cu:(\d+):\d+: warning.*CUDA 13 refuses", done.stderr))
    assert warned == (["10", "14", "15", "15", "9"] if done.stdout.endswith("13") else [])


def test_device_lambdas_need_no_flag(build, tmp_path):
    (tmp_path / "a.cu").write_text(
        "#include <cstdio>\ntemplate <class F> __global__ void each(F f) { f(); }\n"
        'int main() { int n = 6; each<<<1, 1>>>([=] __device__ { printf("%d", n); });'
        " cudaDeviceSynchronize(); }"
    )
    done = lab("exec", tmp_path / "a.cu", f"--backend={build.backend}")
    assert (done.returncode, done.stdout) == (0, "6"), done.stderr


def test_lanes_meet_across_branches_and_stay_together_through_idle_atomics(cpu, tmp_path):
    text = """
        #include <cstdio>
        __device__ int most;
        __global__ void k(int n) {
          int got;
          if (threadIdx.x % 2) got = __shfl_xor_sync(~0u, threadIdx.x, 1);
          else got = 100 * __shfl_xor_sync(~0u, 2 * threadIdx.x, 3);
          for (int i = 0; i < n * threadIdx.x; ++i) atomicMax(&most, -i);
          const unsigned together = __activemask();
          if (threadIdx.x == 4 || threadIdx.x == 5) printf("%d %x ", got, together);
        }
        int main() { k<<<1, 32>>>(99); cudaDeviceSynchronize(); }
    """
    done = execute(tmp_path, text)
    assert (done.returncode, done.stdout) == (0, "700 ffffffff 8 ffffffff "), done.stderr


def test_a_grid_sync_needs_a_cooperative_launch(cpu, tmp_path):
    text = """
        #include <cooperative_groups.h>
        __global__ void k() { cooperative_groups::this_grid().sync(); }
        int main() { k<<<2, 32>>>(); cudaDeviceSynchronize(); }
    """
    said = execute(tmp_path, text).stderr
    assert "a.cu:2: error: " in said and "launch it with cudaLaunchCooperativeKernel" in said


def test_two_devices_are_peers(cpu, tmp_path):
    text = """
        #include <cstdio>
        int main() {
          int *a, *b, can = 0, seven = 7, got = 0;
          cudaMalloc(&a, 4); cudaMemcpy(a, &seven, 4, cudaMemcpyDefault);
          cudaSetDevice(1); cudaMalloc(&b, 4);
          cudaDeviceCanAccessPeer(&can, 1, 0); cudaDeviceEnablePeerAccess(0, 0);
          cudaMemcpyPeer(b, 1, a, 0, 4); cudaMemcpy(&got, b, 4, cudaMemcpyDefault);
          printf("%d %d %s", can, got, cudaGetErrorName(cudaDeviceEnablePeerAccess(0, 0)));
          cudaFree(a); cudaFree(b);
        }
    """
    done = execute(tmp_path, text, LABS_CPU_DEVICE="devices=2")
    assert (done.returncode, done.stdout) == (0, "1 7 cudaErrorPeerAccessAlreadyEnabled")


def test_racing_kernels_give_the_same_answer_every_time(cpu, tmp_path):
    (tmp_path / "a.cu").write_text(
        "#include <cstdio>\n__device__ unsigned ticket, order;\n__global__ void k() {"
        " atomicXor(&order, atomicAdd(&ticket, 1) * (blockIdx.x * 999 + threadIdx.x) + clock()); }"
        "int main() { k<<<300, 200>>>(); unsigned seen; cudaMemcpyFromSymbol(&seen, order, 4);"
        ' printf("%u", seen); }'
    )
    program = cpu.compile(tmp_path / "a.cu", None, tmp_path)
    (answer,) = {run(program).stdout for _ in range(5)}
    assert int(answer) != 0


@needs("cc")
def test_a_cpu_program_never_loads_the_driver(cpu, tmp_path):
    (tmp_path / "driver.c").write_text(
        "#include <unistd.h>\n__attribute__((constructor)) void loaded(void) { _exit(99); }"
    )
    assert run("cc", "-shared", "-o", "libcuda.so.1", "driver.c", cwd=tmp_path).returncode == 0
    (tmp_path / "a.cu").write_text(
        "#include <dlfcn.h>\n#include <thrust/device_vector.h>\n#include <thrust/reduce.h>\n"
        "int main(int count, char** names) { if (count > 1) dlopen(names[1], RTLD_NOW);"
        " thrust::device_vector<int> v(9, 1); return thrust::reduce(v.begin(), v.end()) - 9; }"
    )
    program = cpu.compile(tmp_path / "a.cu", None, tmp_path)
    decoy = {"LD_LIBRARY_PATH": str(tmp_path)}
    assert run(program, tmp_path / "libcuda.so.1", **decoy).returncode == 99  # the decoy works
    assert run(program, **decoy).returncode == 0
    assert run(cpu.executable("01_devinfo_solution"), **decoy).returncode == 0
    assert "cuda" not in run("readelf", "--dynamic", program).stdout
