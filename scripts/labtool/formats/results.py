"""Reading a lab's JSON result."""

from __future__ import annotations

from ..base.files import Json

RESULT_SCHEMA = 1


def open_tasks(result: Json, stretch: bool = False) -> list[Json]:
    """Failed tasks, and the ones still to do. Open stretch tasks count only on request."""
    return [
        task
        for task in result["tasks"]
        if task["status"] == "fail"
        or (task["status"] == "todo" and (stretch or not task["stretch"]))
    ]


def figure_text(value: float) -> str:
    """Rounded as the labs' own tables round."""
    size = abs(value)
    if value == int(value) or size >= 100:
        return f"{value:.0f}"
    return f"{value:.{1 if size >= 10 else 2 if size >= 1 else 3 if size >= 0.01 else 5}f}"


def comparison(ratio: float | None, unit: str) -> str:
    """Worded as the labs' own tables word it."""
    if not ratio or ratio < 0:
        return ""
    factor = f"{max(ratio, 1 / ratio):.2f}"
    if factor == "1.00":
        return "the same"
    if unit in ("ms", "us"):
        return f"{factor}x {'slower' if ratio > 1 else 'faster'}"
    if "/s" in unit or "FLOPS" in unit:
        return f"{factor}x {'faster' if ratio > 1 else 'slower'}"
    return f"{factor}x {'higher' if ratio > 1 else 'lower'}"


def row_text(row: Json) -> str:
    if row["value"] is not None:
        return f"{figure_text(row['value'])} {row['unit']}".strip()
    if row.get("modelled") is not None:
        return f"~{figure_text(row['modelled'])} {row['unit']}".strip()
    return str(row["text"] or row["status"].replace("needs_gpu", "needs a GPU"))
