"""Races lab 15's last rung against PyTorch's softmax, as race.h would, and prints the scores.

Its argument is the library that is built from for_pytorch.cu.
"""

import ctypes
import json
import statistics
import sys
from typing import Any, Callable

import torch

VALUES = 1 << 26
COLUMNS = {"softmax": 4096, "softmax_short": 128, "softmax_long": 65536}
ROUNDS = 101
# Far above what either rival's rounding gives, and far below the lab's bound for any order.
TOLERANCE = 1e-5


def kernel_ms(launch: Callable[[], object]) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    # Python is slow to launch, so the GPU gets enough to do until the timed launch is queued.
    launch()
    launch()
    start.record()
    launch()
    stop.record()
    stop.synchronize()
    return float(start.elapsed_time(stop))


def gb_per_s(library: ctypes.CDLL, columns: int) -> list[float]:
    """The solution's and PyTorch's. Both use the same arrays, and the default stream."""
    rows = VALUES // columns
    scores = 8 * torch.rand(rows, columns, device="cuda") + 100  # too large for a plain expf
    out = torch.empty_like(scores)
    pointers = [ctypes.c_void_p(array.data_ptr()) for array in (scores, out)]
    rivals: dict[str, Callable[[], object]] = {
        "the solution": lambda: library.launch_solution(*pointers, rows, columns),
        "PyTorch": lambda: torch.softmax(scores, dim=1, out=out),
    }

    answer = scores.double().exp()
    answer /= answer.sum(dim=1, keepdim=True)
    for name, launch in rivals.items():
        out.fill_(float("nan"))
        launch()
        if not torch.allclose(out.double(), answer, rtol=TOLERANCE, atol=0):
            raise SystemExit(f"bench: {name} is wrong for the softmax of rows of {columns}")

    samples: dict[str, list[float]] = {name: [] for name in rivals}
    for turn in range(ROUNDS):
        for name in sorted(rivals, reverse=turn % 2 == 1):  # nobody always goes first
            samples[name].append(kernel_ms(rivals[name]))
    return [8e-6 * VALUES / statistics.median(samples[name]) for name in rivals]


def main() -> None:
    library = ctypes.CDLL(sys.argv[1])
    scores: dict[str, dict[str, Any]] = {"ratios": {}, "figures": {}, "versions": {}}
    for name, columns in COLUMNS.items():
        own, peer = gb_per_s(library, columns)
        scores["figures"] |= {f"{name}_gb_per_s": own, f"torch_{name}_gb_per_s": peer}
        scores["ratios"][f"{name}_vs_torch"] = own / peer
        scores["versions"][f"{name}_vs_torch"] = f"PyTorch {torch.__version__}"
    print(json.dumps(scores))


if __name__ == "__main__":
    main()
