"""The CPU backend names each kind of mistake by line, and lets right programs pass."""

import shutil

import pytest
from support import lab, run

PRELUDE = """\
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>
__global__ void scale(float* v, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) v[i] *= 2;  // IN_KERNEL
}
__global__ void sum(const float* v, float* total) { atomicAdd(total, v[threadIdx.x]); }
__global__ void every_other(float* v) { v[2 * threadIdx.x] = 1; }
__global__ void wide(float4* v) { v->x = 1; }  // WIDE
__global__ void tile(float* v) { __shared__ float t[32]; t[threadIdx.x] = 1; v[0] = t[0]; }  // TILE
__global__ void dynamic() { extern __shared__ float s[]; s[threadIdx.x] = 1; }  // DYNAMIC
__global__ void forever() { for (volatile int i = 0; i < 1;) {} }  // FOREVER
__global__ void insist() { assert(threadIdx.x < 3); }  // INSIST
__global__ void own(float* v, int i) { float t[8] = {}; t[i] = 1; v[0] = t[i % 7]; }  // OWN
__global__ void divide(float* v, int by) { v[0] = 8 / by; }  // DIVIDE
__device__ int deep(int n) { return n ? deep(n + 1) % 5 + deep(n + 2) : 9; }  // DEEP
__global__ void dive(float* v, int n) { v[0] = deep(n); }
__global__ void apart() { if (threadIdx.x) __syncwarp(); __syncthreads(); }  // APART
__device__ float table[8];
__global__ void look(float* v, int i) { v[0] = table[i]; }  // LOOK
struct Owner {
  int* copies;
  Owner(int* count) : copies(count) {}
  Owner(const Owner& other) : copies(other.copies) { ++*copies; }
  ~Owner() { --*copies; }
};
__global__ void take(Owner) {}
#define LAUNCH(k, ...) k<<<4, 256>>>(__VA_ARGS__)
float global[1000];
std::atomic<int> signals;
void signal_host(void*) { ++signals; }
std::atomic<bool> all_done;
void count_down(void*) { if (++signals == 2) all_done = true; }
struct { std::mutex lock; std::condition_variable changed; int count; } guarded;
void signal_under_lock(void* result) {
  ++*(float*)result;
  std::lock_guard<std::mutex> hold(guarded.lock);
  ++guarded.count;
  guarded.changed.notify_all();
}
void await_count(int count) {
  std::unique_lock<std::mutex> hold(guarded.lock);
  guarded.changed.wait(hold, [=] { return guarded.count >= count; });
}
"""
OPENING = """\
  const int n = 1000, bytes = 4000;
  const cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
  float *d, *h;
  cudaStream_t a, b;
  cudaEvent_t e, f;
  cudaMalloc(&d, bytes); cudaMallocHost(&h, bytes); memset(h, 0, bytes);
  cudaMemcpy(d, h, bytes, up);
  cudaStreamCreate(&a); cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
  cudaEventCreate(&e); cudaEventCreate(&f);
  std::vector<float> p(n);
  (void)down;
"""
ENDING = """
  cudaFree(d); cudaFreeHost(h); cudaStreamDestroy(a); cudaStreamDestroy(b);
  cudaEventDestroy(e); cudaEventDestroy(f);
  return 0;
}
"""

# The kind, the body, and the comment on the faulty line if that is not the body's last line.
FAULTY = [
    ("host-race", "cudaMemcpyAsync(d, h, bytes, up, a);\nh[999] = 1;"),
    (
        "host-race",
        "cudaMemcpyAsync(h, d, bytes, down, a); cudaStreamSynchronize(b);\nmemcpy(p.data(), "
        "h, bytes);",
    ),
    ("host-race", "cudaMemcpyAsync(h, d, bytes, down, a);\nstd::sort(h, h + n);"),
    ("host-race", 'cudaMemcpyAsync(p.data(), d, bytes, down, a);\nprintf("%g", p[0]);'),
    ("host-race", "float* t = new float[n](); cudaMemcpyAsync(t, d, bytes, down, a);\ndelete[] t;"),
    (
        "host-race",
        "cudaEventRecord(e, a); cudaMemcpyAsync(h, d, bytes, down, a); "
        'cudaEventSynchronize(e);\nprintf("%g", *h);',
    ),
    ("host-race", 'cudaMemcpyAsync(h, d, bytes, down, a); cudaStreamQuery(a);\nprintf("%g", *h);'),
    (
        "host-race",
        "float* m; cudaMallocManaged(&m, bytes); memset(m, 0, bytes); LAUNCH(scale, m, n);\n"
        'printf("%g", *m);',
    ),
    (
        "host-race",
        "cudaMemcpyAsync(d, h, bytes, up, a); cudaLaunchHostFunc(a, signal_host, 0);\nh[0] = 1;",
    ),
    (
        "host-race",
        "cudaLaunchHostFunc(a, signal_host, 0); cudaMemcpyAsync(d, h, bytes, up, a); "
        "while (!signals) {}\nh[0] = 1;",
    ),
    (
        "host-race",
        "cudaMemcpyAsync(d, h, bytes, up, a); cudaLaunchHostFunc(b, signal_host, 0); "
        "while (!signals) {}\nh[0] = 1;",
    ),
    ("host-race", "cudaLaunchHostFunc(a, signal_under_lock, h); guarded.count = 0;\nh[0] = 1;"),
    ("exit-with-work-queued", "scale<<<4, 256>>>(d, n); return 0;"),
    ("stream-race", "cudaMemcpyAsync(d, h, bytes, up, a);\nscale<<<4, 256, 0, b>>>(d, n);"),
    ("stream-race", "scale<<<4, 256, 0, b>>>(d, n);\ncudaMemcpy(h, d, bytes, down);"),
    ("stream-race", "cudaMemset(d, 0, bytes);\nscale<<<4, 256, 0, b>>>(d, n);"),
    (
        "stream-race",
        "cudaStreamWaitEvent(b, e); scale<<<4, 256, 0, a>>>(d, n); cudaEventRecord(e, a);\n"
        "scale<<<4, 256, 0, b>>>(d, n);",
    ),
    ("out-of-bounds", "LAUNCH(scale, d, n + 1);", "IN_KERNEL"),
    ("out-of-bounds", "LAUNCH(scale, d - 1, n);", "IN_KERNEL"),
    ("out-of-bounds", "tile<<<1, 64>>>(d);", "TILE"),
    ("out-of-bounds", "dynamic<<<1, 64, 64>>>();", "DYNAMIC"),
    ("out-of-bounds", "cudaMemcpy(d + 1, h, bytes, up);"),
    ("out-of-bounds", "void* small = malloc(n);\ncudaMemcpy(small, d, bytes, down);"),
    ("out-of-bounds", "h[n] = 1;"),
    ("misaligned", "wide<<<1, 1>>>((float4*)(d + 1));", "WIDE"),
    ("use-after-free", "cudaFree(d); LAUNCH(scale, d, n); d = nullptr;", "IN_KERNEL"),
    (
        "use-after-free",
        "float* t = p.data(); std::vector<float>().swap(p);\ncudaMemcpy(d, t, bytes, up);",
    ),
    ("use-after-free", 'cudaFreeHost(h);\nprintf("%g", h[0]);'),
    ("device-pointer-on-host", "memset(d, 0, bytes);"),
    ("host-pointer-on-device", "LAUNCH(scale, p.data(), n);", "IN_KERNEL"),
    ("host-pointer-on-device", "float local[n] = {}; LAUNCH(scale, local, n);", "IN_KERNEL"),
    ("host-pointer-on-device", "LAUNCH(scale, global, n);"),
    ("null-pointer", "scale<<<1, 1>>>(NULL, n);", "IN_KERNEL"),
    ("wrong-direction", "cudaMemcpy(d, h, bytes, down);"),
    ("wrong-free", "free(d); d = nullptr;"),
    ("wrong-free", "delete[] h; h = nullptr;"),
    ("wrong-free", "cudaFree(h);"),
    ("wrong-free", "cudaFree(p.data());"),
    ("double-free", "cudaFree(d);\ncudaFree(d); d = nullptr;"),
    ("leak", "cudaMalloc(&d, 8); cudaFree(d); d = nullptr;", "cudaMalloc(&d, bytes)"),
    ("bad-handle", "cudaStreamDestroy(a);\nscale<<<1, 1, 0, a>>>(d, n);"),
    ("unchecked-error", "scale<<<n / 1024, 1024>>>(d, n);"),
    (
        "unchecked-error",
        "scale<<<1, 2000>>>(d, n); if (cudaDeviceSynchronize() != cudaSuccess) return 3;",
    ),
    ("unchecked-error", "cudaError_t s = cudaSetDevice(9); s = cudaSetDevice(0); if (s) return 3;"),
    (
        "unchecked-error",
        "float ms; cudaEventRecord(e); LAUNCH(scale, d, n); cudaEventRecord(f);\n"
        "cudaEventElapsedTime(&ms, e, f);",
    ),
    ("cuda-error", "scale<<<1, 2000>>>(d, n); if (cudaGetLastError()) exit(1);"),
    ("out-of-bounds", "own<<<1, 1>>>(d, 9);", "OWN"),
    ("out-of-bounds", "look<<<1, 1>>>(d, 8);", "LOOK"),
    ("out-of-bounds", "cudaMemcpy2D(d, 512, h, 40, 40, 9, up);"),
    ("crash", "divide<<<1, 1>>>(d, 0);", "DIVIDE"),
    ("crash", "dive<<<1, 1>>>(d, 1);", "DEEP"),
    ("deadlock", "apart<<<1, 32>>>();", "APART"),
    (
        "host-race",
        "float* t; cudaMallocAsync(&t, bytes, a); every_other<<<1, 500, 0, a>>>(t);\ncudaFree(t);",
    ),
    (
        "stream-race",
        "cudaGraph_t g; cudaGraphExec_t x; cudaStreamBeginCapture(a, cudaStreamCaptureModeGlobal); "
        "scale<<<4, 256, 0, a>>>(d, n); cudaStreamEndCapture(a, &g); cudaGraphInstantiate(&x, g); "
        "cudaGraphLaunch(x, a);\ncudaMemsetAsync(d, 0, bytes, b);",
    ),
    ("assert", "insist<<<1, 4>>>();", "INSIST"),
    ("limit", "forever<<<1, 1>>>();", "FOREVER"),
]

CORRECT = [
    "cudaMemcpyAsync(d, h, 2004, up, a); for (int i = 501; i < n; ++i) h[i] = i;",
    "cudaMemcpyAsync(d, h, bytes, up, a); memcpy(p.data(), h, bytes);",
    "every_other<<<1, 500, 0, a>>>(d); every_other<<<1, 500, 0, b>>>(d + 1);",
    "sum<<<1, 99, 0, a>>>(d, d + 999); sum<<<1, 99, 0, b>>>(d, d + 999);",
    "scale<<<4, 256, 0, a>>>(d, n); cudaEventRecord(e, a); cudaStreamWaitEvent(b, e); "
    "scale<<<4, 256, 0, b>>>(d, n);",
    "scale<<<4, 256, 0, a>>>(d, n); cudaMemcpy(h, d, bytes, down); p[0] = h[0];",
    "cudaMemcpyAsync(h, d, bytes, down, b); while (cudaStreamQuery(b) == cudaErrorNotReady) "
    "{} p[0] = h[0];",
    "scale<<<1, 2000>>>(d, n); if (cudaGetLastError() == cudaSuccess) return 3;",
    "void* big; if (cudaMalloc(&big, 1UL << 50) == cudaSuccess) return 3; cudaGetLastError();",
    "cudaSetDevice(9); if (cudaGetLastError() == cudaSuccess) return 3;",
    "cudaHostRegister(p.data(), bytes, 0); LAUNCH(scale, p.data(), n); "
    "cudaDeviceSynchronize(); cudaHostUnregister(p.data());",
    "float* t; cudaMallocAsync(&t, bytes, a); every_other<<<1, 500, 0, a>>>(t); "
    "cudaFreeAsync(t, a);",
    "void* t; cudaMalloc(&t, 8); static std::unique_ptr<void, decltype(&cudaFree)> owner(t, "
    "cudaFree);",
    "std::thread([&] { scale<<<4, 256, 0, a>>>(d, n); cudaStreamSynchronize(a); }).join(); "
    "scale<<<4, 256, 0, b>>>(d, n);",
    "for (int i = 0; i < 20000; ++i) { scale<<<1, 1, 0, i % 2 ? a : b>>>(d + i % 2, 1); "
    "h[0] = i; }",
    "cudaDeviceReset(); return 0;",
    "cudaSetDevice(8); cudaSetDevice(9); if (cudaGetLastError() == cudaSuccess) return 3;",
    "cudaMemcpyAsync(h + 1, h, 4, cudaMemcpyHostToHost, a); h[0] = h[1];",
    "int count = 1; { Owner o(&count); take<<<1, 2>>>(o); } if (count != 0) return 3;",
    "float* t; size_t pitch; cudaMallocPitch(&t, &pitch, 40, 9); "
    "cudaMemcpy2DAsync(t, pitch, h, 80, 40, 9, up, a); h[10] = 1; cudaFree(t);",
    "cudaMemcpyAsync(d, h, 4, up, a); cudaMemcpyAsync(d + 1, h + 1, 4, up, b); "
    "for (auto s : {a, b}) cudaLaunchHostFunc(s, signal_host, 0); "
    "while (signals < 2) {} h[0] = h[1] = 1;",
    "cudaMemcpyAsync(d, h, 4, up, a); cudaMemcpyAsync(d + 1, h + 1, 4, up, b); "
    "for (auto s : {a, b}) cudaLaunchHostFunc(s, count_down, 0); "
    "while (!all_done) {} h[0] = h[1] = 1;",
    "std::thread worker([&] { for (int i = 0; i < n; ++i) { await_count(i + 1); h[i] = 1; } }); "
    "for (int i = 0; i < n; ++i) { cudaMemcpyAsync(d, h + i, 4, up, a); "
    "cudaLaunchHostFunc(a, signal_under_lock, h + i); } worker.join();",
]


def execute(tmp_path, text):
    (tmp_path / "my program.cu").write_text(text)
    return lab("exec", "my program.cu", "--backend=cpu", cwd=tmp_path)


WAITS_FOR_ITS_CALL = "guarded.lock.lock(); cudaLaunchHostFunc(a, signal_under_lock, h);"
BODIES = [*(case[1] for case in FAULTY), *CORRECT, WAITS_FOR_ITS_CALL]
FUNCTIONS = [f"int case_{i}() {{\n{OPENING}{body}{ENDING}" for i, body in enumerate(BODIES)]


@pytest.fixture(scope="module")
def run_body(cpu, tmp_path_factory):
    """One program holds all the bodies, because compiling takes far longer than running."""
    source = tmp_path_factory.mktemp("findings") / "cases.cu"
    names = ", ".join(f"case_{i}" for i in range(len(BODIES)))
    main = "int main(int, char** words) { return cases[atoi(words[1])](); }"
    source.write_text(PRELUDE + "".join(FUNCTIONS) + f"int (*cases[])() = {{{names}}};\n{main}")
    program = cpu.compile(source, None, source.parent)
    return lambda body: run(program, BODIES.index(body), LABS_CPU_DEVICE="kernel_seconds=1")


@pytest.mark.parametrize("case", FAULTY, ids=lambda case: case[0])
def test_a_mistake_is_named_by_line(run_body, case):
    kind, body, *marker = case
    text = PRELUDE + "".join(FUNCTIONS[: BODIES.index(body) + 1]).removesuffix(ENDING)
    line = (text[: text.rindex(marker[0])] if marker else text).count("\n") + 1
    done = run_body(body)
    first = next(said for said in done.stderr.splitlines() if ": error: " in said)
    assert f"cases.cu:{line}: error: " in first and first.endswith(f"[{kind}]")
    assert done.returncode == 1 and "    fix: " in done.stderr


@pytest.mark.parametrize("body", CORRECT, ids=range(len(CORRECT)))
def test_a_right_program_passes_clean(run_body, body):
    done = run_body(body)
    assert done.returncode == 0 and "error" not in done.stderr, done.stderr


def test_a_callback_that_waits_for_its_own_call_is_named_and_does_not_hang(run_body):
    done = run_body(WAITS_FOR_ITS_CALL)
    assert done.returncode == 1 and "[unsupported]" in done.stderr
    assert "hold no mutex that it takes" in done.stderr


def test_an_allowed_race_hides_no_other_mistake(cpu, tmp_path):
    (tmp_path / "a.cu").write_text(
        "__global__ void mark(int* p) { if (!*p) *p = 1; }\n"
        "__global__ void add(int* p) { p[1] += 1; }\n"
        "int main() { int* p; cudaMalloc(&p, 8); cudaMemset(p, 0, 4);"
        " mark<<<2, 1>>>(p); add<<<1, 1>>>(p); cudaFree(p); }"
    )
    done = lab("exec", tmp_path / "a.cu", "--backend=cpu", "--allow=race")
    assert done.returncode == 1 and "[unwritten]" in done.stderr and "[race]" not in done.stderr


def test_exec_names_the_file_as_it_was_given(cpu, tmp_path):
    done = execute(tmp_path, "int main() {\nfloat* d; cudaMalloc(&d, 4); }")
    assert done.returncode == 1 and "\nmy program.cu:2: error: " in done.stderr


@pytest.mark.parametrize(
    ("code", "named"),
    [
        ("void host() {} __global__ void k() { host(); }", "__host__ function"),
        ("__global__ void k() { throw 1; }", "exception"),
        ("int main() { cudaOddCall(); }", "cudaOddCall"),
        ("int main() { typo<<<1, 1>>>(); }", "typo"),
        ("__global__ void k(int*) {} int main() { k<<<1, 1>>>(1.5); }", "error"),
    ],
)
def test_what_does_not_compile_is_named_with_its_line(cpu, code, named, tmp_path):
    done = execute(tmp_path, f"// first\n/* second */\n{code}\n")
    assert done.returncode == 1 and named in done.stderr and "my program.cu:3" in done.stderr


def test_exec_passes_arguments_headers_and_the_exit_code(build, tmp_path):
    (tmp_path / "own.cuh").write_text(
        '__global__ void k(int n) { printf("got %d\\n", n); }\nvoid go(int n) { k<<<1, 1>>>(n); }'
    )
    (tmp_path / "a.cu").write_text(
        '#include <cstdio>\n#include "own.cuh"\nint main(int, char** v) { go(atoi(v[1])); '
        "cudaDeviceSynchronize(); return 5; }"
    )
    done = lab("exec", tmp_path / "a.cu", f"--backend={build.backend}", "--", "42")
    assert (done.returncode, done.stdout) == (5, "got 42\n")


def test_findings_survive_without_addr2line(cpu, tmp_path):
    (tmp_path / "a.cu").write_text("int main() { float* d; cudaMalloc(&d, 4); }")
    done = run(cpu.compile(tmp_path / "a.cu", None, tmp_path), PATH=str(tmp_path))
    assert shutil.which("addr2line") and done.returncode == 1
    assert done.stderr.startswith(
        "(line unknown): error: a device buffer of 4 bytes is never released"
    )
