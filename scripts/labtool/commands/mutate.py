"""scripts/lab mutate"""

from __future__ import annotations

import random
import runpy
from argparse import Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from ..base import machine
from ..base.course import Lab, find_labs, shown
from ..base.errors import FAILED, CompileError, LabError
from ..base.files import encode_text, read_text, scratch_folder
from ..base.terminal import show_progress
from ..build import Build
from ..build.running import run_for_result
from ..formats.mutants import Mutant, mutants_of

CAUGHT, HARMLESS, SURVIVES, INVALID = "caught", "shown to be right", "survive", "do not compile"


def harmless_names(lab: Lab) -> set[str]:
    path = lab.solution_folder / "versions.py"
    known = runpy.run_path(str(path)).get("HARMLESS", {}) if path.exists() else {}
    return {name for names in known.values() for name in names}


def fate_of(build: Build, lab: Lab, mutant: Mutant) -> str:
    with scratch_folder() as scratch:
        source = scratch / lab.file_name
        source.write_bytes(encode_text(mutant.text))
        try:
            program = build.compile(source, lab, scratch, lambda _: None)
            result = run_for_result(program, ["--checks-only"])
        except CompileError:
            return INVALID
        except LabError:
            return CAUGHT
    has_no_gain = any(race["basis"] and not race["has_gain"] for race in result["races"])
    if has_no_gain or any(task["status"] != "pass" for task in result["tasks"]):
        return CAUGHT
    return HARMLESS if mutant.why_right or mutant.name in harmless_names(lab) else SURVIVES


def sample_of(lab: Lab, seed: int, each: int) -> list[Mutant]:
    by_task: dict[int, list[Mutant]] = {}
    for mutant in mutants_of(read_text(lab.source(solution=True))):
        by_task.setdefault(mutant.task, []).append(mutant)
    return [
        mutant
        for task, own in sorted(by_task.items())
        for mutant in random.Random(f"{seed} {lab.name} {task}").sample(own, min(each, len(own)))
    ]


def main(arguments: Namespace) -> int:
    labs, build = find_labs(arguments.labs), Build("cpu")
    build.prepare(labs)
    jobs = [(lab, each) for lab in labs for each in sample_of(lab, arguments.seed, arguments.each)]
    fates: Counter[str] = Counter()
    with ThreadPoolExecutor(machine.parallel_jobs()) as pool:
        for (lab, mutant), fate in zip(jobs, pool.map(lambda job: fate_of(build, *job), jobs)):
            fates[fate] += 1
            if fate == SURVIVES:
                print(f"{shown(lab.source(solution=True))}:{mutant.line}: {mutant.name}")
            show_progress("mutants", sum(fates.values()), len(jobs))
    tally = ", ".join(f"{fates[fate]} {fate}" for fate in (INVALID, CAUGHT, HARMLESS, SURVIVES))
    print(f"{len(jobs)} mutants: {tally}.")
    return FAILED if fates[SURVIVES] else 0
