"""Each check fails for its own reason, and only for wrong code."""

import json
import runpy
from itertools import zip_longest

import pytest
from labtool.base.course import all_labs, find_lab
from support import TASK, each_lab, edited, grade, lab, run, solution, write_tree
from task_attempts import ATTEMPTS, RIGHT


def versions_of(course_lab):
    path = course_lab.solution_folder / "versions.py"
    return runpy.run_path(str(path))["VERSIONS"] if path.exists() else {}


def right_files_of(course_lab):
    """Each takes a right version of every task that has one left, which saves compiling."""
    by_task = [
        [(task, edits) for failing, *edits in versions if failing is RIGHT]
        for task, versions in versions_of(course_lab).items()
    ]
    return [dict(filter(None, file)) for file in zip_longest(*by_task)]


RIGHT_FILES = [
    pytest.param(each, edits_by_task, id=f"{each.name}-{index}")
    for each in all_labs()
    for index, edits_by_task in enumerate(right_files_of(each))
]
WRONG_VERSIONS = [
    pytest.param(each.name, task, failing, edits, id=f"{each.name}-task{task}-{failing}-{index}")
    for each in all_labs()
    for task, versions in versions_of(each).items()
    for index, (failing, *edits) in enumerate(versions)
    if failing is not RIGHT
]


def checked(build, number, text, tmp_path, *flags, **environment):
    course_lab = find_lab(str(number))
    source = tmp_path / course_lab.file_name
    source.write_text(text)
    return run(build.compile(source, course_lab, tmp_path), *flags, **environment)


@each_lab
def test_every_task_has_wrong_versions_and_a_right_one(course_lab):
    by_task = versions_of(course_lab)
    if not by_task and course_lab.number > 8 and not course_lab.is_optional:
        pytest.skip("this course's own lab has no versions.py")
    assert set(by_task) == {int(region[2]) for region in TASK.finditer(solution(course_lab.name))}
    for versions in by_task.values():
        assert 1 <= sum(version[0] is RIGHT for version in versions) <= len(versions) - 2


def is_managed(name, task):
    return name == "05_managed_prefetch" or (name, task) == ("08_oversubscription", 3)


@pytest.mark.parametrize(("course_lab", "edits_by_task"), RIGHT_FILES)
def test_right_versions(build, course_lab, edits_by_task, tmp_path):
    name = course_lab.name
    tasks = [task for task in edits_by_task if build.backend == "cpu" or not is_managed(name, task)]
    if not tasks:
        pytest.skip("managed memory is tried on the CPU backend only")
    text = solution(name)
    for task in tasks:
        text = edited(text, task, *edits_by_task[task])
    if build.backend == "cpu":
        done = checked(build, name, text, tmp_path, "--stable")
        assert done.stdout == (course_lab.solution_folder / "expected.txt").read_text()
        assert done.returncode == 0
    else:
        result = json.loads(checked(build, name, text, tmp_path, "--json", "--checks-only").stdout)
        assert all(result["tasks"][task - 1]["works"] for task in tasks), result["checks"]


@pytest.mark.parametrize(("number", "task", "failing", "edits"), WRONG_VERSIONS)
def test_wrong_version(build, number, task, failing, edits, tmp_path):
    needs_counts = find_lab(number).number > 8
    if build.backend == "gpu" and (
        failing in ("runs", "64_bit_index") or is_managed(number, task) or needs_counts
    ):
        pytest.skip("faults, counts and managed memory are tried on the CPU backend only")
    text = edited(solution(number), task, *edits)
    done = checked(build, number, text, tmp_path, "--json", "--checks-only", f"--only-task={task}")
    result = json.loads(done.stdout)
    failures = {
        c["id"].split(".")[1]: c
        for c in result["checks"]
        if c["task"] == task and c["status"] == "fail"
    }
    assert done.returncode == 1 and failing in failures, failures
    assert all(failures[failing][field] for field in ("expected", "message", "next_step"))


@pytest.mark.parametrize(
    "attempt",
    [
        pytest.param(attempt, id=f"{kind}-lab{attempt[0]}-task{attempt[1]}-{index}")
        for kind, attempts in ATTEMPTS.items()
        for index, attempt in enumerate(attempts)
    ],
)
def test_attempt(cpu, attempt, tmp_path):
    number, task, said, *edits = attempt
    text = edited(solution(number), task, *edits)
    only = [] if said is RIGHT else [f"--only-task={task}"]
    done = checked(cpu, number, text, tmp_path, "--json", "--checks-only", *only)
    result = json.loads(done.stdout)
    failures = [c for c in result["checks"] if c["task"] == task and c["status"] == "fail"]
    if said is RIGHT:
        assert done.returncode == 0, failures
    else:
        assert result["tasks"][task - 1]["status"] == "fail"
        assert said in " ".join(map(str, failures[0].values())), failures[0]


def test_two_launches_of_a_striding_kernel_may_share_a_huge_array(cpu, tmp_path):
    loop = "for (size_t k = offset; k < count; k += size_t{gridDim.x} * blockDim.x) "
    add = "v.c[first + k] = v.a[first + k] + v.b[first + k];"
    text = edited(
        solution(8), 2, "const size_t i…v.b[i];", loop + add, "blocks_for(count, 256)", "132"
    )
    halves = (
        "launch_add_range(v, 0, n / 2, nullptr); launch_add_range(v, n / 2, n - n / 2, nullptr);"
    )
    text = edited(text, 3, "launch_add_range(v, 0, n, nullptr);", halves)
    done = checked(cpu, 8, text, tmp_path, "--checks-only")
    assert done.returncode == 0, done.stdout


def test_a_wrong_value_names_its_thread_and_the_command_that_follows_it(cpu, tmp_path):
    text = edited(solution(12), 1, "= sum;", "= row == 36 ? 2 * sum : sum;")
    result = json.loads(checked(cpu, 12, text, tmp_path, "--json", "--checks-only").stdout)
    (failure,) = (check for check in result["checks"] if check["status"] == "fail")
    line = text[: text.index("row == 36")].count("\n") + 1
    assert "all in the last row, and each is 2 times the answer" in failure["message"]
    assert failure["where"] == f"matmul.cu:{line}"
    command = failure["next_step"].partition("scripts/lab ")[2].split()
    story = lab(*command, "--no-sandbox", "--source", tmp_path / "matmul.cu").stderr
    assert f"to element {36 * 53} of" in story and story.count("launched at") == 1


def test_the_library_earns_nothing_in_a_race_against_it(cpu, tmp_path):
    call = "cub::DeviceReduce::Sum(room, bytes, values, total, n);"
    code = f"void* room = 0; size_t bytes; {call} cudaMalloc(&room, bytes); {call} cudaFree(room);"
    text = edited(solution(10), 6, "sum_tuned<<<…;", code)
    done = checked(
        cpu, 10, f"#include <cub/device/device_reduce.cuh>\n{text}", tmp_path, "--checks-only"
    )
    assert done.returncode == 1 and "tuned.own_kernel" in done.stdout


def test_a_flaw_of_technique_names_its_line(build, tmp_path):
    text = edited(
        solution(6), 3, "launch_compute(", "CUDA_CHECK(cudaDeviceSynchronize()); launch_compute("
    )
    line = text[: text.index("CUDA_CHECK(cudaDeviceSynchronize()); launch")].count("\n") + 1
    done = checked(build, 6, text, tmp_path, "--checks-only")
    assert f"failed overlap.no_sync_in_loop at stream_overlap.cu:{line}" in done.stdout


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("*(volatile int*)nullptr = 1;", "holds no memory"),
        ("exit(0);", "exited with code 0"),
        ("abort();", "crashed (Aborted)"),
        ("for (;;) {}", "still running after 3 s"),
        ('for (;;) printf("%9999d", 1);', "printed more than"),
        ("CUDA_CHECK(cudaSetDevice(99));", "cudaErrorInvalidDevice"),
    ],
)
def test_one_crash_hides_no_other_task(cpu, code, said, tmp_path):
    text = edited(solution(6), 4, "const double array_mb", f"{code} const double array_mb")
    result = json.loads(checked(cpu, 6, text, tmp_path, "--json", LABS_TASK_SECONDS="3").stdout)
    assert [task["status"] for task in result["tasks"]] == ["pass", "pass", "pass", "fail", "pass"]
    assert said in next(check["message"] for check in result["checks"] if check["status"] == "fail")


@pytest.mark.parametrize(
    ("ending", "failed"),
    [
        ("abort();", ["wall.elements", "wall.runs"]),
        ("CUDA_CHECK(cudaSetDevice(99));", ["wall.runs", "wall.elements"]),
    ],
)
def test_a_crash_keeps_the_checks_that_failed_before_it(cpu, ending, failed, tmp_path):
    text = edited(
        solution(8),
        1,
        "<double>(free_bytes)",
        "<double>(0)",
        "void* pointer",
        f"{ending} void* pointer",
    )
    result = json.loads(checked(cpu, 8, text, tmp_path, "--json", "--checks-only").stdout)
    assert [check["id"] for check in result["checks"] if check["status"] == "fail"] == failed


# Each gives the right answer in the order in which the CPU backend runs threads.
LUCKY_KERNELS = {
    "race": "__shared__ int first; if (threadIdx.x == 0) first = i; warps[i] = (i - first) / 32;",
    "unwritten": "__shared__ int zero[1024]; warps[i] = threadIdx.x / 32 + (zero[i % 1024] == 77);",
}


@pytest.mark.parametrize("kind", LUCKY_KERNELS)
def test_a_lucky_answer_loses_its_task_and_no_other(cpu, kind, tmp_path):
    text = edited(solution(2), 3, "warps[i] = threadIdx.x / warpSize;", LUCKY_KERNELS[kind])
    result = json.loads(checked(cpu, 2, text, tmp_path, "--json", "--checks-only").stdout)
    assert [task["status"] for task in result["tasks"]] == ["pass", "pass", "fail", "pass", "pass"]
    assert kind in str([check for check in result["checks"] if check["status"] == "fail"])
    write_tree(
        tmp_path, {"class/lucky/hello_kernel.cu": text, "class/right/hello_kernel.cu": solution(2)}
    )
    totals = grade(tmp_path / "class", tmp_path / "out")
    assert float(totals["lucky"]) < float(totals["right"])


def test_a_wrong_result_made_of_garbage_names_the_line_that_read_it(cpu, tmp_path):
    sums = "__shared__ int sums[1024]; sums[threadIdx.x] += 1; warps[i] = sums[threadIdx.x];"
    text = edited(solution(2), 3, "warps[i] = threadIdx.x / warpSize;", sums)
    line = text[: text.index(sums)].count("\n") + 1
    done = checked(cpu, 2, text, tmp_path, "--checks-only")
    assert f"failed warps.runs at hello_kernel.cu:{line}" in done.stdout
