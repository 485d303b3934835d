"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        (
            "allocates_pinned",
            "CUDA_CHECK(cudaMallocHost(…;",
            "values = allocate_pageable(n);",
            "CUDA_CHECK(cudaFreeHost(values));",
            "free(values);",
        ),
        ("allocates_pinned", "n * sizeof(float)", "n"),
        ("matching_free", "CUDA_CHECK(cudaFreeHost(values));", ""),
        ("runs", "CUDA_CHECK(cudaFreeHost(values));", "free(values);"),
        (
            RIGHT,
            "CUDA_CHECK(cudaMallocHost(…;",
            "values = allocate_pageable(n); CUDA_CHECK(cudaHostRegister(values, 4 * n, 0));",
            "CUDA_CHECK(cudaFreeHost(values));",
            "CUDA_CHECK(cudaHostUnregister(values)); free(values);",
        ),
    ],
    2: [
        ("result", "n * sizeof(float)", "n"),
        ("returns_elapsed", "return ms;", "return ms / 1000;"),
        ("cleans_up", "CUDA_CHECK(cudaEventDestroy(stop));", ""),
        (
            RIGHT,
            "cudaMemcpy(",
            "cudaMemcpyAsync(",
            "cudaEventSynchronize(stop)",
            "cudaDeviceSynchronize()",
        ),
    ],
    3: [
        ("median", "std::sort(samples, samples + count);", ""),
        ("gb_per_s", "1e9", "(1 << 30)"),
        (
            RIGHT,
            "return (samples…;",
            "return count % 2 ? samples[count / 2] : 0.5f * (samples[count / 2 - 1] + "
            "samples[count / 2]);",
        ),
    ],
    4: [
        (
            "pinned_copies",
            "CUDA_CHECK(cudaHostRegister(…;",
            "",
            "CUDA_CHECK(cudaHostUnregister(pageable));",
            "",
        ),
        ("matching_free", "CUDA_CHECK(cudaHostUnregister(pageable));", ""),
        ("pay_off", "std::ceil", "std::floor"),
        (
            RIGHT,
            "return static_cast…;",
            "int k = 0; while (k * saved_each_time < pinning_ms) ++k; return k;",
        ),
    ],
    5: [
        ("waits", " && is_done(slot_is_free[loads_uploaded % slots])", ""),
        ("source", "staging + load % slots * slot_n", "pageable + first"),
        (
            RIGHT,
            "constexpr size_t slots…cudaEventDestroy(event));",
            "for (size_t i = 0; i < n; i += staging_n) { size_t b = 4 * std::min(staging_n, "
            "n - i); memcpy(staging, pageable + i, b); CUDA_CHECK(cudaMemcpy(device + i, "
            "staging, b, cudaMemcpyDefault)); }",
        ),
    ],
}

HARMLESS = {"the call overwrites the first value": ["2: float ms = 1;"]}
