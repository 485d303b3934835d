"""DIR/work: the secret seed, the files to grade, and each verdict as soon as it is known."""

from __future__ import annotations

import hashlib
import secrets
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from ..build import shared_sources
from ..course import ROOT, Lab
from ..errors import LabError
from ..files import Json, read_json_or_empty, write_json
from ..terminal import show_progress
from .judge import Judge
from .runner import Runner
from .sandbox import Sandbox

GRADING_SCHEMA = 1
OUTPUTS = ["grades.csv", "files.csv", "index.html", "feedback", "gradebook.csv", "work"]


class Settings(NamedTuple):
    backend: str
    seconds: int
    confined: bool
    submissions: str


class Job(NamedTuple):
    lab: str
    digest: str
    key: str  # names the verdict, and changes with anything that could change it


def open_workspace(out: Path) -> int:
    """Returns the seed, which is kept so that a second run can reuse the first one's verdicts."""
    path = out / "work" / "state.json"
    state = read_json_or_empty(path)
    if not state:
        foreign = [name for name in OUTPUTS[:-1] if (out / name).exists()]
        if foreign:
            raise LabError(
                f"{out / foreign[0]} exists and the grader did not write it; choose another --out"
            )
        state = {"schema": GRADING_SCHEMA, "seed": 2 + secrets.randbits(52)}
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_json(path, state)
    if state["schema"] > GRADING_SCHEMA:
        raise LabError(f"{out} has format version {state['schema']}; update the labs to use it")
    return int(state["seed"])


class Workspace:
    def __init__(self, out: Path, settings: Settings) -> None:
        self.out = out
        self.settings = settings
        self._seed = open_workspace(out)
        self._course_digests: dict[Lab, str] = {}

    def job(self, lab: Lab, digest: str) -> Job:
        if lab not in self._course_digests:
            sources = [*shared_sources(), lab.folder / "main.cu", lab.source(solution=True)]
            self._course_digests[lab] = hashlib.sha256(
                b"".join(path.read_bytes() for path in sources)
            ).hexdigest()
        identity = (
            self._course_digests[lab],
            digest,
            self._seed,
            self.settings.backend,
            self.settings.seconds,
        )
        return Job(lab.name, digest, hashlib.sha256(repr(identity).encode()).hexdigest())

    def verdict(self, job: Job) -> Json:
        return read_json_or_empty(self.out / "work" / "verdicts" / f"{job.key}.json")

    def sandbox(self) -> Sandbox:
        return Sandbox(self.settings.confined, [ROOT, self.out, Path(self.settings.submissions)])

    def grade(self, jobs: list[Job], workers: int) -> None:
        sandbox = self.sandbox()
        sandbox.require_working()
        backends = dict.fromkeys([self.settings.backend, "cpu"])
        judge = Judge(
            [Runner(backend, sandbox, self._seed, self.settings.seconds) for backend in backends]
        )

        def grade_one(job: Job) -> None:
            verdict = judge.verdict(
                Lab(job.lab), (self.out / "work" / "sources" / job.digest).read_bytes()
            )
            write_json(
                self.out / "work" / "verdicts" / f"{job.key}.json",
                {"schema": GRADING_SCHEMA} | verdict,
            )

        pool = ThreadPoolExecutor(workers)
        try:
            show_progress("grading", 0, len(jobs))
            for done, future in enumerate(
                as_completed([pool.submit(grade_one, job) for job in jobs]), 1
            ):
                future.result()
                show_progress("grading", done, len(jobs))
        finally:
            pool.shutdown(cancel_futures=True)
