"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        (
            "events_bracket_work",
            "launch(v, n, stream);",
            "",
            "CUDA_CHECK(cudaEventRecord(start",
            "launch(v, n, stream); CUDA_CHECK(cudaEventRecord(start",
        ),
        ("events_bracket_work", "(start, stream)", "(start)", "(stop, stream)", "(stop)"),
        (
            "right_stream",
            "(start, stream)",
            "(start)",
            "(stop, stream)",
            "(stop)",
            "n, stream)",
            "n, 0)",
        ),
        (RIGHT, "cudaEventSynchronize(stop)", "cudaStreamSynchronize(stream)"),
    ],
    2: [
        ("warm_up", "launch(v, n, stream);", ""),
        (
            "median",
            "return (samples…;",
            "float sum = 0; for (float s : samples) sum += s; return sum / repeats;",
        ),
        ("median", "return (samples…;", "return samples[0];"),
        (
            RIGHT,
            "launch(v, n, stream);",
            "for (int i = 0; i < 3; ++i) time_once_ms(launch, v, n, stream);",
            "return (samples…;",
            "return samples[repeats / 2];",
        ),
    ],
    3: [
        ("gb_per_s", "3.0", "2.0"),
        ("gb_per_s", "(ms / 1e3)", "ms"),
        (RIGHT, "const double bytes…1e3);", "return 12 * n / (ms * 1e6);"),
    ],
    4: [
        ("no_timing", "cudaEventDisableTiming", "cudaEventDefault"),
        (
            "never_blocks",
            "long not_ready = 0;",
            "long not_ready = 0; CUDA_CHECK(cudaEventSynchronize(marker));",
        ),
        ("polls", "return not_ready;", "return not_ready + 1;"),
        (
            RIGHT,
            "long not_ready…return not_ready;",
            "for (long k = 0;; ++k) { if (cudaEventQuery(marker) == cudaSuccess) return k; }",
        ),
    ],
    5: [
        ("result", "if (thread < head) add_one(v, thread);", ""),
        ("runs", "if (floats_until_multiple(v.a…16) == 0) {", "if (true) {"),
        (
            "right_stream",
            "add_float4<<<blocks, tuned_threads, 0, stream>>>",
            "add_float4<<<blocks, tuned_threads>>>",
        ),
        (RIGHT, "if (floats_until_multiple(v.a…16) == 0) {", "if (false) {"),
    ],
}

HARMLESS = {"a right program has no other error to find": ["4: ; /* CUDA_CHECK(status); */"]}
