"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        ("count", "return count;", "return count - 1;"),
        ("gib", "(1 << 30)", "1e9"),
        ("gib", "static_cast<double>(bytes)", "bytes"),
        (RIGHT, "static_cast<double>(bytes) / (1 << 30)", "bytes / 1024.0f / 1024 / 1024"),
    ],
    2: [
        ("sm_clock", "cudaDevAttrClockRate", "cudaDevAttrWarpSize"),
        ("runtime", "CUDA_CHECK(cudaRuntimeGetVersion(runtime));", ""),
        (
            RIGHT,
            "CUDA_CHECK(cudaRuntimeGetVersion(runtime));",
            "int v; cudaRuntimeGetVersion(&v); *runtime = v;",
        ),
    ],
    3: [
        ("tflops", "2.0 * sms", "1.0 * sms"),
        ("bandwidth", "bus_bits / 8.0", "bus_bits"),
        (
            RIGHT,
            "return 2.0 * sms…;",
            "return float(sms * cores_per_sm) * 2e-12f * float(cycles_per_second);",
        ),
    ],
    4: [
        ("result", "round < rounds", "round < rounds / 512 * 512"),
        ("runs", "if (first + k * stride < n) out", "out"),
        (RIGHT, "chains = 4", "chains = 3", "threads = 128", "threads = 96"),
    ],
}

HARMLESS = {"the call overwrites the first value": ["1: int count = 1;"]}
