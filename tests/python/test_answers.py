"""Marking written answers in a spreadsheet."""

import csv
import io
import json
import shutil

import pytest
from labtool.base.course import find_lab
from labtool.formats.numbering import is_clearly_numbered, numbered_items
from labtool.formats.written_answers import questions_of, split_by_lab
from support import grade, lab, needs, read_csv, solution, write_tree

pytestmark = needs("bwrap")
COLUMNS = ["student", "lab", "question", "answer", "points", "comment"]
ANSWERS = {
    "007/answers.md": "# Lab 2\n1. =1+1, and; more\n   on <b>two</b> lines\n2. Second.\n",
    "José/Answers (1).md": "1. Premier, très bien.\n".encode("utf-16"),
    "José/Answers.md": "1. An earlier try.\n",
    "김민수/labs/02_hello_kernel/answers.md.txt": "Because of warps.",
    "mute/answers.docx": "PK",
}
MARKS = {
    ("007", "1"): ("2.5", "- fine, but; short"),
    ("007", "2"): ("4", ""),
    ("José", "1"): ("5", ""),
}
TOTALS = {"007": "106.5", "José": "105", "mute": "100", "김민수": "100"}


@pytest.fixture(scope="module")
def first_run(cpu, tmp_path_factory):
    folder = tmp_path_factory.mktemp("answers")
    code = {f"{name.split('/')[0]}/hello_kernel.cu": solution(2) for name in ANSWERS}
    write_tree(folder / "class", ANSWERS | code)
    done = lab("grade", folder / "class", "--out", folder / "out", "--backend=cpu")
    assert done.returncode == 0 and "mute/answers.docx is not in the sheet" in done.stdout
    return folder


@pytest.fixture
def term(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "term")


def rows_of(term):
    return read_csv(term / "out/answers.csv")


def save(term, rows, codec="utf-8", columns=COLUMNS, title="", **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, **dialect)
    writer.writeheader()
    writer.writerows(rows)
    (term / "out/answers.csv").write_bytes((title + text.getvalue()).encode(codec, "replace"))


def marked(term):
    rows = rows_of(term)
    for row in rows:
        row["points"], row["comment"] = MARKS.get((row["student"], row["question"]), ("", ""))
    return rows


def again(term):
    return grade(term / "class", term / "out")


def test_the_sheet_and_the_page(term):
    rows = rows_of(term)
    assert list(rows[0]) == COLUMNS and [row["question"] for row in rows[:4]] == list("1112")
    assert [row["answer"] for row in rows[:4]] == [
        "'=1+1, and; more\n   on <b>two</b> lines",
        "Premier, très bien.",
        "Because of warps.",
        "Second.",
    ]
    page = (term / "out/answers.html").read_text()
    assert "&lt;b&gt;two" in page and page.count("The course&#x27;s answer") == len(rows) / 3
    assert "answers" not in (term / "out/feedback/007.txt").read_text()


@pytest.mark.parametrize(
    "style",
    [
        *(
            "{n}. ",
            "{n}) ",
            "({n}) ",
            "{n}.",
            "1. ",
            "   {n}. ",
            "2.{n} ",
            "### {n}\n",
            "**{n}.** ",
        ),
        *("Q{n}\n", "Q{n} ", "- Q{n}: ", "**Q{n}**\n", "### Question {n}\n", "**Question {n}:** "),
    ],
)
@pytest.mark.parametrize("order", [(1, 2, 3, 4), (3, 1, 4, 2)])
def test_each_answer_lands_under_its_question(style, order):
    inner = "\n```\n2. code\n# Lab 1\n```" + "\n1. p\n2. q" * ("Q" in style or "#" in style)
    order = sorted(order) if style == "1. " else order
    text = "".join(f"{style.format(n=n)}Text {'abcd'[n - 1]}{inner}\n" for n in order)
    for heading in ("Lab #2", "# Answers for Lab 2", "## 02_hello_kernel", "**CS 4370 Lab 2**"):
        _, sections = split_by_lab(f"# Lab 1 answers\n1. old\n{heading}\n{text}")
        items = numbered_items(sections[2], questions_of(find_lab("2")))
        assert items == {0: ""} | {n: f"Text {'abcd'[n - 1]}{inner}" for n in order}


def test_restated_questions_and_unclear_numbers():
    questions = questions_of(find_lab("2"))
    restated = "".join(f"## {text[3:]}\nAnswer {n}\n" for n, text in questions.items())
    items = numbered_items(f"## Tasks\n1. done\n2. done\n## Questions\n{restated}", questions)
    assert [items[n][-8:] for n in questions] == [f"Answer {n}" for n in questions]
    assert is_clearly_numbered("1. a\n3. c", questions)
    assert not any(is_clearly_numbered(text, questions) for text in ("Prose.", "3. c\n1. a"))


def as_excel_does(rows):
    for row in rows:
        row["student"] = row["student"].lstrip("0")
        row["points"] = row["points"].replace(".", ",")
        row["answer"] = row["answer"].replace("'=1+1", "#NAME?")
    return rows


@pytest.mark.parametrize(
    "saving",
    [
        lambda term, rows: save(term, rows),
        lambda term, rows: save(term, as_excel_does(rows), "cp1252", delimiter=";"),
        lambda term, rows: save(term, rows[::-1], "utf-16", delimiter="\t", title="My marks\n"),
        lambda term, rows: save(term, rows, columns=["mine", *COLUMNS[::-1]], lineterminator="\r"),
        lambda term, rows: save(term, [row for row in rows if row["points"]], "utf-8-sig"),
    ],
)
def test_marks_apply_however_the_sheet_was_saved(term, saving):
    saving(term, marked(term))
    assert again(term) == again(term) == TOTALS
    assert "- fine, but; short" in (term / "out/feedback/007.txt").read_text()
    assert "Changed since" not in (term / "out/answers.html").read_text()


def test_marks_outlast_a_smaller_download_and_a_lost_sheet(term):
    save(term, marked(term))
    away = shutil.move(term / "class/007", term)
    assert "007" not in again(term)
    (term / "out/answers.csv").unlink()
    shutil.move(away, term / "class")
    assert again(term) == TOTALS
    (term / "out/work/marks.json").unlink()
    assert again(term) == TOTALS
    assert json.loads((term / "out/work/marks.json").read_text())["schema"] == 1
    save(term, [row | {"points": ""} for row in rows_of(term)])
    assert set(again(term).values()) == {"100"}


def test_an_answer_that_changed_is_flagged_until_it_is_looked_at(term):
    def flagged():
        return [
            (row["student"], row["question"]) for row in rows_of(term) if "CHANGED" in row["answer"]
        ]

    left_open = marked(term)
    save(term, left_open)
    write_tree(term / "class", {"007/answers.md": "Lab 2\n1. New.\n2. Also new.\n3. Never marked."})
    for _ in range(2):
        assert again(term) == TOTALS and flagged() == [("007", "1"), ("007", "2")]
    save(term, left_open)
    assert again(term) == TOTALS and len(flagged()) == 2
    assert "question 1 changed after it was marked" in (term / "out/index.html").read_text()

    rows = rows_of(term)
    rows[0]["points"], rows[3]["answer"] = "1", "Also new."
    save(term, rows)
    assert again(term)["007"] == "105" and flagged() == []


def test_answers_that_count_must_all_be_marked(term):
    with (term / "out/rubric.ini").open("a") as rubric:
        rubric.write("written answers = 20\n")
    rows = marked(term)
    rows[3]["points"] = ""
    save(term, rows)
    assert again(term) == {"007": "", "José": "105", "mute": "", "김민수": ""}
    save(term, [row | {"points": row["points"] or "0"} for row in rows_of(term)])
    (term / "out/decisions.ini").write_text("[José / 2]\nanswers = 20")
    assert again(term) == {"007": "102.5", "José": "120", "mute": "100", "김민수": "100"}


@pytest.mark.parametrize(
    ("change", "codec", "said"),
    [
        ({"points": "02. Mai"}, "utf-8", "row 2: points = 02. Mai is not a number"),
        ({"comment": "très"}, "cp1252", "save the sheet as CSV UTF-8"),
        ({"student": "nobody"}, "utf-8", "nobody named 'nobody'"),
        ({"question": "2"}, "utf-8", "a second time"),
    ],
)
def test_a_slip_in_the_sheet_stops_the_run_and_loses_nothing(term, change, codec, said):
    rows = marked(term)
    save(term, [rows[0] | change, *rows[1:]], codec)
    before = (term / "out/answers.csv").read_bytes()
    done = lab("grade", term / "class", "--out", term / "out", "--backend=cpu")
    assert done.returncode == 2 and said in done.stderr
    assert (term / "out/answers.csv").read_bytes() == before
