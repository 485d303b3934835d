"""The profile JSON, summed from the counts that the CPU backend writes for each launch."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from ..base.files import Json

SCHEMA = 1

# For each kind of traffic: the names of its requests, of what they used, and of the ideal.
TRAFFIC = {
    "loads": ("load_requests", "load_sectors", "ideal_load_sectors"),
    "stores": ("store_requests", "store_sectors", "ideal_store_sectors"),
    "shared": ("shared_requests", "shared_wavefronts", "ideal_shared_wavefronts"),
    "atomics": ("atomic_requests", "atomic_lanes", "atomic_addresses"),
}
SUMS = ["instructions", "active_lanes", *(name for names in TRAFFIC.values() for name in names)]


def add_line(total: Json, counts: Json) -> None:
    total["instructions"] += counts["instructions"]
    total["active_lanes"] += counts["active_lanes"]
    for kind, names in TRAFFIC.items():
        for name, member in zip(names, ("requests", "used", "ideal")):
            total[name] += counts[kind][member]
        new, known = counts[kind]["worst"], total["worst_requests"].get(kind)
        if new["used"] - new["ideal"] > (known["used"] - known["ideal"] if known else 0):
            total["worst_requests"][kind] = new


def modelled_time(launches: list[Json]) -> Json | None:
    """Summed over launches. None if any has no time, as on managed memory."""
    if not all(launch.get("limits") for launch in launches):
        return None
    limits: dict[str, float] = {}
    for limit in (limit for launch in launches for limit in launch["limits"]):
        limits[limit["name"]] = limits.get(limit["name"], 0) + limit["ns"] / 1e6
    return {
        "card": launches[0]["card"],
        "ms": sum(launch["ns"] for launch in launches) / 1e6,
        "limit": max(limits, key=limits.__getitem__),
        "limits_ms": {name: ms for name, ms in limits.items() if ms > 0},
    }


def with_template_arguments(name: str, symbol: str) -> str:
    found = re.search(rf"\b{re.escape(name)}<.*>(?=\()", symbol)
    return found[0] if found else name


def profile_of(launches: Iterable[Json]) -> Json:
    """Kernels stand in the order of their first launch."""
    lines: dict[tuple[str, str], dict[tuple[str, int], Json]] = {}
    times: dict[tuple[str, str], list[Json]] = {}
    for launch in launches:
        kernel = (launch["name"], launch["symbol"])
        times.setdefault(kernel, []).append(launch.get("modelled", {}))
        known = lines.setdefault(kernel, {})
        for counts in launch["lines"]:
            place = (counts["file"], counts["line"])
            if place not in known:
                known[place] = {"file": place[0], "line": place[1]} | dict.fromkeys(SUMS, 0)
                known[place]["worst_requests"] = {}
            add_line(known[place], counts)
    instances = Counter(name for name, _ in lines)
    kernels = [
        {
            "name": with_template_arguments(name, symbol) if instances[name] > 1 else name,
            "launches": len(times[name, symbol]),
            "modelled": modelled_time(times[name, symbol]),
            **{member: sum(line[member] for line in known.values()) for member in SUMS},
            "lines": [known[place] for place in sorted(known) if place[0]],
        }
        for (name, symbol), known in lines.items()
    ]
    return {"schema": SCHEMA, "kernels": kernels}
