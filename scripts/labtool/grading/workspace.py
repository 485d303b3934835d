"""DIR/work: the secret seed, the files to grade, and each verdict as soon as it is known."""

from __future__ import annotations

import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import NamedTuple

from ..base.course import ROOT, Lab
from ..base.errors import LabError
from ..base.files import digest_of, read_json_or_empty, write_json
from ..base.terminal import show_progress
from ..build import Build, shared_sources
from .gradebook.own_numbers import migrate_cells
from .intake.uploads import Sources
from .judging.faults import TRIES, MachineFault, wait_before_try
from .judging.judge import Judge
from .judging.launcher import Launcher
from .judging.runner import Runner
from .judging.sandbox import Sandbox
from .judging.verdict import Verdict
from .output.folder import adopt

GRADING_SCHEMA = 3
OUTPUTS = ["grades.csv", "files.csv", "index.html", "feedback", "gradebook.csv"]


class Settings(NamedTuple):
    backend: str
    seconds: int
    confined: bool
    submissions: str


class Job(NamedTuple):
    lab: str
    digest: str
    key: str  # names the verdict, and changes with anything that could change it


def migrate_from_version_1(out: Path) -> None:
    """That version cached a fault of the machine as a failure, and kept no list of its outputs."""
    for path in (out / "work" / "verdicts").glob("*.json"):
        verdict = read_json_or_empty(path)
        if any(task["status"] not in ("pass", "todo") for task in verdict.get("tasks", [])):
            path.unlink()
    paths = [*(out / name for name in OUTPUTS), *(out / "feedback").glob("*.txt")]
    adopt(out, [str(path.relative_to(out)) for path in paths if path.is_file()])


def open_workspace(out: Path) -> int:
    """Returns the seed, which is kept so that a second run can reuse the first one's verdicts."""
    path = out / "work" / "state.json"
    state = read_json_or_empty(path)
    if not state:
        foreign = [name for name in OUTPUTS if (out / name).exists()]
        if foreign:
            raise LabError(
                f"{out / foreign[0]} exists and the grader did not write it; choose another --out"
            )
        state = {"schema": GRADING_SCHEMA, "seed": 2 + secrets.randbits(52)}
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_json(path, state)
    if state["schema"] > GRADING_SCHEMA:
        raise LabError(f"{out} has format version {state['schema']}; update the labs to use it")
    if state["schema"] == 1:
        migrate_from_version_1(out)
    if state["schema"] < GRADING_SCHEMA:
        migrate_cells(out)
        write_json(path, state | {"schema": GRADING_SCHEMA})
    return int(state["seed"])


class Workspace:
    def __init__(self, out: Path, settings: Settings) -> None:
        self.out = out
        self.settings = settings
        self.sources = Sources(out / "work" / "sources")
        self._seed = open_workspace(out)
        self._course_digests: dict[Lab, str] = {}

    def job(self, lab: Lab, digest: str) -> Job:
        if lab not in self._course_digests:
            sources = [
                *map(Path, shared_sources()),
                lab.folder / "main.cu",
                lab.source(solution=True),
            ]
            sources += lab.inputs() + lab.inputs(solution=True)
            self._course_digests[lab] = digest_of(b"".join(path.read_bytes() for path in sources))
        identity = (
            self._course_digests[lab],
            self.settings.confined,
            digest,
            self._seed,
            self.settings.backend,
            self.settings.seconds,
        )
        return Job(lab.name, digest, digest_of(repr(identity).encode()))

    def _path(self, folder: str, job: Job) -> Path:
        return self.out / "work" / folder / f"{job.key}.json"

    def verdict(self, job: Job) -> Verdict | None:
        stored = read_json_or_empty(self._path("verdicts", job))
        return Verdict.from_json(stored) if stored else None

    def fault(self, job: Job) -> str:
        """Why this run has no verdict for the file. The next run tries it again."""
        return str(read_json_or_empty(self._path("faults", job)).get("fault", ""))

    def forget_faults(self) -> None:
        shutil.rmtree(self.out / "work" / "faults", ignore_errors=True)

    def sandbox(self) -> Sandbox:
        return Sandbox(self.settings.confined, [ROOT, self.out, Path(self.settings.submissions)])

    def grade(self, jobs: list[Job], workers: int) -> None:
        sandbox = self.sandbox()
        sandbox.require_working()
        backends = dict.fromkeys([self.settings.backend, "cpu"])
        launchers = [Launcher(Build(each), sandbox, self.settings.seconds) for each in backends]
        judge = Judge([Runner(launcher, self._seed) for launcher in launchers])
        faults: dict[Job, str] = {}
        for number in range(TRIES):
            if jobs:
                wait_before_try(number)
                # One at a time after a fault, since the jobs may have crowded each other.
                faults = self._grade_each(judge, jobs, 1 if number else workers)
                jobs = list(faults)
        for job, fault in faults.items():
            write_json(self._path("faults", job), {"fault": fault})

    def _grade_each(self, judge: Judge, jobs: list[Job], workers: int) -> dict[Job, str]:
        faults = {}

        def grade_one(job: Job) -> None:
            try:
                verdict = judge.verdict(Lab(job.lab), self.sources.content(job.digest))
            except MachineFault as fault:
                faults[job] = str(fault)
            else:
                write_json(
                    self._path("verdicts", job), {"schema": GRADING_SCHEMA} | verdict.to_json()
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
        return faults
