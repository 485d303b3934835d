"""Other ways to build: one nvcc line, without managed memory, and as a package."""

import re
import shlex
import tarfile

import pytest
from labtool.base.course import all_labs
from labtool.base.machine import gpu_count
from labtool.build import Build
from support import ROOT, lab, needs, run, slow, write_tree

MANAGED = re.compile(
    r" U (cudaMallocManaged|cuMemAllocManaged|__cudaRegisterManagedVar)$", re.MULTILINE
)


@needs("nvcc")
@pytest.mark.parametrize("course_lab", all_labs(), ids=lambda each: each.name)
def test_the_handouts_examples_compile_and_its_pictures_exist(course_lab, tmp_path):
    handout = (course_lab.folder / "README.md").read_text()
    pictures = re.findall(r"!\[[^]]*\]\((.*?)\)", handout)
    assert all((course_lab.folder / picture).is_file() for picture in pictures)
    examples = re.findall(r"^```cpp\n(.*?)^```", handout, re.MULTILINE | re.DOTALL)
    if not examples:
        pytest.skip("this handout has no example")
    source = tmp_path / "examples.cu"
    source.write_text("".join(['#include "lab.h"\n', *examples]))
    built = run(
        "nvcc", "-std=c++17", f"-I{ROOT}/common", "-c", source, "-o", tmp_path / "examples.o"
    )
    assert built.returncode == 0, built.stderr


@needs("nvcc")
@pytest.mark.parametrize(
    "course_lab",
    [pytest.param(lab, id=lab.name, marks=[slow] if lab.number > 1 else []) for lab in all_labs()],
)
def test_the_handouts_nvcc_lines_work(course_lab, tmp_path):
    handout = (course_lab.folder / "README.md").read_text()
    whole, *in_two_steps = re.findall(r"^nvcc .*", handout, re.MULTILINE)
    assert len(in_two_steps) == 2
    for folder in ("labs", "common"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    for line in [whole] if course_lab.number % 2 else in_two_steps:  # the same work either way
        command = line if gpu_count() else line.replace("-arch=native", "-arch=sm_75")
        if course_lab.number > 1:  # optimising the same harness again would take most of the time
            command = command.replace("-O2", "-O0")
        built = run("sh", "-c", f"{command} -DLABS_MANAGED_MEMORY_OFF", cwd=tmp_path)
        assert (built.returncode, built.stderr) == (0, "")
    words = shlex.split(whole)
    done = run(tmp_path / words[words.index("-o") + 1], "--checks-only")
    assert (
        done.returncode == (0 if gpu_count() else 77)
        and course_lab.name in done.stdout + done.stderr
    )


@needs("nvcc")
@pytest.mark.parametrize(
    ("code", "compiles"),
    [
        ("int main() { float* p; return cudaMallocManaged(&p, 4); }", True),
        ("int main() { void* p; return ::cudaMallocManaged(&p, 4, cudaMemAttachGlobal); }", True),
        (
            "#undef cudaMallocManaged\nint main() { float* p; return cudaMallocManaged(&p, 4); }",
            False,
        ),
        ("__managed__ int x; int main() { return x; }", False),
    ],
)
def test_no_object_refers_to_managed_memory_when_it_is_off(code, compiles, tmp_path, monkeypatch):
    monkeypatch.setenv("LABS_MANAGED_MEMORY", "OFF")
    build = Build("gpu")
    build.prepare([])
    (tmp_path / "a.cu").write_text(code)
    said = ""
    for step in build.steps(str(tmp_path / "a.cu"), None):
        done = run(*step)
        said += done.stdout + done.stderr
        if done.returncode != 0:
            break
    assert (tmp_path / "program").exists() == compiles
    assert compiles or "LABS_MANAGED_MEMORY is OFF" in said
    objects = [*tmp_path.glob("*.o"), *build.folder.rglob("*.o")]
    assert objects and not MANAGED.search(run("nm", "--undefined-only", *objects).stdout)


@pytest.mark.parametrize("nvcc", ["usr/bin/nvcc", "usr/lib/nvidia-cuda-toolkit/bin/nvcc"])
def test_cupti_is_found_where_debian_and_ubuntu_put_it(nvcc, tmp_path):
    libraries = "usr/lib/aarch64-linux-gnu"
    project = f"""
        cmake_minimum_required(VERSION 3.22)
        project(layout NONE)
        set(CMAKE_FIND_LIBRARY_PREFIXES lib)
        set(CMAKE_FIND_LIBRARY_SUFFIXES .so .a)
        set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
        set(CMAKE_CUDA_COMPILER "{tmp_path / nvcc}")
        include("{ROOT}/scripts/cmake/GpuBackend.cmake")
    """
    files = [
        nvcc,
        "usr/include/cupti.h",
        f"{libraries}/libcupti.so",
        f"{libraries}/libcudart_static.a",
    ]
    write_tree(tmp_path, dict.fromkeys(files, "") | {"CMakeLists.txt": project})
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    cache = (tmp_path / "build/CMakeCache.txt").read_text()
    assert f"LABS_CUPTI:FILEPATH={tmp_path}/{libraries}/libcupti.so" in cache
    assert f"LABS_CUPTI_INCLUDE:PATH={tmp_path}/usr/include" in cache


def test_the_package_runs_outside_the_checkout(cpu, tmp_path):
    cpu.make(["all"])
    assert (
        run(
            "cpack", "--config", cpu.folder / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path
        ).returncode
        == 0
    )
    (archive,) = tmp_path.glob("*.tar.gz")
    with tarfile.open(archive) as package:
        assert sum("/bin/" in name for name in package.getnames()) == 2 * len(all_labs())
    assert run("tar", "xf", archive, "--strip-components=1", cwd=tmp_path).returncode == 0
    done = run(
        "bin/03_error_checking_solution",
        "--reference=share/cuda-labs/reference/h200.json",
        cwd=tmp_path,
    )
    assert done.returncode == 0 and "5 of 5 tasks pass" in done.stdout


def test_the_docs_figures_match_the_recordings(cpu):
    done = lab("figures", "--check")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("#warning on both sides", "on both sides"),
        ("void f() { int idle; }", "never referenced"),
        ("#ifdef __CUDA_ARCH__\n#error on one side\n#endif", "on one side"),
        (
            '#ifdef __CUDA_ARCH__\nstatic_assert(false, "past preprocessing");\n#endif',
            "past preproc",
        ),
    ],
)
def test_side_by_side_says_what_nvcc_says(cpu, code, said, tmp_path):
    (tmp_path / "source.cu").write_text(f"{code}\n")
    before = set(tmp_path.iterdir()) | {tmp_path / "a.o"}
    quick, plain = (
        run(*cpu.object_steps("source.cu", "a.o", flags)[0], cwd=tmp_path)
        for flags in (["--side-by-side"], [])
    )
    assert (quick.returncode, quick.stderr) == (plain.returncode, plain.stderr)
    assert said in quick.stderr and set(tmp_path.iterdir()) <= before


def test_side_by_side_needs_nvcc_only_for_its_plan(cpu, tmp_path):
    launcher, nvcc, *rest = cpu.object_steps("source.cu", "a b.o", ["--side-by-side"])[0]
    planner = f'#!/bin/sh\ncase "$*" in *--dryrun*) exec "{nvcc}" "$@";; esac\nexit 1\n'
    write_tree(tmp_path, {"nvcc": planner, "source.cu": "static __global__ void k() {}\n"})
    (tmp_path / "nvcc").chmod(0o755)
    done = run(launcher, tmp_path / "nvcc", *rest, cwd=tmp_path)
    assert done.returncode == 0 and (tmp_path / "a b.o").exists(), done.stderr
