"""A lab's output in any of its three forms, reduced to what can be compared."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field

from .course import Lab
from .errors import LabError
from .files import Json, decode_text
from .results import RESULT_SCHEMA, row_text

STABLE_SCHEMA = 1
STATUS = "(pass|fail|todo|skip)"
ESCAPE_CODES = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")


@dataclass
class TaskOutcome:
    status: str
    facts: dict[str, str] = field(default_factory=dict)
    checks: dict[str, str] = field(default_factory=dict)  # a table lists only the failed ones


@dataclass
class Outcome:
    lab: str
    seed: int = 1
    backend: str = ""
    tasks: dict[int, TaskOutcome] = field(default_factory=dict)  # without stretch tasks
    rows: dict[tuple[str, str, int], str] = field(default_factory=dict)
    failed_while_measuring: bool = False

    def add_row(self, section: str, label: str, value: str) -> None:
        repeat = sum(key[:2] == (section, label.strip()) for key in self.rows)
        self.rows[section, label.strip(), repeat] = value


def from_result(result: Json) -> Outcome:
    outcome = Outcome(result["lab"], int(result["seed"]), result["backend"])
    for task in result["tasks"]:
        if not task["stretch"]:
            facts = {fact["name"]: fact["value"] for fact in task["facts"]}
            checks = {c["id"]: c["status"] for c in result["checks"] if c["task"] == task["number"]}
            outcome.tasks[task["number"]] = TaskOutcome(task["status"], facts, checks)
    for row in result["measurements"]:
        outcome.add_row(row["section"], row["label"], row_text(row))
    outcome.failed_while_measuring = any(
        c["task"] == 0 and c["status"] == "fail" for c in result["checks"]
    )
    return outcome


def cut_off(lab: Lab) -> LabError:
    return LabError(f"the output of {lab.name} is cut off before its last line; save it again")


def read_json(text: str, lab: Lab) -> Outcome:
    try:
        result = json.JSONDecoder().raw_decode(text)[0]
    except ValueError:
        try:  # a console may have folded the one long line
            result = json.JSONDecoder().raw_decode(text.replace("\n", ""))[0]
        except ValueError:
            raise cut_off(lab) from None
    try:
        if result["schema"] > RESULT_SCHEMA:
            raise LabError(f"it has format version {result['schema']}; update the labs to read it")
        return from_result(result)
    except (KeyError, TypeError, ValueError) as error:
        raise LabError(f"the JSON is not a lab's result: {error} is missing or wrong") from None


def read_stable(text: str, lab: Lab) -> Outcome:
    heading = re.match(r"lab \S+ \(stable text (\d+), seed (\d+)\)", text)
    if heading is None:
        raise cut_off(lab)
    if int(heading[1]) > STABLE_SCHEMA:
        raise LabError(f"it has format version {heading[1]}; update the labs to read it")
    outcome = Outcome(lab.name, int(heading[2]))
    task = TaskOutcome("")
    for line in map(str.strip, text.splitlines()):
        if line == f"end of {lab.name}":
            return outcome
        if found := re.fullmatch(rf"task (\d+) \w+: {STATUS}", line):
            task = outcome.tasks[int(found[1])] = TaskOutcome(found[2])
        elif found := re.fullmatch(rf"check (\S+): {STATUS}", line):
            task.checks[found[1]] = found[2]
        elif found := re.fullmatch(r"(.+?) = (.*)", line):
            task.facts[found[1]] = found[2]
    raise cut_off(lab)


def read_table(text: str, lab: Lab) -> Outcome:
    heading, *lines = text.splitlines()
    seed = re.search(r", seed (\d+)$", heading)
    outcome = Outcome(
        lab.name, int(seed[1]) if seed else 1, "cpu" if "CPU backend" in heading else "gpu"
    )
    task = TaskOutcome("")
    section = None
    in_failure = False
    for line in lines:
        words = line.strip()
        cells = re.split(r"\s{2,}", words)
        if re.match(rf"{lab.name}: \d+ of \d+ tasks pass.*\.$", words):
            return outcome
        if found := re.match(rf"{STATUS}\s+task (\d+)( \(stretch\))?:", words):
            task, in_failure = TaskOutcome(found[1]), False
            if not found[3]:
                outcome.tasks[int(found[2])] = task
        elif found := re.match(r"failed (\w+\.\S+)", words):
            in_failure = True
            if found[1].startswith("measure."):
                outcome.failed_while_measuring = True
            else:
                task.checks[found[1]] = "fail"
        elif cells[0] in ("this GPU", "CPU backend") and cells[-1] == "ratio":
            section = ""
        elif section is None:
            if not in_failure and (found := re.fullmatch(r"([^>].*?) = (.*)", words)):
                task.facts[found[1]] = found[2]
        elif len(cells) >= 3 and "|" not in words:
            outcome.add_row(section, cells[0], cells[1])
        elif words:
            section = words
    raise cut_off(lab)


def parse_saved(data: bytes, lab: Lab) -> Outcome:
    """Where a terminal's log holds several runs of the lab, the last one counts."""
    plain = ESCAPE_CODES.sub("", decode_text(data)).replace("\xa0", " ")
    text = "\n".join(line.rstrip() for line in plain.splitlines())
    starts = {
        read_json: (
            r'\{\s*"schema"\s*:\s*\d+,\s*"lab"\s*:\s*"(\d+)_|'
            r'\{\s*"backend"(?=[\s\S]*?"lab"\s*:\s*"(\d+)_)'
        ),
        read_stable: r"^\s*?(?=lab (\d+)_\w+ \(stable text)",
        read_table: r"^ *(?=(\d\d) \S.*?\s{2,}(?:CPU backend:|.*, CUDA \d))",
    }
    runs = [
        (found.start(), int(found[1] or found[2]), reader)
        for reader, pattern in starts.items()
        for found in re.finditer(pattern, text, re.MULTILINE)
    ]
    ours = [run for run in runs if run[1] == lab.number]
    if ours:
        start, _, reader = max(ours, key=lambda run: run[0])
        return reader(text[start:].lstrip(), lab)
    if runs:
        raise LabError(
            f"it is the output of lab {runs[0][1]}, not of lab {lab.number} ({lab.name})"
        )
    if lab.name in text and re.search(r"tasks pass|end of ", text):
        raise LabError("its beginning is cut off; save the whole output")
    raise LabError(
        "it is empty"
        if not text.strip()
        else "it holds no lab's table, stable text or JSON, or is cut off"
    )
