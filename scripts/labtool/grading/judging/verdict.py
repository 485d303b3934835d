"""What the grader has found about one file. It holds shares of tasks, and no points."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from enum import Enum

from ...base.files import Json


class Status(str, Enum):
    PASS = "pass"
    FAIL = "fail"
    TODO = "todo"
    REVIEW = "review"  # a person must decide


@dataclass(frozen=True)
class Failure:
    id: str
    where: str
    expected: str
    message: str
    next_step: str

    @staticmethod
    def from_json(check: Json) -> Failure:
        return Failure(
            check["id"], check["where"], check["expected"], check["message"], check["next_step"]
        )


@dataclass(frozen=True)
class TaskVerdict:
    number: int
    id: str
    title: str
    stretch: bool
    status: Status = Status.FAIL
    share: float = 0.0  # of the task's points
    note: str = ""
    failures: tuple[Failure, ...] = ()

    @staticmethod
    def from_json(stored: Json) -> TaskVerdict:
        failures = tuple(map(Failure.from_json, stored["failures"]))
        return replace(TaskVerdict(**stored), status=Status(stored["status"]), failures=failures)


@dataclass(frozen=True)
class Verdict:
    tasks: tuple[TaskVerdict, ...]
    trouble: str = ""  # why the file as a whole gave no result

    @property
    def to_review(self) -> list[TaskVerdict]:
        return [task for task in self.tasks if task.status is Status.REVIEW]

    @property
    def loses_points(self) -> bool:
        return any(task.share != 1 and not task.stretch for task in self.tasks)

    @property
    def is_untouched(self) -> bool:
        return all(task.status is Status.TODO for task in self.tasks)

    def to_json(self) -> Json:
        return asdict(self)

    @staticmethod
    def from_json(stored: Json) -> Verdict:
        return Verdict(tuple(map(TaskVerdict.from_json, stored["tasks"])), stored["trouble"])
