"""Downloads as they really come."""

import io
import os
import stat
import tarfile
import zipfile

import pytest
from labtool.base.course import find_lab
from labtool.base.errors import LabError
from labtool.grading.intake.download import read_submissions
from labtool.grading.intake.names import place
from support import solution, write_tree, write_zip


def sort_out(download, tmp_path, codec=None):
    intake = read_submissions(download, tmp_path / "out", codec)
    texts = {
        student.label: {
            lab.number: (tmp_path / "out/work/sources" / file.digest).read_text()
            for lab, file in student.files.items()
        }
        for student in intake.students
    }
    reasons = dict(
        intake.unowned + [item for student in intake.students for item in student.left_out]
    )
    return texts, reasons, intake


def zipped(files):
    return write_zip(io.BytesIO(), files).getvalue()


def test_canvas(tmp_path):
    download = write_zip(
        tmp_path / "submissions.zip",
        {
            "김민수_101_9001_devinfo.cu": "old",
            "김민수_LATE_101_9007_devinfo-1.cu": "new",
            "כהןדנה_102_9002_Stream_Overlap.CU": "a\r\nb".encode("utf-16"),
            "leesam_103_9003_work.zip": zipped(
                {
                    "hw/labs/01_devinfo/devinfo.cu": "\ufeffmine",
                    "hw/solutions/01_devinfo/devinfo.cu": "ours",
                    "hw/main.cu": "x",
                    "__MACOSX/hw/._devinfo.cu": "x",
                }
            ),
            "leesam_104_9004_notes.pdf": "x",
            "LATE_anon_x7Kq_9005_devinfo.cu": "anonymous",
            "parkjo_105_text.html": "x",
        },
    )
    texts, reasons, intake = sort_out(download, tmp_path)
    assert texts == {
        "김민수": {1: "new"},
        "כהןדנה": {6: "a\nb"},
        "leesam (103)": {1: "mine"},
        "leesam (104)": {},
        "anon_x7Kq": {1: "anonymous"},
        "parkjo": {},
    }
    assert "later version" in reasons["김민수_101_9001_devinfo.cu"] and len(reasons) == 6
    assert {s.label for s in intake.students for file in s.files.values() if file.late} == {
        "김민수",
        "anon_x7Kq",
    }


def test_moodle(tmp_path):
    files = {
        "张伟_11_assignsubmission_file_/devinfo.cu": "one",
        "Ana María_12_assignsubmission_file/deep/hello_kernel (2).cu": "two",
        "Bo Li_13_assignsubmission_file_kernel_timing.cu": "three",
        "Cy Oh_14_assignsubmission_onlinetext_/onlinetext.html": "x",
    }
    expected = {"张伟": {1: "one"}, "Ana María": {2: "two"}, "Bo Li": {7: "three"}, "Cy Oh": {}}
    assert sort_out(write_zip(tmp_path / "a.zip", files), tmp_path)[0] == expected
    assert sort_out(write_tree(tmp_path / "unzipped", files), tmp_path)[0] == expected
    assert (
        sort_out(write_tree(tmp_path / "holder", {"a.zip": zipped(files)}), tmp_path)[0] == expected
    )


def test_the_courses_own_files_raise_no_question(tmp_path):
    header = (find_lab("16").folder / "hopper.h").read_text()
    files = {
        "ada/tensor_cores.cu": solution(16),
        "ada/hopper.h": header,
        "bo/scripts/lab": "",
        "bo/tests/programs/scan.cu": "int main() {}",
        "bo/labs/01_devinfo/devinfo.cu": solution(1),
    }
    texts, _, intake = sort_out(write_tree(tmp_path / "class", files), tmp_path)
    assert {name: list(labs) for name, labs in texts.items()} == {"ada": [16], "bo": [1]}
    assert [student.doubts for student in intake.students] == [[], []]


def test_folders(tmp_path):
    files = {
        "alice/lab_1_2_devinfo.cu": "a",
        "bob.zip": zipped({"devinfo.cu": "b"}),
        "carol_devinfo.cu": "c",
        "devinfo.cu": "whose?",
    }
    folder = write_tree(tmp_path / "class", files)
    (folder / "dave").mkdir()
    (folder / "erin").mkdir()
    (folder / "erin" / "devinfo.cu").symlink_to(folder / "devinfo.cu")
    os.mkfifo(folder / "erin" / "hello_kernel.cu")
    with tarfile.open(folder / "fay.tar.gz", "w:gz") as archive:
        archive.add(folder / "carol_devinfo.cu", "x/devinfo.cu")
    texts, reasons, _ = sort_out(folder, tmp_path)
    assert texts == {
        "alice": {1: "a"},
        "bob": {1: "b"},
        "carol": {1: "c"},
        "dave": {},
        "erin": {},
        "fay": {1: "c"},
    }
    assert "link" in reasons["erin/devinfo.cu"] and "no student's folder" in reasons["devinfo.cu"]
    wrapped = write_zip(
        tmp_path / "class.zip", {"class/alice/devinfo.cu": "a", "class/bob/devinfo.cu": "b"}
    )
    assert set(sort_out(wrapped, tmp_path)[0]) == {"alice", "bob"}


@pytest.mark.parametrize(
    ("name", "codec"),
    [("김민수", "cp949"), ("陳大文", "big5"), ("Jürgen Müller", "cp437"), ("Zoë", "utf-8")],
)
def test_names_from_old_zip_tools(name, codec, tmp_path):
    raw = name.encode(codec)
    data = zipped({"Q" * len(raw) + "_7_assignsubmission_file_/devinfo.cu": "x"})
    (tmp_path / "old.zip").write_bytes(data.replace(b"Q" * len(raw), raw))
    texts, _, intake = sort_out(tmp_path / "old.zip", tmp_path, codec)
    assert list(texts) == [name] and not intake.garbled
    texts, _, intake = sort_out(tmp_path / "old.zip", tmp_path)
    assert list(texts.values()) == [{1: "x"}] and bool(intake.garbled) == (codec != "utf-8")


@pytest.mark.parametrize(
    ("name", "student"),
    [
        ("kim_101_9001_devinfo.cu", "kim"),
        ("alice_devinfo.cu", "alice"),
        ("alice/lab1_final.cu", "alice"),
        ("Bo Li_13_assignsubmission_file_devinfo.cu", "Bo Li"),
        ("Default group_assignsubmission_file/devinfo.cu", "Default group"),
        ("devinfo.cu", "carol"),
    ],
)
def test_a_download_of_one_file(name, student, tmp_path):
    download = write_zip(tmp_path / "carol.zip", {name: solution(1)})
    assert sort_out(download, tmp_path)[0] == {student: {1: solution(1)}}


@pytest.mark.parametrize(
    ("name", "ids", "owner"),
    [
        ("team_1_5012_9001_devinfo.cu", (), ("team_1", "5012")),
        ("team_1_5012_9001_devinfo.cu", ("1", "5012"), ("team_1", "5012")),
        ("team_1_LATE_5012_9001_devinfo.cu", (), ("team_1", "5012")),
        ("team_1_5012_text.html", (), ("team_1", "5012")),
        ("owls_2026_5012_9001_devinfo.cu", ("5012",), ("owls_2026", "5012")),
        ("kim_7_9001_01_devinfo.cu", (), ("kim", "7")),
        ("kim_101_9001_2026123_devinfo.cu", (), ("kim", "101")),
        ("kim_7_9001_2_devinfo.cu", ("7",), ("kim", "7")),
    ],
)
def test_numbers_around_a_canvas_id(name, ids, owner):
    assert place([name], False, [], ids).owner == owner


def test_bad_archives_cost_only_themselves(tmp_path):
    link = zipfile.ZipInfo("devinfo.cu")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    deep = zipped({"devinfo.cu": "x"})
    for _ in range(4):
        deep = zipped({"again.zip": deep})
    folder = write_tree(
        tmp_path / "class",
        {
            "escape.zip": zipped({"../../devinfo.cu": "x", "/hello_kernel.cu": "x"}),
            "link.zip": zipped({link: "elsewhere"}),
            "large.zip": zipped({"zeros": bytes(101 << 20), "devinfo.cu": "x"}),
            "long/devinfo.cu": bytes(2 << 20),
            "cut.zip": zipped({"devinfo.cu": "x"})[:40],
            "deep.zip": deep,
            "good/devinfo.cu": "fine",
        },
    )
    texts, reasons, _ = sort_out(folder, tmp_path)
    assert texts == {name: {} for name in ("escape", "link", "large", "long", "cut", "deep")} | {
        "good": {1: "fine"}
    }
    said = " ".join(reasons.values())
    assert all(
        words in said
        for words in (
            "leaves the archive",
            "a link",
            "100 MiB or",
            "over 1 MiB",
            "cut off",
            "archives deep",
        )
    )
    with pytest.raises(LabError, match="not a zip"):
        sort_out(folder / "cut.zip", tmp_path)
