"""What a run leaves for the instructor to decide or to know, for the terminal and the page."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...base.course import Lab
from ..gradebook.scores import Question, Score
from ..intake.decisions import FILE_NAME
from ..intake.download import Intake
from .copying import Equal


@dataclass
class Agenda:
    which_labs: list[str]
    questions: list[Question] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    changed_cells: list[str] = field(default_factory=list)
    spared_cells: list[str] = field(default_factory=list)
    equal_files: list[Equal] = field(default_factory=list)

    def add_intake(self, intake: Intake, zip_codec: str | None) -> None:
        self.warnings += [
            f"{path} is in no student's folder. Say whose it is in {FILE_NAME}, with file = {path}"
            for path in intake.strays
        ]
        if intake.garbled:
            self.warnings.append(
                f"Some names are not {zip_codec or 'UTF-8'}, such as {intake.garbled[0]}. Grade "
                "the zip again with --zip-encoding, such as cp437, cp949, gbk, big5 or cp862."
            )

    def add_scores(self, scores: list[Score], labs: list[Lab]) -> None:
        for score in scores:
            label = score.student.label
            self.questions += score.questions
            lacking = [lab.name for lab in labs if lab not in score.points]
            if lacking and not score.lacks_a_guess:
                others = [f"{path} ({reason})" for path, reason in score.student.left_out[:3]]
                others += [
                    file.path for lab, file in score.student.files.items() if lab not in labs
                ]
                instead = f"; handed in {', '.join(others)}" if others and not score.points else ""
                self.missing.append(f"{label}: no {', '.join(lacking)}{instead}")
