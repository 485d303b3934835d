"""What Gradescope's run_autograder runs: grades one submission and writes results.json."""

from __future__ import annotations

import os
import secrets
import sys
from pathlib import Path

from ..course import ROOT, Lab, find_labs
from ..files import Json, decode_text, write_json
from .archives import Walker
from .intake import SOURCE_BYTES
from .judge import Judge
from .names import lab_of
from .rubric import Rubric
from .runner import Runner
from .sandbox import Sandbox
from .scores import task_feedback

NOBODY = 65534
SECONDS_A_FILE = 60  # eight labs must fit in Gradescope's ten minutes


def submitted_files(folder: Path, labs: list[Lab]) -> dict[Lab, bytes]:
    best: dict[Lab, tuple[bool, int, bytes]] = {}
    for entry in Walker(None, ROOT).download(folder):
        match = lab_of(entry.parts[-1], labs)
        if match and entry.open and not entry.refusal and not entry.parts[-1].startswith("._"):
            version = (
                "solutions" not in entry.parts,
                match[1],
                decode_text(entry.read(SOURCE_BYTES)).encode(errors="replace"),
            )
            best[match[0]] = max(version, best.get(match[0], version))
    return {lab: version[2] for lab, version in best.items()}


def tests_of(lab: Lab, verdict: Json, rubric: Rubric) -> list[Json]:
    tests = []
    for task in verdict["tasks"]:
        lines = [verdict["trouble"], *task_feedback(task)]
        if task["share"] is None:
            lines.append("NEEDS REVIEW: this was not checked, so it has no score yet.")
        points = rubric.points(lab, task)
        tests.append(
            {
                "name": (
                    f"{lab.name}, task "
                    f"{task['number']}{' (stretch)' if task['stretch'] else ''}: {task['title']}"
                ),
                "max_score": 0 if task["stretch"] else round(points, 2),
                "status": "passed" if task["status"] == "pass" else "failed",
                "output": "\n".join(filter(None, lines)) or task["status"],
                "output_format": "text",
                "visibility": "visible",
            }
        )
        if task["share"] is not None:
            tests[-1]["score"] = round(points * task["share"], 2)
    return tests


def autograde(home: Path, labs: list[Lab]) -> None:
    # Gradescope's containers allow no bubblewrap. So student code runs as a user who can read
    # neither the solutions nor the results.
    user = NOBODY if os.geteuid() == 0 else None
    (home / "results").mkdir(exist_ok=True)
    for private in (home / "results", ROOT / "solutions"):
        private.chmod(0o700)
    judge = Judge(
        [Runner("cpu", Sandbox(False, user=user), 2 + secrets.randbits(52), SECONDS_A_FILE)]
    )
    verdicts = {
        lab: judge.verdict(lab, text)
        for lab, text in submitted_files(home / "submission", labs).items()
    }
    rubric = Rubric(
        home / "source" / "rubric.ini", {lab: verdict["tasks"] for lab, verdict in verdicts.items()}
    )
    tests: list[Json] = []
    for lab in labs:
        missing = {
            "name": lab.name,
            "score": 0,
            "max_score": rubric.possible(lab),
            "status": "failed",
            "output": f"No {lab.file_name} was handed in.",
            "visibility": "visible",
        }
        tests += tests_of(lab, verdicts[lab], rubric) if lab in verdicts else [missing]
    total = round(sum(test.get("score", 0) for test in tests), 2)
    write_json(home / "results" / "results.json", {"score": total, "tests": tests})


if __name__ == "__main__":
    autograde(Path(sys.argv[1]), find_labs(sys.argv[2:]))
