"""The instructor's page: how the scores spread, and what the class got wrong most."""

from __future__ import annotations

import statistics
from collections import Counter
from urllib.parse import quote

from ..charts import histogram
from ..course import Lab
from ..files import Json
from ..markup import Html, page, table, tag
from ..terminal import count
from .rubric import Rubric
from .scores import Score, points_text


class Mistakes:
    """Counts each student's first failure in each task. The later ones mostly follow from it."""

    def __init__(self) -> None:
        self.students: Counter[tuple[str, str]] = Counter()
        self.examples: dict[tuple[str, str], str] = {}

    def add(self, verdicts: dict[Lab, Json]) -> None:
        for lab, verdict in verdicts.items():
            if verdict["trouble"]:
                headline, *details = verdict["trouble"].splitlines()
                self._count(
                    lab.name,
                    headline.rstrip(":"),
                    next((line for line in details if "error:" in line), ""),
                )
            for task in verdict["tasks"]:
                if task["failures"]:
                    check = task["failures"][0]
                    self._count(f"{lab.name}, task {task['number']}", check["id"], check["message"])
                elif task["status"] == "todo" and not task["stretch"]:
                    self._count(f"{lab.name}, task {task['number']}", "not attempted", "")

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


def class_page(
    scores: list[Score],
    links: list[str],
    labs: list[Lab],
    rubric: Rubric,
    mistakes: Mistakes,
    files: list[list[str]],
) -> str:
    decided = [score for score in scores if not score.needs_review]
    charts = [spread("Total", [score.total for score in decided], sum(map(rubric.possible, labs)))]
    for lab in labs if len(labs) > 1 else []:
        charts.append(
            spread(
                lab.name,
                [points for score in scores if (points := score.points[lab]) is not None],
                rubric.possible(lab),
            )
        )
    common = [
        [str(students), *key, mistakes.examples[key]]
        for key, students in mistakes.students.most_common(15)
    ]
    grades: list[list[str]] = [
        [
            tag("a", score.student.label, href=f"feedback/{quote(link)}"),
            *(
                "review" if points is None else points_text(points)
                for points in score.points.values()
            ),
            points_text(score.total),
            "late" if any(file.late for file in score.student.files.values()) else "",
        ]
        for score, link in zip(scores, links)
    ]
    left_out = [row for row in files if row[2].startswith("not graded")]
    undecided = len(scores) - len(decided)
    return page(
        "Class results",
        tag(
            "p",
            f"{count(len(scores), 'student')}, {count(len(labs), 'lab')}."
            + (f" {undecided} to review by hand: their feedback says why." if undecided else ""),
            class_="lead",
        ),
        tag("h2", "Spread of scores"),
        tag("div", *charts, class_="charts"),
        tag("h2", "Commonest mistakes"),
        table(["Students", "Where", "What", "For example"], common, numeric={0})
        if common
        else tag("p", "None."),
        tag("h2", "Students"),
        table(
            ["Student", *(f"Lab {lab.number}" for lab in labs), "Total", ""],
            grades,
            numeric=set(range(1, len(labs) + 2)),
        ),
        tag("h2", f"Files that were not graded ({len(left_out)})"),
        table(["Student", "File", "Why"], left_out[:500]) if left_out else tag("p", "None."),
        tag("p", "files.csv lists every file.", class_="quiet"),
    )
