import json
import re

import pytest
from labtool.base.course import find_lab
from labtool.base.errors import LabError
from labtool.formats.saved_output import parse_saved
from support import ROOT, each_lab, lab, run

FORMS = {"table": [], "stable": ["--stable"], "json": ["--json"]}
SAVES = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-without-mark": lambda text: text.encode("utf-16-le"),
    "code-page": lambda text: text.encode("cp437", "replace"),
    "colour": lambda text: re.sub(r"\b(pass|todo)\b", "\x1b[32m\\1\x1b[0m", text).encode(),
    "prompt": lambda text: (
        f"\x1b]0;title\x07me@pc:~/labs$ scripts/lab run 6\nBuilding {{a while}}\n{text}$ ".encode()
    ),
    "trailing-spaces": lambda text: text.replace("\n", "   \n").encode(),
}


def printed(cpu, name, form, *flags):
    return run(cpu.executable(name), *FORMS[form], *flags).stdout


@each_lab
def test_all_three_forms_say_the_same(cpu, solved, course_lab):
    shown = ["--show", solved(course_lab.name)]
    outcomes = [
        parse_saved(printed(cpu, course_lab.name, form, *shown).encode(), course_lab)
        for form in FORMS
    ]
    tasks = [
        {n: (task.status, task.facts) for n, task in outcome.tasks.items()} for outcome in outcomes
    ]
    assert tasks[0] == tasks[1] == tasks[2] != {}
    assert outcomes[0].rows == outcomes[2].rows != {}


@pytest.mark.parametrize("form", FORMS)
def test_output_is_read_however_it_was_saved(cpu, form):
    six, text = find_lab("6"), printed(cpu, "06_stream_overlap_solution", form)
    for name, save in SAVES.items():
        assert parse_saved(save(text), six) == parse_saved(text.encode(), six), name
    with pytest.raises(LabError, match="cut off"):
        parse_saved(text[: len(text) // 2].encode(), six)
    with pytest.raises(LabError, match="output of lab 6, not of lab 7"):
        parse_saved(text.encode(), find_lab("7"))


@pytest.mark.parametrize("form", FORMS)
def test_exit_codes(cpu, form, tmp_path):
    def diff(text):
        (tmp_path / "saved").write_text(text)
        return lab("diff", "7", tmp_path / "saved", "--backend=cpu")

    right = printed(cpu, "07_kernel_timing_solution", form, "--seed=5")
    assert diff(right).returncode == 0
    wrong = diff(re.sub(r"\b[0-9a-f]{16}\b", "0123456789abcdef", right))
    assert wrong.returncode == 1 and re.search(
        r"checksum .* 0123456789abcdef .* DIFFERS", wrong.stdout
    )
    assert diff(printed(cpu, "07_kernel_timing", form)).returncode == 1
    assert diff("").returncode == 2
    assert lab("diff", "7", tmp_path / "missing").returncode == 2


def test_a_gpus_output_agrees_with_the_cpu_backend_and_skips_stay_skips(cpu, tmp_path):
    recorded = json.loads((ROOT / "solutions/reference/h100.json").read_text())["labs"][7]
    (tmp_path / "saved.json").write_text(json.dumps(recorded, indent=2, sort_keys=True))
    done = lab("diff", "8", tmp_path / "saved.json", "--backend=cpu")
    assert done.returncode == 0 and re.search(r"task 3 +skip +pass +skip", done.stdout)
    assert "1 task could not be compared in full" in done.stdout


def test_json_members_may_come_in_any_order(cpu):
    six, text = find_lab("6"), printed(cpu, "06_stream_overlap_solution", "json")
    members = list(json.loads(text).items())
    for first in range(len(members)):
        turned = json.dumps(dict(members[first:] + members[:first]), indent=first % 3 or None)
        assert parse_saved(turned.encode(), six) == parse_saved(text.encode(), six)


@pytest.mark.parametrize(
    ("junk", "said"),
    [
        ("\n" * 1_000_000, "it is empty"),
        ("06 a" + " " * 1_000_000 + "b", "holds no lab"),
        ('{"schema": 1, "lab": "06_x", "tasks": ' + "[" * 100_000, "nested too deeply"),
        ('{"backend" ' * 100_000, "no lab's result"),
        ("x" * (5 << 20), "over 4 MiB"),
    ],
    ids=["blank lines", "spaces", "nested", "openings", "large"],
)
def test_junk_is_refused_with_its_cause(junk, said, tmp_path):
    (tmp_path / "saved").write_text(junk)
    done = lab("diff", "6", tmp_path / "saved")
    assert done.returncode == 2 and said in done.stderr


def test_timings_are_ratios(gpu, tmp_path):
    (tmp_path / "saved").write_text(printed(gpu, "02_hello_kernel_solution", "table"))
    done = lab("diff", "2", tmp_path / "saved", "--backend=gpu")
    assert done.returncode == 0 and re.search(
        r"blocks of 256 +\d+ GB/s +\d+ GB/s +(the same|\d+\.\d\dx (faster|slower))", done.stdout
    )
