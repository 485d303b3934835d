import pytest
from labtool.course import find_lab
from labtool.errors import LabError
from labtool.grading.gradebook import Gradebook
from labtool.grading.intake import Student
from labtool.grading.names import Owner
from labtool.grading.scores import Score

ONE, SIX = find_lab("1"), find_lab("6")
SCORES = [
    Score(Student(Owner("kim", "101"), "kim"), {ONE: 75.0, SIX: 110.0}),
    Score(Student(Owner("dana_cohen"), "dana_cohen"), {ONE: 100.0, SIX: None}),
    Score(Student(Owner("stranger", "999"), "stranger"), {ONE: 0.0, SIX: 0.0}),
]


def filled(tmp_path, data, column=None):
    (tmp_path / "export.csv").write_bytes(data)
    sheet, unmatched = Gradebook(tmp_path / "export.csv", [ONE, SIX], column).fill(
        SCORES, {ONE: 100, SIX: 100}
    )
    assert unmatched == ["stranger"]
    return sheet


CANVAS = (
    'Student,ID,SIS User ID,SIS Login ID,Section,Lab 1 (51),"Essay, long (52)",Stream '
    "overlap (53),Final Score\r\n"
    "    Points Possible,,,,,10.00,5.00,20.00,(read only)\r\n"
    '"Kim, 민수",101,007,mk,"A ""1""",{},3.50,{},\r\n'
    '"Cohen, Dana",102,008,dc,A,{},,4.00,\r\n'
    '"Student, Test",103,,,A,1.00,,,\r\n'
)


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_canvas_changes_only_the_grades(codec, tmp_path):
    assert filled(tmp_path, CANVAS.format("", "2.00", "").encode(codec)) == CANVAS.format(
        "7.5", "22", "10"
    ).encode(codec)


@pytest.mark.parametrize(
    ("sheet", "grade"),
    [
        (
            'Identifier,"Full name",Status,Grade,"Maximum Grade",Changeable\n"Participant '
            '101",Kim,Sent,{},10.00,Yes\n"Participant 102","Dana Cohen",Sent,,10.00,Yes\n',
            "9.25",
        ),
        (
            "ID;Vollständiger Name;Status;Bewertung;Bestwertung;Änderbar\r\n"
            "Teilnehmer/in101;Kim;Abgegeben, spät;{};10,00;Ja\r\nTeilnehmer/in102;Dana "
            "Cohen;x;;10,00;Ja",
            "9,25",
        ),
        (
            'ID,Nom,Statut,Note,Note maximale\nParticipant101,Kim,x,{},"10,00"\n'
            'Participant102,Dana Cohen,x,,"10,00"\n',
            '"9,25"',
        ),
        (
            "sep=\t\nמזהה\tשם\tמצב\tציון\tציון מרבי\nמשתתף101\tKim\tx\t{}\t100\n"
            "משתתף102\tDana Cohen\tx\t\t100\n\n",
            "92.5",
        ),
    ],
)
def test_moodle_in_any_language(sheet, grade, tmp_path):
    assert filled(tmp_path, sheet.format("").encode()) == sheet.format(grade).encode()


def test_an_unclear_column_is_asked_for(tmp_path):
    sheet = "Student,ID,Section,Homework (1),GPU work (2)\nKim,101,A,{}\nDana Cohen,102,A,,\n"
    with pytest.raises(LabError, match="--column.*GPU work"):
        filled(tmp_path, sheet.format("").encode())
    assert filled(tmp_path, sheet.format("").encode(), "gpu") == sheet.format(",185").encode()


@pytest.mark.parametrize("data", [b"", b"just words", b"PK\x03\x04", b"a,b,c\n"])
def test_what_is_no_gradebook_is_refused(data, tmp_path):
    with pytest.raises(LabError, match="export.csv"):
        filled(tmp_path, data)


def test_an_unreadable_maximum_is_not_ignored(tmp_path):
    with pytest.raises(LabError, match="points possible for Lab 1 .* are '#REF!'"):
        filled(tmp_path, CANVAS.format("", "", "").replace("10.00", "#REF!").encode())
