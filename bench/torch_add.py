"""Prints the GB/s of PyTorch's add at 2^27, timed as gpu_bench.cu times its rivals."""

import statistics

import torch


def main() -> None:
    n = 1 << 27
    a, b = torch.rand(n, device="cuda"), torch.rand(n, device="cuda")
    c = torch.full_like(a, float("nan"))
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    samples = []
    for _ in range(101):
        torch.add(a, b, out=c)  # keeps the GPU busy while the timed launches are queued
        start.record()
        torch.add(a, b, out=c)
        torch.add(a, b, out=c)
        stop.record()
        stop.synchronize()
        samples.append(start.elapsed_time(stop) / 2)
    if not torch.equal(c.cpu(), a.cpu() + b.cpu()):
        raise SystemExit("PyTorch's add is wrong")
    print(12e-6 * n / statistics.median(samples))


if __name__ == "__main__":
    main()
