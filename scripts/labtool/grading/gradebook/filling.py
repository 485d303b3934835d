"""Fills in an exported gradebook, and accounts for every filled cell that it meets."""

from __future__ import annotations

import html
import re
from collections import Counter
from pathlib import Path

from ...base.course import Lab
from ...base.errors import LabError
from ...base.files import digest_of, encode_text
from ...base.terminal import count
from ..intake.decisions import section_heading
from ..intake.submission import Student
from .feedback import points_text
from .own_numbers import cell_key
from .platforms import read_roster, rows_of
from .roster import Columns, lab_numbers_in, number_in
from .scores import Question, Score, which_labs_line

SIGNED = re.compile(r"(.*)\(autograder ([0-9a-f]{6})\)\s*", re.DOTALL)


def signature(markup: str) -> str:
    """Of the letters alone, since Moodle changes spacing and markup."""
    text = html.unescape(re.sub(r"</?(br|p)\b[^<>]*>", "", markup))
    return digest_of(encode_text("".join(filter(str.isalnum, text))))[:6]


def signed_comment(feedback: str) -> str:
    """The signature tells a later run that no person has written in this cell."""
    markup = "<br>".join(html.escape(line.strip()) for line in feedback.splitlines())
    markup = markup.encode("ascii", "xmlcharrefreplace").decode()  # fits any code page
    return f"{markup}<br>(autograder {signature(markup)})"


def is_our_comment(cell: str) -> bool:
    found = SIGNED.fullmatch(cell.removesuffix("</p>"))
    return found is not None and signature(found[1]) == found[2]


class Gradebook:
    """Finds the places for the grades when it is made, so that a bad file is refused early."""

    def __init__(
        self, path: Path, labs: list[Lab], column: str | None, replace_typed: bool = False
    ) -> None:
        self._replace_typed = replace_typed
        self._roster = read_roster(path)
        self._table = self._roster.table
        self._labs = labs
        self._columns: Columns = (
            self._roster.columns_for(labs) if column is None else {self._named(column): None}
        )
        self._mark = self._decimal_mark()
        self.changed: list[str] = []
        self.spared: list[str] = []
        self.cautions: list[str] = []
        self.advice = [self._describe(column, lab) for column, lab in self._columns.items()]
        self._is_asking_for_labs = False
        self.questions: list[Question] = []
        self.own_numbers: dict[str, list[float]] = {}  # by cell_key

    @property
    def names_the_labs(self) -> bool:
        """Whether the assignment's title says which labs count."""
        titles = [self._table.header[column] for column, lab in self._columns.items() if not lab]
        return any(lab_numbers_in(title) == {lab.number for lab in self._labs} for title in titles)

    def _describe(self, column: int, lab: Lab | None) -> str:
        maxima = {self._maximum(row, column) for row in self._roster.ids}
        what = " + ".join(each.name for each in ([lab] if lab else self._labs))
        heading = self._table.header[column]
        if not all(maxima):
            return f"The sheet gives no maximum for {heading}, so {what} goes there unscaled."
        return f"{what} goes into {heading}, out of {max(filter(None, maxima)):g}."

    def _named(self, wanted: str) -> int:
        names = [name.casefold() for name in self._table.header]
        exact = [i for i, name in enumerate(names) if wanted.casefold() in (name, str(i + 1))]
        matches = exact or [i for i, name in enumerate(names) if wanted.casefold() in name]
        if len(matches) != 1:
            raise self._table.ask_for_column(f"{len(matches)} columns match '{wanted}'")
        return matches[0]

    def _maximum(self, row: int, column: int) -> float | None:
        text = self._roster.maximum_text(row, column)
        if text and number_in(text) is None:
            raise LabError(
                f"{self._table.path}: the points possible for {self._table.header[column]} are "
                f"'{text}'; write a plain number there"
            )
        return number_in(text)

    def _decimal_mark(self) -> str:
        sheet = self._table.sheet
        cells = (text for row in self._table.body for text in sheet.rows[row])
        marks = Counter(
            found[1] for text in cells if (found := re.fullmatch(r"\d+([.,])\d{1,5}", text))
        )
        return marks.most_common(1)[0][0] if marks else "," if sheet.separator == ";" else "."

    def _scaled(self, points: float, out_of: float, maximum: float | None) -> float:
        if not (maximum and out_of):
            return round(points, 2)
        scaled = round(points * maximum / out_of, 2)
        return scaled if self._roster.takes_extra_credit else min(scaled, maximum)

    def _fill_cell(self, row: int, column: int, points: float, best: float, score: Score) -> bool:
        """Returns whether the cell now holds the points. `best` is with other labs counted."""
        old, new = self._table.cell(row, column), points_text(points).replace(".", self._mark)
        before, heading = number_in(old), self._table.header[column]
        labs = [lab] if (lab := self._columns[column]) else self._labs
        key = cell_key(self._roster.ids[row], heading, str([each.name for each in labs]))
        is_typed = before is not None and before not in self.own_numbers.get(key, [])
        is_decided = bool(set(labs) & set(score.overridden))
        is_lower = before is not None and points < before
        may_be_last_weeks = bool(score.best_share) and labs[0] != self._labs[-1]
        is_doubtful = may_be_last_weeks and (self._is_asking_for_labs or (is_lower and bool(lab)))
        place, section, suggestion = f"{self._roster.name(row)}, {heading}", None, ""
        if before == points:
            return True
        if self._roster.is_locked(row):
            why = "it is locked"
        elif old and before is None:
            why = "it is excused" if old.upper() == "EX" else "it is not a number"
        elif is_lower and not set(labs) <= set(score.points):
            why = "a lab is missing from this download"
        elif is_typed and not (is_decided or self._replace_typed):
            why = "the grader did not write it; a score, or --replace-typed, replaces it"
            section, suggestion = labs[-1], "score = POINTS  or  --replace-typed"
        elif points < best or (is_doubtful and not is_decided):
            why = "the grader only guessed which labs count; name them with --labs"
            suggestion = which_labs_line(self._labs)
        else:
            self.own_numbers[key] = sorted({*self.own_numbers.get(key, []), points})
            self._table.sheet.set(row, column, new)
            self.changed += [f"{place}: {old} -> {new}"] if old else []
            return True
        line = f"{place}: stays {old or 'empty'}, not {new}, because {why}"
        if suggestion:
            settled_in = section_heading(score.student.label, section)
            self.questions.append(Question(settled_in, line, suggestion))
        else:
            self.spared.append(line)
        return False

    def _fill_row(self, row: int, score: Score, possible: dict[Lab, float]) -> None:
        filled = False
        for column, lab in sorted(self._columns.items()):
            points = score.points.get(lab) if lab else score.total
            if points is not None:
                out_of = possible[lab] if lab else sum(possible.values())
                best = 0 if lab else score.best_share * out_of
                maximum = self._maximum(row, column)
                points, best = (self._scaled(each, out_of, maximum) for each in (points, best))
                filled = self._fill_cell(row, column, points, best, score)
        comments = self._roster.feedback_column
        if comments is None or comments in self._columns or not (filled and score.feedback):
            return
        old = self._table.cell(row, comments)
        if self._roster.is_locked(row):
            return
        if old and not is_our_comment(old):
            place = f"{self._roster.name(row)}, {self._table.header[comments]}"
            self.spared.append(f"{place}: stays, because a person wrote it")
        else:
            self._table.sheet.set(row, comments, signed_comment(score.feedback))

    def _ask_for_ids(self, student: Student) -> None:
        readings = [] if student.ids else self._roster.readings(student.owner)
        rows = [row for rows in readings for row in rows]
        fits = [f"{self._roster.name(row)} (ID {self._roster.ids[row]})" for row in rows[:6]]
        reason = "no row in the gradebook has this name and ID, so give its ids"
        reason = f"the name fits several rows: {'; '.join(fits)}" if fits else reason
        self.questions.append(Question(section_heading(student.label, None), reason, "ids = ID"))

    def fill(self, scores: list[Score], possible: dict[Lab, float]) -> bytes:
        """The filled sheet, scaled to its maxima."""
        self._is_asking_for_labs = any(score.lacks_a_guess for score in scores)
        claims: dict[int, list[Score]] = {}
        for score in scores:
            student = score.student
            rows = rows_of(student, self._roster)
            if not rows:
                self._ask_for_ids(student)
            self.cautions += [
                f"decisions.ini gives {student.label} the ID {number}, which no row has. A "
                "login or an SIS ID will not do."
                for number in student.ids
                if not self._roster.rows_with_id(number)
            ]
            for row in rows if score.points else []:
                claims.setdefault(row, []).append(score)
                if not student.ids and (caution := self._roster.caution(student.owner, row)):
                    self.cautions.append(caution)
        for row, claimants in claims.items():
            if len(claimants) == 1:
                self._fill_row(row, claimants[0], possible)
            else:
                labels = [score.student.label for score in claimants]
                reason = f"{' and '.join(labels)} both match the row of {self._roster.name(row)}"
                heading = section_heading(labels[0], None)
                self.questions.append(Question(heading, f"{reason}, so it stays", "ids = ID"))
        self.advice.append(f"{count(len(claims), 'row')} matched.")
        self.advice += filter(None, [self._roster.import_advice])
        return self._table.sheet.to_bytes()
