"""scripts/lab with builds a project by its own Makefile or CMakeLists.txt."""

import os
import re
import shutil

import pytest
from labtool.base.errors import LabError
from labtool.build.compiler_line import Goal, host_line, nvcc_line
from support import lab, needs, needs_blas, run, write_tree

# A kernel calls into another file, and the mistakes are in files that nvcc does not compile.
SOURCES = {
    "inc/parts.h": 'void scale(float* v, int n);\nextern "C" float last_of(const float*, int);\n',
    "factor.cu": """__device__ float factor = 3;
static __device__ __noinline__ float own(float x) { return x + 1; }
__device__ float times(float x, const float* v) {
  return own(x) * factor + v[threadIdx.x + SHIFT];
}
""",
    "scale.cu": """#include "parts.h"
extern __device__ float factor;
__device__ float times(float x, const float* v);
static __device__ __noinline__ float own(float x) { return x * 2; }
__global__ void k(float* v) { v[threadIdx.x] = times(own(v[threadIdx.x]), v) + factor; }
void scale(float* v, int n) { k<<<1, n>>>(v); }
""",
    "last.c": "float last_of(const float* v, int n) { int new = n - 1; return v[new]; }\n",
    "main.cpp": """#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cstdio>
#include "parts.h"
int main(int count, char**) {
  float *v, ten = 10;
  int unused;
  cudaMallocHost(&v, 32);
  for (int i = 0; i < 8; ++i) v[i] = i;
  cublasHandle_t blas;
  cublasCreate(&blas);
  scale(v, 8);
  cublasSscal(blas, 8, &ten, v, 1);
  if (count == 2) cudaSetDevice(99);
  if (count != 3) cudaDeviceSynchronize();
  printf("%g\\n", last_of(v, 8));
  cublasDestroy(blas);
  cudaFreeHost(v);
}
""",
}
MAKEFILE = """CUDA_HOME ?= /usr/local/cuda
SHIFT = 0
NVFLAGS = -O3 -m64 -std=c++11 --gpu-architecture compute_61 -Xcompiler -Wall,-O2 -Iinc,missing -MMD
program: main.o last.o libkernels.a
\tg++ -o $@ main.o last.o -L. -lkernels -L$(CUDA_HOME)/lib64 -lcudart -lcublas -lm
main.o: main.cpp
\t$(CXX) -O3 -Iinc -I/usr/local/cuda/include -c $<
%.o: %.cu
\t$(CUDA_HOME)/bin/nvcc $(NVFLAGS) -DSHIFT=$(SHIFT),OTHER -dc $<
libkernels.a: scale.o factor.o link.o
\tnvcc -lib $^ -o $@
link.o: scale.o factor.o
\tnvcc -gencode arch=compute_61,code=sm_61 -dlink $^ -o $@
-include *.d
"""
CMAKE_LISTS = """cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 61 75)
project(homework C CXX CUDA)
find_package(CUDAToolkit REQUIRED)
include_directories(inc)
add_compile_definitions(SHIFT=0)
add_library(kernels STATIC scale.cu factor.cu)
set_target_properties(kernels PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
add_executable(program main.cpp last.c)
target_link_libraries(program kernels CUDA::cudart CUDA::cublas)
"""


def findings(*command, cwd):
    done = run(*command, cwd=cwd)
    return re.findall(r"^(\S+:\d+): error: .*\[(.*)\]$", done.stderr, re.MULTILINE)


def assert_runs_with_every_check(program, folder):
    done = run(program, cwd=folder)
    assert (done.returncode, done.stdout, done.stderr) == (0, "550\n", "")
    assert findings(program, 1, cwd=folder) == [("main.cpp:14", "unchecked-error")]
    assert findings(program, 1, 2, cwd=folder) == [("last.c:1", "host-race")]


@needs_blas
@needs("make")
def test_a_makefile_builds_unchanged(cpu, tmp_path):
    write_tree(tmp_path, SOURCES | {"Makefile": MAKEFILE, "json.py": "raise SystemExit(9)"})
    done = lab("with", "make", "-j2", cwd=tmp_path)
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    assert "was not called" not in done.stderr
    assert_runs_with_every_check(tmp_path / "program", tmp_path)
    assert "was not called" in lab("with", "make", cwd=tmp_path).stderr
    assert "inc/parts.h" in (tmp_path / "scale.d").read_text()
    done = lab("with", "nvcc", "-arch", "sm_30", "-M", "-Iinc", "scale.cu", cwd=tmp_path)
    assert "inc/parts.h" in done.stdout, done.stderr

    done = lab("with", "nvcc", "-arch=sm_80", "scale.o", "main.o", "last.o", cwd=tmp_path)
    assert done.returncode == 1 and re.search("Undefined reference to .*times", done.stderr)

    (tmp_path / "factor.o").unlink()
    assert lab("with", "make", "SHIFT=8", cwd=tmp_path).returncode == 0
    assert findings("./program", cwd=tmp_path)[0] == ("factor.cu:4", "out-of-bounds")


@needs_blas
def test_a_cmake_project_builds_unchanged_and_again_without_the_tool(cpu, tmp_path, monkeypatch):
    # A compiler cache may answer with an object that names another folder.
    monkeypatch.delenv("CMAKE_CXX_COMPILER_LAUNCHER", raising=False)
    write_tree(tmp_path, SOURCES | {"CMakeLists.txt": CMAKE_LISTS})
    generator = ["-GNinja"] if shutil.which("ninja") else []
    done = lab("with", "cmake", "-B", "b", "-DCMAKE_BUILD_TYPE=Release", *generator, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    done = run("cmake", "--build", "b", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert_runs_with_every_check(tmp_path / "b/program", tmp_path)


@needs_blas
def test_exec_takes_the_same_flags_and_keeps_a_program_but_no_source(cpu, tmp_path):
    write_tree(tmp_path, SOURCES | {"cstdio": "a program that has a header's name"})
    files = ["main.cpp", "last.c", "scale.cu", "factor.cu", "--backend=cpu"]
    flags = ["-rdc=true", "-arch", "sm_70", "-Iinc", "-I", "missing", "-DSHIFT=0", "-lcublas"]
    done = lab("exec", "nvcc", *flags, *files, "-o", "kept", "-Xcompiler", "-fopenmp", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "550\n"), done.stderr
    assert not re.search("unused.variable", done.stderr)
    assert os.access(tmp_path / "kept", os.X_OK)
    done = lab("exec", *flags, *files, "-o", "last.c", cwd=tmp_path)
    assert done.returncode == 2 and (tmp_path / "last.c").read_text() == SOURCES["last.c"]


def test_nvccs_ways_to_write_a_flag_mean_the_same():
    short = "-c -o a.o -Ia -I b -DX=1 -std=c++20 -Xcompiler -fopenmp,-O3 -lm -Llib -x cu a.cpp"
    long = (
        "--compile --output-file=a.o --include-path a,b --define-macro=X=1 --std c++20 -lineinfo "
        "--compiler-options=-fopenmp --library m --library-path=lib --x=cu a.cpp -ccbin g++-9 -O 2"
    )
    line = nvcc_line(short.split())
    assert line == nvcc_line(long.split(), splits_lists=True)
    assert (line.goal, line.inputs) == (Goal.OBJECTS, ["-Llib", "a.cpp", "-lm"])
    assert (line.preprocessor, line.host) == (["-Ia", "-Ib", "-DX=1"], ["-fopenmp"])
    assert host_line(["-E", "-c", "a.c"]).goal is nvcc_line(["-ptx", "-c"]).goal is Goal.OTHER


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--optix-ir", "--optix-ir is no flag"),
        ("-Wall", "write -Xcompiler -Wall"),
        ("-std=c++99", "-std=c++99 is no standard"),
        ("a.cu -o", "-o needs a value"),
        ("-Xcompiler -fsanitize=address", "-fsanitize=address cannot be used"),
        ("-Xcompiler '", "open quote"),
    ],
)
def test_another_flag_is_refused_by_name(words, named):
    with pytest.raises(LabError, match=re.escape(named)):
        nvcc_line(words.split())
