import csv
import io

import pytest
from labtool.base.course import find_lab
from labtool.base.errors import LabError
from labtool.grading.gradebook.filling import Gradebook
from labtool.grading.gradebook.lateness import LatePolicy, seconds_in
from labtool.grading.gradebook.platforms import read_roster
from labtool.grading.gradebook.scores import Score
from labtool.grading.intake.download import Student
from labtool.grading.intake.names import Owner

ONE, SIX = find_lab("1"), find_lab("6")
SCORES = [
    Score(Student(Owner("kim", "101"), "kim"), {ONE: 75.0, SIX: 110.0}),
    Score(Student(Owner("dana_cohen"), "dana_cohen"), {ONE: 100.0, SIX: None}),
    Score(Student(Owner("stranger", "999"), "stranger"), {ONE: 0.0, SIX: 0.0}),
]


def filled(tmp_path, data, column=None):
    (tmp_path / "export.csv").write_bytes(data)
    gradebook = Gradebook(tmp_path / "export.csv", [ONE, SIX], column, replace_typed=True)
    sheet = gradebook.fill(SCORES, {ONE: 100, SIX: 100})
    assert [each.heading for each in gradebook.questions] == ["[stranger]"]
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


def fill_in(tmp_path, sheet, points, labs=(ONE,), feedback="", own=None, replace_typed=False):
    """`points` is by "name:id", for the first lab. Returns the filled rows and the gradebook."""
    (tmp_path / "export.csv").write_text(sheet)
    gradebook = Gradebook(tmp_path / "export.csv", list(labs), None, replace_typed)
    gradebook.own_numbers = {} if own is None else own
    scores = [
        Score(Student(Owner(*who.split(":")), who), {labs[0]: value}, feedback=feedback)
        for who, value in points.items()
    ]
    data = gradebook.fill(scores, dict.fromkeys(labs, 100))
    return list(csv.reader(io.StringIO(data.decode()))), gradebook


def test_cells_that_a_person_filled(tmp_path):
    sheet = (
        "Student,ID,Section,CUDA (7)\nPoints Possible,,,20\n"
        "Al,1,A,EX\nBo,2,A,18\nCy,3,A,4\nDi,4,A,10.00\nEd,5,A,N/A\nFi,6,A,17\n"
    )
    points = dict.fromkeys(["al:1", "bo:2", "cy:3", "di:4", "ed:5"], 100) | {"fi:6": None}
    rows, gradebook = fill_in(tmp_path, sheet, points, (ONE, SIX), replace_typed=True)
    assert [row[3] for row in rows[2:]] == ["EX", "18", "10", "10.00", "N/A", "17"]
    assert gradebook.changed == ["Cy, CUDA (7): 4 -> 10"]
    assert [line.partition("because ")[2] for line in gradebook.spared] == [
        "it is excused",
        "a lab is missing from this download",
        "it is not a number",
    ]


def test_only_an_empty_cell_or_the_graders_own_number_changes(tmp_path):
    own = {}

    def cell_after(old, points, title="Lab 1 (5)", **options):
        sheet = f"Student,ID,Section,{title}\nPoints Possible,,,20\nAl,1,A,{old}\n"
        rows, gradebook = fill_in(tmp_path, sheet, {"al:1": points}, own=own, **options)
        return rows[2][3], len(gradebook.questions)

    assert cell_after("17", 0) == cell_after("17", 0) == ("17", 1)
    assert cell_after("17", 85) == ("17", 0) and cell_after("17", 0) == ("17", 1)
    assert cell_after("17", 0, replace_typed=True) == ("0", 0)
    assert cell_after("17", 0) == ("17", 1)  # typed back in
    assert cell_after("18", 50, "Renamed (5)") == ("18", 1)
    assert cell_after("0.00", 50, "Renamed (5)") == ("10", 0)
    assert cell_after("10", 100, "Lab 1 (6)") == ("10", 1)  # another assignment
    assert cell_after("EX", 100, replace_typed=True) == ("EX", 0)


@pytest.mark.parametrize(
    ("sheet", "folder"),
    [
        ("Student,ID,SIS User ID,Section,Lab 1 (5)\nAl,104,7,A,\nBo,8,104,A,\n", "104"),
        ("Student,ID,SIS User ID,Section,Lab 1 (5)\nAl,104,7,A,\nBo,8,104.0,A,\n", "104"),
        ("Student,ID,SIS Login ID,Section,Lab 1 (5)\nAl,1,bo,A,\nBo,2,b2,A,\n", "bo"),
        ("Identifier,Full name,ID number,Grade\nParticipant 1,Al,2,\nParticipant 2,Bo,9,\n", "2"),
        ("Identifier,Full name,Group,Grade\nParticipant 1,Al,3,\nParticipant 3,Bo,4,\n", "3"),
    ],
)
def test_a_name_that_fits_two_rows_fills_neither(sheet, folder, tmp_path):
    rows, gradebook = fill_in(tmp_path, sheet, {folder: 50})
    (question,) = gradebook.questions
    assert [row[-1] for row in rows[1:]] == ["", ""]
    assert "Al (ID" in question.reason and "Bo (ID" in question.reason


@pytest.mark.parametrize(
    ("words", "percent"),
    [
        ("3 mins 5 secs late", 0),
        ("15 mins late", 0),
        ("15 mins 1 sec late", 15),
        ("23 hours 59 mins late", 15),
        ("1 day 1 hour late", 25),
        ("2 Tage 3 Stunden später", 35),
        ("4 min 20 s en retard", 0),
        ("1 día 2 horas tarde", 25),
        ("2 일 3 시간 늦음", 35),
        ("1 year 2 days late", 100),
        ("late", None),
        ("2 nap 3 óra", None),
    ],
)
def test_the_price_of_a_delay(words, percent):
    policy = LatePolicy(penalty_percent=5, percent_per_day=10, grace_minutes=15)
    days = policy.days(seconds_in(words))
    assert (None if days is None else policy.percent(days)) == percent
    flat = LatePolicy(penalty_percent=5)
    assert flat.percent(flat.days(seconds_in(words))) == 5


@pytest.mark.parametrize("title", ["Lab 1: devinfo (5)", "lab1 (5)", "Devinfo (5)", "Lab 16 (5)"])
def test_the_only_column_names_another_lab(title, tmp_path):
    with pytest.raises(LabError, match="06_stream_overlap.*--column"):
        fill_in(tmp_path, f"Student,ID,Section,{title}\nAl,1,A,9\n", {"al:1": 100}, (SIX,))


@pytest.mark.parametrize(
    "sheet",
    [
        "LastName,FirstName,ID,SIS Login ID,Section,Lab 1 (5)\n    Points Possible,,,,,10\n"
        "Lee,Al,1,s77,A,{}\n",
        "Student,ID,SIS User ID,Section,Lab 1 (5)\n,,,,10\nAl Lee,1.0,77,A,{}\n",
        "Lab 1 (5),Section,ID,Student\n{},3,1,Al Lee\n10,,,Points Possible\n",
        "Identifier,ID number,Maximum Grade,Full name,Grade\nParticipant 1,555,10,Al Lee,{}\n",
    ],
)
def test_columns_are_found_wherever_they_stand(sheet, tmp_path):
    for who in ("Al Lee:1", "al_lee"):
        rows, _ = fill_in(tmp_path, sheet.format(""), {who: 50})
        assert rows == list(csv.reader(io.StringIO(sheet.format("5"))))


def test_a_sheet_without_a_maximum_says_so(tmp_path):
    rows, gradebook = fill_in(tmp_path, "Student,ID,Section,Lab 1 (5)\nAl,1,A,\n", {"al:1": 50})
    assert rows[1][3] == "50" and "no maximum for Lab 1 (5)" in gradebook.advice[0]


MOODLE_HEADERS = {
    "en": "Identifier,Full name,Status,Group,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments\n",
    "de": "ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Bewertung kann geändert "
    "werden,Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar\n",
}


def worksheet(language, *rows):
    yes, no = {"en": ("Yes", "No"), "de": ("Ja", "Nein")}[language]
    return MOODLE_HEADERS[language] + "".join(
        f"Participant {number},{name},{status},{group},,10.00,{no if locked else yes},-,-,{text}\n"
        for number, (name, status, group, locked, text) in enumerate(rows, 1)
    )


@pytest.mark.parametrize("language", MOODLE_HEADERS)
def test_moodle_teams_locks_and_comments(language, tmp_path):
    sheet = worksheet(
        language,
        ("Al", "x", "Owls", False, ""),
        ("Bo", "x", "Team_1", False, "Typed in"),
        ("Cy", "x", "Team_1", True, ""),
        ("Di", "x", "Team_1", False, ""),
    )
    points = {"Team 1:1": 50, "Gone:4": 100}
    rows, gradebook = fill_in(tmp_path, sheet, points, feedback='a <b>, "é"\nnext')
    assert [row[4] for row in rows[1:]] == ["", "5", "", "5"]
    assert [each.heading for each in gradebook.questions] == ["[Gone:4]"]
    assert [row[9] for row in rows[1:4]] == ["", "Typed in", ""]
    assert rows[4][9].startswith("a &lt;b&gt;, &quot;&#233;&quot;<br>next<br>")
    assert len(gradebook.spared) == 2 and "skips locked grades" in gradebook.advice[-1]

    # The grader's own comment is replaced in the next export, unless a person has added to it.
    for comment, replaced in ((f"<p>{rows[4][9]}</p>", True), (f"Nice! {rows[4][9]}", False)):
        sheet = worksheet(language, ("Di", "x", "", False, f'"{comment}"'))
        after = fill_in(tmp_path, sheet, {"Di:1": 50}, feedback="new")[0][1][9]
        assert after.startswith("new<br>") if replaced else after == comment


@pytest.mark.parametrize(
    ("language", "status", "late"),
    [
        ("en", "Submitted for grading - 2 days 3 hours late - Graded", "2 days 3 hours late"),
        ("en", "Submitted for grading - Extension granted until: 3 May 2027 9:00", ""),
        ("en", "No submission - Assignment is overdue by: 2 days", ""),
        ("de", "Zur Bewertung abgegeben – 1 Tag 2 Stunden später", "1 Tag 2 Stunden später"),
        ("de", "Zur Bewertung abgegeben - Bewertet", ""),
    ],
)
def test_lateness_in_a_worksheet(language, status, late, tmp_path):
    (tmp_path / "export.csv").write_text(worksheet(language, ("Al", status, "T - 1", False, "")))
    assert read_roster(tmp_path / "export.csv").lateness(1) == late


def test_two_submissions_for_one_row_change_nothing(tmp_path):
    sheet = "Student,ID,SIS Login ID,Section,Lab 1 (5)\nAl Lee,1,alee,A,7\n"
    rows, gradebook = fill_in(tmp_path, sheet, {"al_lee": 50, "alee": 100})
    assert rows[1][4] == "7" and "al_lee and alee both match" in gradebook.questions[0].reason
