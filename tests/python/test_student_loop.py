"""check, hint and run, in a students' copy."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from labtool import cli
from labtool.base.course import Lab, all_labs, find_lab
from labtool.base.errors import LabError
from labtool.build import Build
from labtool.commands import check, hint
from labtool.report.summary import summary
from support import ROOT, TASK, edited, lab, result, run, solution, starter


def test_the_handout_holds_no_answers(tmp_path):
    assert lab("handout", tmp_path / "out").returncode == 0
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    kinds = {
        path.name for path in files if "solutions" in path.parts and path.parent.name != "reference"
    }
    assert kinds == {"expected.txt"} and not (tmp_path / "out/docs/example-lab").exists()
    everything = b"".join(path.read_bytes() for path in files)
    assert b"slot_is_free" in solution(4).encode() and b"slot_is_free" not in everything
    refused = lab("handout", tmp_path)
    assert refused.returncode == 2 and "not empty" in refused.stderr


def test_a_student_works_through_a_lab(borrowed_engine, handout, tmp_path):
    def student(*arguments):
        return lab(*arguments, "--backend=cpu", root=handout, cwd=tmp_path)

    source = handout / "labs" / "06_stream_overlap" / "stream_overlap.cu"
    first = student("check")
    assert (
        first.returncode == 1
        and "Next: task 1 of lab 6" in first.stdout
        and str(source) in first.stdout
    )
    assert "Hint 1 of" in student("hint").stdout
    assert "  2. " in student("hint").stdout
    assert student("diff", "6").returncode == 1
    assert "no solution" in student("run", "--solution").stderr

    source.write_text(starter(6) + "oops")
    for command in ("check", "run"):
        broken = student(command, "6")
        assert broken.returncode == 1 and "stream_overlap.cu:" in broken.stdout + broken.stderr

    source.write_text(
        solution(6)[: solution(6).index("// BEGIN TASK 5")]
        + starter(6)[starter(6).index("// BEGIN TASK 5") :]
    )
    finished = student("check", "stream-overlap")
    assert finished.returncode == 0 and "1 stretch task still open" in finished.stdout
    assert "Recorded on the H100" in finished.stdout
    stretch = student("hint").stdout
    assert "task 5" in stretch and "Recorded on the H100" in stretch
    assert "  2. " in student("hint", "6", "5").stdout
    assert "Lab 6, task 2: create and destroy two streams" in student("hint", "6", "2").stdout
    assert student("diff", "06").returncode == 0
    assert "Timelines on a modelled H100" in student("run").stdout
    assert "restore the starter" in lab("handout", tmp_path / "again", root=handout).stderr

    # A ninth lab needs no list to be edited.
    ninth = handout / "labs" / "09_again"
    shutil.copytree(source.parent / "driver", ninth / "driver")
    (ninth / "again.cu").write_text(starter(6))
    (ninth / "main.cu").write_text(
        (source.parent / "main.cu").read_text().replace("06_stream_overlap", "09_again")
    )
    assert "09_again: 0 of 5 tasks pass" in student("run", "9").stdout


def test_help_groups_the_commands_and_a_students_copy_lists_only_theirs(handout):
    def groups(root):
        found = re.findall(r"(?m)^for (\w+):\n((?:  .*\n)+)", lab("--help", root=root).stdout)
        return {users: re.findall(r"(?m)^  (\w+)", lines) for users, lines in found}

    full = groups(ROOT)
    assert "hint" in full["students"] and "grade" in full["instructors"]
    assert "mutate" in full["maintainers"]
    assert groups(handout) == {"students": full["students"]}


def test_a_named_task_gives_its_hints_in_turn_with_no_build(tmp_path):
    def ask(*words):
        done = lab("hint", *words, LABS_BUILD_DIR=str(tmp_path))
        assert done.returncode == 0, done.stderr
        return " ".join(done.stdout.split())

    one, two = hint.hints_for(find_lab("12"), 3)[:2]
    first = ask("12", "3")
    assert first.startswith("Lab 12, task 3") and "Hint 1 of" in first
    assert "".join(one.split()) in "".join(first.split())
    assert "Hint 1 of" in ask("12", "2")
    assert "".join(two.split()) in "".join(ask("matmul", "3").split())
    assert os.listdir(tmp_path) == ["hints.json"]


def test_hint_points_to_the_form_with_a_task_when_all_passes(cpu, monkeypatch, capsys):
    monkeypatch.setattr(hint, "result_of", lambda *_: {"tasks": []})
    for words, said in ((["hint", "7"], "hint 7 TASK"), (["hint"], "hint LAB TASK")):
        assert cli.main([*words, "--backend=cpu"]) == 0
        assert said in capsys.readouterr().out


def test_check_ends_with_what_it_checked_and_the_labs_that_are_open(cpu, monkeypatch, tmp_path):
    for each in all_labs():
        (tmp_path / each.file_name).write_text(solution(each.name) + "// TODO();\n")
    monkeypatch.setattr(Lab, "source", lambda self, solution=False: tmp_path / self.file_name)
    nine = find_lab("9")
    passed = result(cpu, "09_coalescing_solution", "--checks-only")

    def words(source):
        return check.next_step([check.Checked(nine, source, result=passed)], None)

    def reopen(word, task):
        def todo(region):
            return f"{region[1]}TODO();\n{region[4]}" if int(region[2]) == task else region[0]

        source = find_lab(word).source()
        source.write_text(TASK.sub(todo, source.read_text()))

    reopen("7", 5)  # a stretch task
    reopen("10", 1)  # an optional lab
    assert "No required task is left in lab 9." in words(nine.source())
    assert "still open" not in words(nine.source())
    reopen("1", 2)
    reopen("3", 2)
    assert words(nine.source()).endswith("open in labs 1 and 3. Next: scripts/lab check 1")
    assert "lab 9." not in words(tmp_path / "other.cu")


def test_run_sums_up_several_labs_below_their_own_tables(cpu):
    def screen(*words):
        done = lab("run", "--solution", "--backend=cpu", *words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    flags = ["--", "--reference", ROOT / "solutions/reference/h200.json", "--size=2^16"]
    tables, _, last = screen("1", "7", *flags).partition("\nSummary\n")
    assert tables == screen("1", *flags) + "\n" + screen("7", *flags)
    assert re.search(r"07_kernel_timing +5 of 5 pass .* ~[\d.]+ GB/s \(modelled\)", last)
    assert "measured on" not in last
    side_by_side = screen("2", "1").partition("\nSummary\n")[0]
    assert side_by_side == screen("2") + "\n" + screen("1")
    assert "Summary" not in screen("1", "7", "--", "--stable")
    assert len(list(map(json.loads, screen("1", "7", "--", "--json").splitlines()))) == 2


def test_a_summary_names_the_gpu_and_the_labs_that_did_not_run():
    recorded = json.loads((ROOT / "solutions/reference/h200.json").read_text())["labs"][0]
    screen = summary({"timed": recorded, "broken": None})
    assert re.search(r"timed .* pass .* TFLOPS\n +broken +does not run\n.*NVIDIA H200", screen)
    assert "~" not in screen
    # What a task works out, such as the peak, is no speed of the student's code.
    rows = [row for row in recorded["measurements"] if not row["samples"]]
    assert "TFLOPS" not in summary({"untimed": recorded | {"measurements": rows}})
    failing = [task | {"status": "fail"} for task in recorded["tasks"]]
    assert "TFLOPS" not in summary({"failing": recorded | {"tasks": failing}})


def test_check_folds_what_passes_and_ends_with_the_first_failure(cpu, tmp_path):
    text = edited(edited(solution(2), 2, "1000 * y", "100 * y"), 4, "+ wave - 1", "")
    (tmp_path / "mine.cu").write_text(text)
    screen = lab("check", "2", "--source", tmp_path / "mine.cu", "--backend=cpu").stdout
    assert "sorted line" not in screen
    assert screen.index("sms.waves") < screen.index("Mend this first, in task 2")
    assert screen.rindex("failed ") == screen.rindex("failed pixels.result")

    (tmp_path / "mine.cu").write_text(solution(2))
    screen = lab("check", "2", "--source", tmp_path / "mine.cu", "--backend=cpu").stdout
    (tmp_path / "saved").write_text(screen)
    assert lab("diff", "2", tmp_path / "saved", "--backend=cpu").returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("hello<<<2, 4>>>", "hello", "needs <<<blocks, threads>>>"),
        ('printf("hello…threadIdx.x);', "std::cout << global;", "Use printf"),
        ("CUDA_CHECK_LAUNCH();", "} int main() {} void rest() {", "Remove your main"),
    ],
)
def test_a_build_error_of_a_beginner_gets_advice(cpu, old, new, said, tmp_path):
    (tmp_path / "mine.cu").write_text("#include <iostream>\n" + edited(solution(2), 1, old, new))
    done = lab("check", "2", "--source", tmp_path / "mine.cu", "--backend=cpu")
    assert done.returncode == 1 and said in done.stdout


def test_source_checks_a_file_from_elsewhere(cpu, tmp_path):
    (tmp_path / "mine.cu").write_text(solution(7), encoding="utf-16")
    done = lab("check", "7", "--source", "mine.cu", "--backend=cpu", "--sanitize", cwd=tmp_path)
    assert done.returncode == 0 and "Checking mine.cu on the CPU backend" in done.stdout
    assert "skip: compute-sanitizer needs a GPU" in done.stdout
    assert os.listdir(tmp_path) == ["mine.cu"] and "TODO();" in starter(7)


def test_the_sanitizer_passes_the_solutions_and_finds_an_overrun(gpu, tmp_path):
    done = lab("check", "--solution", "--sanitize", "--backend=gpu")
    assert done.returncode == 0 and done.stdout.count(": clean") == len(all_labs()), done.stdout
    (tmp_path / "hello_kernel.cu").write_text(
        edited(
            solution(2),
            3,
            "lanes[i] =",
            "if (i == 0) lanes[gridDim.x * blockDim.x] = 0; lanes[i] =",
        )
    )
    done = lab("check", "--source", tmp_path / "hello_kernel.cu", "--sanitize", "--backend=gpu")
    assert done.returncode == 1 and "Invalid __global__ write" in done.stdout


def test_watch_checks_again_on_save(cpu, tmp_path):
    source = tmp_path / "devinfo.cu"
    source.write_text(starter(1))
    command = [
        "timeout",
        "120",
        sys.executable,
        ROOT / "scripts/lab",
        "check",
        "--watch",
        "--backend=cpu",
        "--source",
        source,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        verdicts = []
        for line in watcher.stdout:
            if "tasks pass" in line:
                verdicts.append(line.split(": ")[1][:6])
                source.write_text(solution(1))
            if len(verdicts) == 2:
                watcher.terminate()
                break
    assert verdicts == ["0 of 4", "4 of 4"]


def test_run_prints_json_alone_even_when_a_kernel_prints(cpu, tmp_path):
    done = lab("run", "2", "--solution", "--backend=cpu", "--", "--json", cwd=tmp_path)
    assert "hello from 7" in json.loads(done.stdout)["tasks"][0]["printed"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("run 99", "there is no lab"),
        ("hint 99 1", "there is no lab"),
        ("hint 2 40", "02_hello_kernel has no task 40; choose from 1, 2,"),
        ("hint 2 x", "not a positive whole number"),
        ("run 7 --size 5", "go after --"),
        ("exec missing.cu", "not a file"),
        ("check --source README.md", "which lab"),
        ("frobnicate", "invalid choice"),
    ],
)
def test_bad_usage_is_explained(arguments, said):
    done = lab(*arguments.split(), cwd=ROOT)
    assert done.returncode == 2 and said in done.stderr


def test_a_read_only_folder_names_the_variable(monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may write anywhere
    with pytest.raises(LabError, match="LABS_BUILD_DIR"):
        Build("cpu").prepare([])


def test_record_refuses_cpu_figures():
    done = lab("record", "--backend=cpu")
    assert done.returncode == 77 and "CPU backend has none" in done.stderr


def test_a_missing_tool_gets_its_install_command(tmp_path):
    done = run(
        sys.executable,
        ROOT / "scripts/lab",
        "run",
        "--backend=cpu",
        PATH=str(tmp_path),
        LABS_BUILD_DIR=str(tmp_path),
    )
    assert done.returncode == 77 and "sudo apt-get install cmake" in done.stderr
