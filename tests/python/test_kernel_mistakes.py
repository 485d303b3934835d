"""Each case in tests/mistakes gets its one finding, or none."""

import re

import pytest
from labtool.base.course import ROOT
from support import run

FOLDER = ROOT / "tests" / "mistakes"
CASE = re.compile(
    r"^(?:// (?P<kind>[a-z-]+): (?P<words>.*)\n)?"
    r"(?:KERNEL|ON_HOST)\((?P<name>\w+)(?:.*\}$|(?s:.*?)^\})",
    re.MULTILINE,
)


def verdict_on(program, source, case):
    done = run(program, case["name"])
    findings = [line for line in done.stderr.splitlines() if ": error: " in line]
    if not case["kind"]:
        return done.returncode == 0 and not done.stderr, done.stderr
    first_line = case.string[: case.start()].count("\n") + 1
    marked = [
        number for number, line in enumerate(case[0].split("\n"), first_line) if "// !" in line
    ]
    wanted = [*case["words"].split("; "), *(f"{source.name}:{number}" for number in marked)]
    is_right = len(findings) == 1 and findings[0].endswith(f"[{case['kind']}]")
    return is_right and done.returncode == 1 and all(w in done.stderr for w in wanted), done.stderr


@pytest.mark.parametrize(
    "source", sorted(set(FOLDER.glob("*.cu")) - {FOLDER / "main.cu"}), ids=lambda path: path.stem
)
def test_each_case_gets_its_verdict(cpu, source, tmp_path):
    program = cpu.compile_together([FOLDER / "main.cu", source], tmp_path)
    text = source.read_text()
    cases = list(CASE.finditer(text))
    assert len(cases) == text.count("KERNEL(") + text.count("ON_HOST(")
    verdicts = {case["name"]: verdict_on(program, source, case) for case in cases}
    wrong = [f"{name}: {said}" for name, (is_right, said) in verdicts.items() if not is_right]
    assert not wrong, "\n".join(wrong)


GROWTH = """
#include <string.h>
#include <sys/resource.h>
template <class T> __global__ void add(const T* a, T* b) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  b[i] += a[i];
}
__global__ void blur(const float* a, float* b) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0) b[i] = a[i - 1] + a[i] + a[i + 1];
}
__global__ void by_columns_and_then_racing(float* b, int rows, int columns) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, n = rows * columns;
  if (i < n) b[i % rows * columns + i / rows] = 1;
  if (i == n) b[n] = b[n - 3];
}
__device__ unsigned tickets;
__global__ void with_tickets(float* b, int rows, int columns, int late_block, int* flags) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (blockIdx.x == late_block) __threadfence();
  b[i % rows * columns + i / rows] = 1;
  if (blockIdx.x != late_block) __threadfence();
  __syncthreads();
  if (threadIdx.x == 0 && flags) atomicExch(&flags[blockIdx.x], 1);
  if (threadIdx.x == 0 && atomicAdd(&tickets, 1) == gridDim.x - 1) b[0] = b[rows * columns - 999];
}
__global__ void flag_and_then_by_columns(float* b, int rows, int columns, int* flags) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0) { __threadfence(); atomicExch(&flags[blockIdx.x], 1); }
  __syncthreads();
  b[i % rows * columns + i / rows] = 1;
}
__global__ void gather_with_flags(const float* a, float* b, unsigned n, int* flags) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  b[i] = a[i * 2654435761U % n] + a[i * 40503U % n];
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) atomicExch(&flags[blockIdx.x], 1);
}
__device__ unsigned shuffled(unsigned i) {  // each number below 2^22 once
  for (int round = 0; round < 3; ++round) { i = i * 2654435761U % (1 << 22); i ^= i >> 11; }
  return i;
}
__global__ void shuffle_with_flags(float* b, int* flags, int awaited_block) {
  b[shuffled(blockIdx.x * blockDim.x + threadIdx.x)] = 1;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) atomicExch(&flags[blockIdx.x], 1);
  if (threadIdx.x != 0 || blockIdx.x != gridDim.x - 1) return;
  while (atomicAdd(&flags[awaited_block], 0) == 0) {}
  __threadfence();
  b[shuffled(16000 * 256 + 77)] = 2;
}
__global__ void with_own_barrier(float* b, int rounds, int each) {
  for (int round = 0; round < rounds; ++round) {
    for (int k = 0; k < each; ++k) b[(round * each + k) * 1024 + blockIdx.x + 4 * threadIdx.x] = 1;
    __syncthreads();
    if (threadIdx.x == 0) {
      __threadfence();
      atomicAdd(&tickets, 1);
      while (atomicAdd(&tickets, 0) < 4 * (round + 1)) {}
      __threadfence();
    }
    __syncthreads();
  }
}
long peak() { rusage usage; getrusage(RUSAGE_SELF, &usage); return usage.ru_maxrss * 1024; }
int main(int, char** arguments) {
  const int bytes = 16 << 20;
  char *a, *b;
  for (char** buffer : {&a, &b}) {
    cudaMalloc(buffer, 8 * bytes);
    cudaMemset(*buffer, 0, bytes + 4);
  }
  const long before = peak();
  if (arguments[1][0] == 'c') add<<<bytes / 256, 256>>>(a, b);
  if (arguments[1][0] == 'f') add<<<bytes / 1024, 256>>>((float*)a, (float*)b);
  if (arguments[1][0] == 's') blur<<<bytes / 1024, 256>>>((float*)a, (float*)b);
  if (arguments[1][0] == 'r') by_columns_and_then_racing<<<32769, 256>>>((float*)b, 4096, 2048);
  const int late = arguments[1][0] == 'l' ? 1049 * 16 + 15 : -1;
  int* flags = strstr(arguments[1], "handed over") ? (int*)a : nullptr;
  if (strstr(arguments[1], "tickets"))
    with_tickets<<<32768, 256>>>((float*)b, 4096, 2048, late, flags);
  if (arguments[1][0] == 'o')
    flag_and_then_by_columns<<<32768, 256>>>((float*)b, 4096, 2048, (int*)a);
  if (arguments[1][0] == 'g')
    gather_with_flags<<<bytes / 1024, 256>>>((float*)a, (float*)b, bytes / 4, (int*)(b + bytes));
  if (arguments[1][0] == 'b') with_own_barrier<<<4, 256>>>((float*)b, 32, 64);
  if (arguments[1][0] == 'w')
    shuffle_with_flags<<<16384, 256>>>((float*)b, (int*)a, atoi(arguments[2]));
  printf("%f", (peak() - before) / (2.0 * bytes));
  cudaFree(a); cudaFree(b);
}
"""


def test_shadow_memory_is_at_most_4_times_the_bytes_touched(cpu, tmp_path):
    (tmp_path / "growth.cu").write_text(GROWTH)
    program = cpu.compile(tmp_path / "growth.cu", None, tmp_path)
    for kernel in ("chars", "floats", "stencil"):
        in_order, screened = (
            float(run(program, kernel, LABS_CPU_DEVICE=f"cores={cores}").stdout) for cores in (0, 2)
        )
        assert 0 < in_order <= 4 and screened < min(in_order, 2), kernel
    for kernel in ("tickets", "tickets, handed over", "own flags"):
        released = run(program, kernel)
        assert 0 < float(released.stdout) <= 5 and released.stderr == "", kernel
    for kernel in ("gather", "barriers"):  # neither needs to keep its scattered accesses
        forgetful = run(program, kernel)
        assert 0 < float(forgetful.stdout) <= 1.2 and forgetful.stderr == "", kernel
    assert "8387609 of b, which" in run(program, "late tickets").stderr
    packed = run(program, "late tickets, handed over").stderr
    assert "8387609 of b, which thread 255 of block 16799 writes" in packed
    assert run(program, "waits for", "16000").stderr == ""
    assert "thread 77 of block 16000 also writes" in run(program, "waits for", "16001").stderr
    scattered = run(program, "racing", LABS_CPU_DEVICE="cores=0")
    assert 0 < float(scattered.stdout) <= 4
    assert "8388605 of b, which a thread of another block writes at" in scattered.stderr
