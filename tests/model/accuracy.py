"""Usage, with scripts and tests on PYTHONPATH:

python3 -m model.accuracy measure OUT.json   on a GPU, beside scripts/lab calibrate and record
python3 -m model.accuracy model CARD         anywhere: adds modelled times to CARD.json here
python3 -m model.accuracy publish            writes the table and the plot in docs/
"""

import itertools
import json
import math
import os
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from labtool.base.course import ROOT, all_labs
from labtool.base.files import scratch_folder
from labtool.build import Build
from labtool.build.profiling import modelling, watching_environment
from labtool.build.running import run_for_result

HERE = Path(__file__).parent
CARDS = ("h100", "h200")
SETS = ("kernels", "schedules")
PAGE = ROOT / "docs" / "model.md"
PLOT = ROOT / "docs" / "model.svg"


def times_of(build, kind, samples, names=(), environment=None):
    build.prepare([])
    with scratch_folder() as scratch:
        sources = [HERE / "main.cu", HERE / f"fresh_{kind}.cu"]
        command = [build.compile_together(sources, scratch), str(samples), *names]
        printed = subprocess.check_output(command, env=environment, text=True)
    return {name: float(ms) for name, ms in map(str.split, printed.splitlines())}


def modelled_times(card, kind, names=()):
    return times_of(Build("cpu"), kind, 1, names, watching_environment() | modelling(card))


def lab_rows(card):
    """Each recorded row that needs a GPU, with its modelled figure if it has one."""
    build = Build("cpu")
    build.prepare(all_labs())
    build.make([f"{lab.name}_solution" for lab in all_labs()])
    recording = ROOT / "solutions" / "reference" / f"{card}.json"
    rows = {}
    for lab in all_labs():
        program = build.executable(f"{lab.name}_solution")
        result = run_for_result(program, [f"--reference={recording}"], os.environ | modelling(card))
        for row in result["measurements"]:
            if row["status"] == "needs_gpu" and row["reference"]:
                rows[f"{lab.number}/{row['id']}"] = [row["reference"], row["modelled"]]
    return rows


def stored(card):
    """For each set: name -> [measured, modelled]."""
    return json.loads((HERE / f"{card}.json").read_text())


def save(path, sets):
    text = re.sub(r'("[^"]+": \[)', r"\n\1", json.dumps(sets))
    path.write_text(text.replace(", \n", ",\n") + "\n")


def ratios(pairs):
    return [modelled / measured for measured, modelled in pairs.values() if modelled is not None]


def mean_error(pairs):
    return statistics.mean(abs(ratio - 1) for ratio in ratios(pairs))


def worst_factor(pairs):
    return max(max(ratio, 1 / ratio) for ratio in ratios(pairs))


def rankings(pairs):
    """For each two versions of one job that differ by a quarter: whether the model agrees."""
    return [
        (a[0] < b[0]) == (a[1] < b[1])
        for (first, a), (second, b) in itertools.combinations(pairs.items(), 2)
        if first.split(".")[0] == second.split(".")[0] and max(a[0] / b[0], b[0] / a[0]) >= 1.25
    ]


def table():
    lines = ["| Card | Cases | Mean error | Worst | Ranked right |", "|---|---|---|---|---|"]
    for card in CARDS:
        for kind, pairs in stored(card).items():
            ranked = rankings(pairs) if kind in SETS else []
            score = f"{sum(ranked)} of {len(ranked)}" if ranked else ""
            lines.append(
                f"| {card.upper()} | {len(ratios(pairs))} {kind} | {mean_error(pairs):.1%} | "
                f"{worst_factor(pairs):.2f}x | {score} |"
            )
    return "\n".join(lines)


def panel(card, left):
    low, decades, side, top = -2.5, 4.25, 280, 34

    def along(ms):
        return (math.log10(ms) - low) / decades * side

    def words(text, x, y, anchor="middle", more=""):
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {more}>{text}</text>'

    bottom = top + side
    parts = [
        f'<rect x="{left}" y="{top}" width="{side}" height="{side}" fill="none" stroke="#888"/>',
        f'<path d="M{left} {bottom}L{left + side} {top}" stroke="#888"/>',
        words(card.upper(), left + side / 2, 22, more='font-weight="bold"'),
        words("measured (ms)", left + side / 2, bottom + 36),
        words("modelled (ms)", -top - side / 2, left - 42, more='transform="rotate(-90)"'),
    ]
    for ms in (0.01, 0.1, 1, 10):
        parts.append(words(ms, left + along(ms), bottom + 17))
        parts.append(words(ms, left - 6, bottom - along(ms) + 4, "end"))
    for row, (kind, ink) in enumerate(zip(SETS, ("#1f6fb2", "#d9730d"))):
        parts.append(words(f"● {kind}", left + 10, top + 20 + 18 * row, "start", f'fill="{ink}"'))
        parts += [
            f'<circle cx="{left + along(x):.1f}" cy="{bottom - along(y):.1f}" r="3" fill="{ink}"/>'
            for x, y in stored(card)[kind].values()
        ]
    return parts


def plot():
    parts = [part for i, card in enumerate(CARDS) for part in panel(card, 62 + 360 * i)]
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 362" font-family="sans-serif" '
        'font-size="13">\n<rect width="720" height="362" fill="white"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def main(action, argument=None):
    if action == "measure":
        measured = {kind: times_of(Build("gpu"), kind, 41) for kind in SETS}
        save(
            Path(argument),
            {kind: {name: [ms] for name, ms in measured[kind].items()} for kind in SETS},
        )
    elif action == "model":
        sets = stored(argument) | {"lab rows": lab_rows(argument)}
        with ThreadPoolExecutor() as pool:
            for kind, times in zip(
                SETS, pool.map(lambda kind: modelled_times(argument, kind), SETS)
            ):
                sets[kind] = {name: [pair[0], times[name]] for name, pair in sets[kind].items()}
        save(HERE / f"{argument}.json", sets)
    elif action == "publish":
        PAGE.write_text(
            re.sub(r"\| Card \| Cases .*?(?=\n\n)", table(), PAGE.read_text(), flags=re.DOTALL)
        )
        PLOT.write_text(plot())
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:] or ["help"])
