"""The instructor's page: what needs a decision, the scores, and the commonest mistakes."""

from __future__ import annotations

import statistics
from collections import Counter
from urllib.parse import quote

from ...base.course import Lab, version
from ...base.terminal import count
from ...formats.charts import histogram
from ...formats.markup import Html, page, table, tag
from ..gradebook.feedback import points_text
from ..gradebook.rubric import Rubric
from ..gradebook.scores import Score
from ..intake.decisions import FILE_NAME
from ..judging.verdict import Status, Verdict
from .agenda import Agenda
from .answers import PAGE_NAME


class Mistakes:
    """Counts each student's first failure in each task. The later ones mostly follow from it."""

    def __init__(self) -> None:
        self.students: Counter[tuple[str, str]] = Counter()
        self.examples: dict[tuple[str, str], str] = {}

    def add(self, verdicts: dict[Lab, Verdict]) -> None:
        for lab, verdict in verdicts.items():
            if verdict.trouble and all(task.status is Status.FAIL for task in verdict.tasks):
                headline, *details = verdict.trouble.splitlines()
                self._count(
                    lab.name,
                    headline.rstrip(":"),
                    next((line for line in details if "error:" in line), ""),
                )
            for task in verdict.tasks:
                where = f"{lab.name}, task {task.number}"
                if task.failures:
                    self._count(where, task.failures[0].id, task.failures[0].message)
                elif task.status is Status.TODO and not task.stretch:
                    self._count(where, "not attempted", "")

    def _count(self, where: str, what: str, example: str) -> None:
        self.students[where, what] += 1
        self.examples.setdefault((where, what), example[:300])


def spread(title: str, points: list[float], possible: float) -> Html:
    median = (
        f", median {points_text(statistics.median(points))} of {points_text(possible)}"
        if points
        else ""
    )
    shares = [100 * value / possible if possible else 0 for value in points]
    return tag(
        "figure",
        tag("figcaption", title + median),
        histogram(shares, "score, % of the points possible", "students"),
    )


def bullets(lines: list[str]) -> Html:
    return tag("ul", *(tag("li", line, dir="auto") for line in lines))


def listing(title: str, lines: list[str]) -> list[Html]:
    return [tag("h3", f"{title} ({len(lines)})"), bullets(lines)] if lines else []


def decisions_section(agenda: Agenda) -> list[Html]:
    rows: list[list[str]] = [
        [tag("code", each.heading), each.reason, tag("code", each.suggestion)]
        for each in agenda.questions
    ]
    parts = [bullets(agenda.warnings)] if agenda.warnings else []
    if rows:
        parts += [
            tag(
                "p",
                f"A section and its line go into {FILE_NAME}. Then grade again.",
            ),
            table(["Section", "Why it is open", "What settles it"], rows),
        ]
    parts += listing("Not handed in, so left empty", agenda.missing)
    return [tag("h2", "Needs a decision"), *(parts or [tag("p", "Nothing.")])]


def gradebook_section(agenda: Agenda) -> list[Html]:
    parts = listing("Filled cells that changed", agenda.changed_cells)
    parts += listing("Cells that were left as they are", agenda.spared_cells)
    return [tag("h2", "Before you import"), *parts] if parts else []


def copying_section(agenda: Agenda) -> list[Html]:
    rows = [[group.lab.name, ", ".join(group.names)] for group in agenda.equal_files]
    return [
        tag("h2", "Equal files"),
        tag(
            "p",
            "These are the same apart from comments and spacing. Short right answers do "
            "coincide, so no score depends on this."
            if rows
            else "None.",
        ),
        *([table(["Lab", "Whose"], rows)] if rows else []),
    ]


def spread_charts(scores: list[Score], labs: list[Lab], rubric: Rubric) -> Html:
    totals = [score.total for score in scores if score.total is not None]
    charts = [spread("Total", totals, sum(map(rubric.possible, labs)))]
    for lab in labs if len(labs) > 1 else []:
        points = [each for score in scores if (each := score.points.get(lab)) is not None]
        charts.append(spread(lab.name, points, rubric.possible(lab)))
    return tag("div", *charts, class_="charts")


def student_row(score: Score, file_name: str, labs: list[Lab]) -> list[str]:
    cells = {
        lab: "review" if points is None else points_text(points)
        for lab, points in score.points.items()
    }
    return [
        tag("a", score.student.label, href=f"feedback/{quote(file_name)}.txt"),
        *(cells.get(lab, "missing") for lab in labs),
        "" if score.total is None else points_text(score.total),
        score.late,
    ]


def class_page(
    scores: dict[str, Score],
    labs: list[Lab],
    rubric: Rubric,
    mistakes: Mistakes,
    agenda: Agenda,
    files: list[list[str]],
    has_answers: bool,
) -> str:
    """`scores` is by the name of the student's feedback file."""
    common = [
        [str(students), *key, mistakes.examples[key]]
        for key, students in mistakes.students.most_common(15)
    ]
    left_out = [row for row in files if row[2].startswith("not graded")]
    return page(
        "Class results",
        tag("p", f"{count(len(scores), 'student')}. {' '.join(agenda.which_labs)}", class_="lead"),
        *([tag("p", tag("a", "The written answers", href=PAGE_NAME))] if has_answers else []),
        *decisions_section(agenda),
        *gradebook_section(agenda),
        tag("h2", "Spread of scores"),
        spread_charts(list(scores.values()), labs, rubric),
        tag("h2", "Commonest mistakes"),
        table(["Students", "Where", "What", "For example"], common, numeric={0})
        if common
        else tag("p", "None."),
        tag("h2", "Students"),
        table(
            ["Student", *(f"Lab {lab.number}" for lab in labs), "Total", "Late"],
            [student_row(score, name, labs) for name, score in scores.items()],
            numeric=set(range(1, len(labs) + 2)),
        ),
        *copying_section(agenda),
        tag("h2", f"Files that were not graded ({len(left_out)})"),
        table(["Student", "File", "Why"], left_out[:500]) if left_out else tag("p", "None."),
        tag(
            "p",
            f"files.csv lists every file. Graded with version {version()} of the labs.",
            class_="quiet",
        ),
    )
