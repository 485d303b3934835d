"""cuBLAS on the CPU backend answers as on an H100, and its mistakes are named by line."""

import re

import pytest
from support import ROOT, lab, needs_blas, run

pytestmark = needs_blas
PROGRAMS = ROOT / "tests" / "programs"
START = """#include <cublas_v2.h>
int main(int, char** words) {
  float *a, *b, *c, *raw, *pinned, on_host[12] = {}, one = 1, zero = 0;
  for (float** each : {&a, &b, &c, &raw}) cudaMalloc(each, 48);
  for (float* each : {a, b, c}) cudaMemset(each, 0, 48);
  cudaMallocHost(&pinned, 48);
  cudaStream_t own;
  cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
  cublasHandle_t h;
  cublasCreate(&h);
  cudaDeviceSynchronize();
  const cublasOperation_t N = CUBLAS_OP_N;
  switch (atoi(words[1])) {
"""
END = "  }\n  cudaDeviceReset();\n}\n"
CASES = {
    "cublasSgemm(h, N, N, 4, 2, 3, &one, a, 3, b, 3, &zero, c, 4);": (
        "lda is 3, but A is stored as 4 x 3, so it must be at least 4.*unchecked-error"
    ),
    "if (!cublasSgemm(h, N, N, 4, 2, 3, &one, a, 3, b, 3, &zero, c, 4)) return 1;": None,
    "if (cublasSgemm(h, N, N, 4, 2, 3, &one, a, 4, b, 2, &zero, c, 4)) return 1;": "ldb is 2",
    "cublasSgemm(h, N, N, 3, 2, 4, &one, a, 4, b, 4, &zero, c, 3);": (
        r"reads A \(3 x 4, with lda = 4\), which spans 60 bytes.*out-of-bounds"
    ),
    "cublasSgemm(h, N, N, 3, 3, 3, &one, a, 3, b, 3, &one, raw, 3);": "element 0 of C .*unwritten",
    "cublasSgemm(h, N, N, 3, 3, 3, &one, a, 3, b, 3, &zero, raw, 3);"
    " cublasSaxpy(h, 9, &one, raw, 1, c, 1);": None,
    "cublasSgemm(h, N, N, 3, 3, 3, &one, a, 3, b, 3, &zero, a, 3);": "writes C over A",
    "cublasSaxpy(h, 9, &one, on_host, 1, c, 1);": "reads x .*host-pointer-on-device",
    "cublasSaxpy(h, 9, a, b, 1, c, 1);": "alpha is in device memory",
    "cublasSaxpy(h, 48, &one, b, 1, c, 1);": "out-of-bounds",
    "cublasSetStream(h, own); cublasSscal(h, 9, &one, c, 1);"
    " cudaMemcpy(on_host, c, 36, cudaMemcpyDefault);": "cublasSscal writes on another stream",
    "cublasSetStream(h, own); cublasSscal(h, 6, &one, c, 2); cudaMemset(c + 1, 0, 4);": None,
    "cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE); cublasSnrm2(h, 9, a, 1, pinned);"
    ' printf("%g", *pinned);': "cublasSnrm2.*host-race",
    'cublasSnrm2(h, 9, a, 1, pinned); printf("%g", *pinned);': None,
    "cublasDestroy(h); cublasSscal(h, 9, &one, c, 1);": "bad-handle",
    "cublasSetVector(12, 4, a, 1, on_host, 1);": "wrong-direction",
    "cublasSasum(h, 9, a, 1, &one);": r"does not support this part of cuBLAS \(cublasSasum\)",
}


def answers(text):
    return [line for line in text.splitlines() if line.startswith("= ")]


def test_results_and_statuses_are_an_h100s(build):
    done = lab("exec", PROGRAMS / "cublas.cu", "-lcublas", f"--backend={build.backend}")
    assert done.returncode == 0, done.stderr
    assert answers(done.stdout) == answers((PROGRAMS / "cublas_h100.txt").read_text())


@pytest.fixture(scope="module")
def program(cpu, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cublas")
    cases = "".join(f"case {number}: {code} break;\n" for number, code in enumerate(CASES))
    (folder / "a.cu").write_text(START + cases + END)
    cpu.prepare([])
    return cpu.compile(folder / "a.cu", None, folder)


def test_each_mistake_is_named_by_line_and_right_code_passes(program):
    for number, (code, told) in enumerate(CASES.items()):
        done = run(program, number)
        line = START.count("\n") + 1 + number
        assert done.returncode == (0 if told is None else 1), code + done.stderr
        assert told is None or re.search(f"a.cu:{line}: error: .*{told}", done.stderr), done.stderr


def test_without_a_blas_the_package_is_named(program, tmp_path):
    (tmp_path / "empty.c").write_text("int nothing;")
    assert run("cc", "-shared", "-o", "libopenblas.so.0", "empty.c", cwd=tmp_path).returncode == 0
    assert "libopenblas0" in run(program, 5, LD_LIBRARY_PATH=str(tmp_path)).stderr
