"""The student's editor, debugger and container."""

import json
import re

import pytest
from labtool.base.course import ROOT, all_labs, find_lab
from labtool.commands.debug import host_functions_of
from support import TASK, each_lab, edited, lab, needs, run, solution, starter


def editor_errors(path, cpu):
    # compile_flags.txt names build/cpu, which the tests may have put elsewhere.
    done = run(
        "clangd",
        f"--check={path}",
        "--check-lines=1",
        f"--compile-commands-dir={ROOT}",
        CPATH=str(cpu.folder / "toolkit-headers"),
    )
    assert "All checks completed" in done.stderr
    return re.findall(r"^E\[.*?\] (.*)", done.stderr, re.MULTILINE)


@needs("clangd")
@each_lab
def test_the_editor_shows_no_false_error(cpu, course_lab):
    for path in (course_lab.source(), course_lab.source(True), course_lab.folder / "main.cu"):
        assert editor_errors(path, cpu) == [], path


@needs("clangd")
def test_the_editor_shows_a_real_error(cpu, tmp_path):
    (tmp_path / "mine.cu").write_text(edited(solution(2), 3, "threadIdx.x %", "threadIdx.w %"))
    assert "no member named 'w'" in editor_errors(tmp_path / "mine.cu", cpu)[0]


def test_the_debugger_has_a_place_to_stop_in_every_task():
    for course_lab in all_labs():
        for text in (starter(course_lab.name), solution(course_lab.name)):
            for number in {int(region[2]) for region in TASK.finditer(text)}:
                is_a_macro = (course_lab.number, number) == (3, 1)
                assert is_a_macro or host_functions_of(number, text), (course_lab.name, number)
    assert host_functions_of(4, solution(2)) == ["launch_find_sms", "count_waves"]


@needs("gdb")
def test_gdb_stops_in_a_task_with_its_locals(cpu):
    steps = ["-batch", "-ex", "next", "-ex", "info locals", "-ex", "info args"]
    done = lab("debug", "7", "3", "--solution", "--", *steps)
    n = int(re.search(r"^n = (\d+)$", done.stdout, re.MULTILINE)[1])
    assert "Breakpoint 1, add_gb_per_s" in done.stdout
    assert float(re.search(r"^bytes = (\S+)$", done.stdout, re.MULTILINE)[1]) == 12 * n


def test_one_thread_tells_its_lines_and_stores(cpu):
    done = lab("debug", "2", "3", "--solution", "--thread=70", "--block=1")
    story = done.stdout + done.stderr
    lines = find_lab("2").source(True).read_text().splitlines()
    line = next(i for i, text in enumerate(lines, 1) if "warps[i] =" in text)
    assert done.returncode == 0
    assert re.search(rf"{line}\b.*warps\[i\] =.*\n +stores 2 to element 150 of warps", story)
    assert "stores 6 to element 150 of lanes" in story


def test_a_story_names_members_and_rows_as_the_source_does(cpu, tmp_path):
    (tmp_path / "a.cu").write_text(
        "struct Pair { int n; float *a, *__restrict__ b; float* at() { return a; } };\n"
        "template <int N> __global__ void turn(Pair p) { __shared__ float A[2][N + 1], flat[8];\n"
        "  A[1][threadIdx.x] = flat[threadIdx.x] = p.n; __syncthreads();\n"
        "  p.b[threadIdx.x] = A[1][3 - threadIdx.x] + flat[1]; }\n"
        "int main() { float* d; cudaMalloc(&d, 32); turn<4><<<1, 4>>>({1, d, d + 4});\n"
        "  return cudaFree(d); }\n"
    )
    story = lab("exec", tmp_path / "a.cu", "--thread=3").stderr
    for place in ("to A[1][3] in shared", "element 3 of the shared array flat", "element 3 of p.b"):
        assert place in story


def test_a_thread_of_any_program_can_be_followed(cpu, tmp_path):
    (tmp_path / "a.cu").write_text(
        "__global__ void twice(float* v) { v[threadIdx.x] *= 2; }\n"
        "int main() { float h[4] = {1, 2, 3.5, 4}, *d; cudaMalloc(&d, 16);\n"
        "  cudaMemcpy(d, h, 16, cudaMemcpyDefault); twice<<<1, 4>>>(d); return cudaFree(d); }\n"
    )
    story = lab("exec", tmp_path / "a.cu", "--thread=2").stderr
    assert re.search(r"loads 3\.5 from element 2 of v\n +stores 7 to element 2 of v", story), story
    assert "loads" not in lab("exec", tmp_path / "a.cu", "--thread=9").stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [(["2", "9"], "has no task 9"), (["2", "3", "--thread=x"], "--thread"), (["99", "1"], "99")],
)
def test_bad_debug_usage_names_its_cause(words, said):
    done = lab("debug", *words)
    assert done.returncode == 2 and said in done.stderr


def test_a_students_copy_has_the_editors_settings_and_the_container(handout):
    container = json.loads((handout / ".devcontainer/devcontainer.json").read_text())
    script = handout / container["postCreateCommand"].split()[-1]
    assert run("bash", "-n", script).returncode == 0
    assert (handout / "compile_flags.txt").exists() and (handout / ".clangd").exists()


def test_every_link_in_a_students_copy_leads_to_one_of_its_files(handout):
    pages = [handout / "README.md", *handout.glob("docs/*.md"), *handout.glob("labs/*/*.md")]
    targets = [
        page.parent / link
        for page in pages
        for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    ]
    assert targets and [target for target in targets if not target.exists()] == []
