"""Charts as inline SVG."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..base.files import Json
from .markup import Html, tag
from .results import figure_text

WIDTH, LEFT, RIGHT, TOP = 440, 64, 412, 12


class Line(NamedTuple):
    points: list[tuple[float, float]]
    colour: int
    dashed: bool


def colour(index: int) -> str:
    return f"var(--series-{index % 5})"


def round_ticks(largest: float, least_step: float = 0) -> list[float]:
    rough = max(largest / 5, least_step) or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * i for i in range(max(1, math.ceil(largest / step)) + 1)]


def label(words: str, x: float, y: float, anchor: str = "middle") -> Html:
    return tag("text", words, x=f"{x:.1f}", y=f"{y:.1f}", text_anchor=anchor)


def box(x: float, y: float, width: float, height: float, fill: str) -> Html:
    return tag(
        "rect", x=f"{x:.2f}", y=f"{y:.2f}", width=f"{width:.2f}", height=f"{height:.2f}", fill=fill
    )


def svg(height: int, description: str, parts: Sequence[Html]) -> Html:
    return tag("svg", *parts, viewBox=f"0 0 {WIDTH} {height}", role="img", aria_label=description)


def axis_labels(x_label: str, y_label: str) -> list[Html]:
    return [
        label(x_label, (LEFT + RIGHT) / 2, Plot.BOTTOM + 38),
        tag("g", label(y_label, 0, 0), transform=f"translate(14 {Plot.BOTTOM / 2}) rotate(-90)"),
    ]


class Plot:
    BOTTOM = 200

    def __init__(self, ticks: list[float], x_label: str, y_label: str) -> None:
        self._top = ticks[-1]
        self._description = f"{y_label} by {x_label}"
        self.parts = axis_labels(x_label, y_label)
        for tick in ticks:
            y = self.y(tick)
            self.parts += [
                tag("line", x1=LEFT, x2=RIGHT, y1=y, y2=y, class_="grid"),
                label(f"{tick:g}", LEFT - 8, y + 4, "end"),
            ]

    def y(self, value: float) -> float:
        return self.BOTTOM - (self.BOTTOM - TOP) * value / self._top

    def finish(self) -> Html:
        return svg(self.BOTTOM + 46, self._description, self.parts)


def tick_text(value: float, x_label: str) -> str:
    for unit, size in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if x_label == "bytes" and value >= size:
            return f"{figure_text(value / size)} {unit}"
    return f"{value:g}"


def line_chart(lines: Sequence[Line], x_label: str, y_label: str) -> Html:
    """The x axis is logarithmic, since every sweep multiplies."""
    xs = sorted({x for line in lines for x, _ in line.points})
    plot = Plot(
        round_ticks(max(y for line in lines for _, y in line.points)),
        f"{x_label} (log scale)",
        y_label,
    )

    def across(x: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(x / xs[0]) / (math.log(xs[-1] / xs[0]) or 1)

    last_label = -math.inf
    for x in xs:
        words = tick_text(x, x_label)
        if across(x) - last_label > 8 * len(words):
            plot.parts.append(label(words, across(x), plot.BOTTOM + 18))
            last_label = across(x)
    for line in lines:
        places = [(round(across(x), 1), round(plot.y(y), 1)) for x, y in line.points]
        path = " ".join(f"{x},{y}" for x, y in places)
        ink = colour(line.colour)
        plot.parts.append(
            tag(
                "polyline",
                points=path,
                fill="none",
                stroke=ink,
                stroke_width=2,
                stroke_dasharray="4 4" if line.dashed else "none",
            )
        )
        plot.parts += [
            tag("circle", cx=x, cy=y, r=3, fill=ink) for x, y in places if not line.dashed
        ]
    return plot.finish()


def roofline_chart(roof: Json, points: Sequence[tuple[str, float, float]], y_label: str) -> Html:
    """Points are a name, FLOP a byte and TFLOPS. Both axes are logarithmic."""
    top = 10 ** math.ceil(math.log10(roof["tflops"]))
    bottom = Plot.BOTTOM

    def place(intensity: float, tflops: float) -> tuple[float, float]:
        across = min(max((math.log2(intensity) + 5) / 12, 0), 1)
        down = min(max(math.log10(top / tflops) / 3, 0), 1)
        return round(LEFT + (RIGHT - LEFT) * across, 1), round(TOP + (bottom - TOP) * down, 1)

    parts = axis_labels(roof["count_unit"], y_label)
    for tick in (top / 10**power for power in range(4)):
        y = place(1, tick)[1]
        parts += [
            tag("line", x1=LEFT, x2=RIGHT, y1=y, y2=y, class_="grid"),
            label(f"{tick:g}", LEFT - 8, y + 4, "end"),
        ]
    for power in range(-4, 7, 2):
        words = f"1/{2**-power}" if power < 0 else str(2**power)
        parts.append(label(words, place(2**power, top)[0], bottom + 18))
    slope = roof["gb_per_s"] / 1e3
    start = max(2**-5, top / 1e3 / slope)
    corners = [
        (start, start * slope),
        (roof["tflops"] / slope, roof["tflops"]),
        (2**7, roof["tflops"]),
    ]
    path = " ".join("{},{}".format(*place(*corner)) for corner in corners)
    parts.append(tag("polyline", points=path, fill="none", stroke=colour(1), stroke_width=2))
    for name, intensity, tflops in points:
        x, y = place(intensity, tflops)
        is_above = tflops > intensity * slope
        parts += [
            tag("circle", cx=x, cy=y, r=4, fill=colour(0)),
            label(name, min(x, RIGHT - 3 * len(name)), y - 9 if is_above else y + 17),
        ]
    return svg(bottom + 46, f"roofline: {y_label} by {roof['count_unit']}", parts)


def histogram(percentages: Sequence[float], x_label: str, y_label: str) -> Html:
    """Ten bins. The last one also takes 100 and above."""
    counts = [
        sum(min(int(value // 10), 9) == index for value in percentages) for index in range(10)
    ]
    plot = Plot(round_ticks(max(counts), least_step=1), x_label, y_label)
    width = (RIGHT - LEFT) / 10
    for index, number in enumerate(counts):
        plot.parts.append(
            box(
                LEFT + index * width + 1,
                plot.y(number),
                width - 2,
                plot.BOTTOM - plot.y(number),
                colour(0),
            )
        )
    plot.parts += [
        label(str(10 * index), LEFT + index * width, plot.BOTTOM + 18) for index in range(0, 11, 2)
    ]
    return plot.finish()


def timeline_chart(timeline: Json, longest: float) -> Html:
    lanes = ["upload", "kernel", "download"]
    ticks = round_ticks(longest)
    left = LEFT + 12
    scale = (RIGHT - left) / ticks[-1]
    parts = [label(lane, left - 8, 24 + 28 * row, "end") for row, lane in enumerate(lanes)]
    card = timeline.get("card")
    for tick in [] if timeline["modelled"] and not card else ticks:
        x = left + tick * scale
        parts += [tag("line", x1=x, x2=x, y1=4, y2=92, class_="grid"), label(f"{tick:g}", x, 108)]
    for span in timeline["spans"]:
        if span["lane"] in lanes:
            width = max((span["end"] - span["start"]) * scale - 0.4, 0.6)
            parts.append(
                box(
                    left + span["start"] * scale,
                    9 + 28 * lanes.index(span["lane"]),
                    width,
                    22,
                    colour(max(span["stream"] - 1, 0)),
                )
            )
    axis = "what may overlap; not measured" if timeline["modelled"] else "time (ms)"
    axis = f"modelled {card} time (ms); not measured" if card else axis
    return svg(
        134, f"timeline of {timeline['title']}", [*parts, label(axis, (left + RIGHT) / 2, 128)]
    )
