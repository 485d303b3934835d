"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        ("covers_all", "*first…- *first;", "*count = n / chunks; *first = *count * index;"),
        ("even_sizes", "*first…- *first;", "*first = 0; *count = index == 0 ? n : 0;"),
        (
            RIGHT,
            "*first…- *first;",
            "size_t each = (n + chunks - 1) / chunks; *first = std::min(n, each * index); "
            "*count = std::min(each, n - *first);",
        ),
    ],
    2: [
        ("two_streams", "CUDA_CHECK(cudaStreamCreate(&streams[1]));", "streams[1] = streams[0];"),
        ("cleans_up", "CUDA_CHECK(cudaStreamDestroy(streams[1]));", ""),
        (
            RIGHT,
            "cudaStreamCreate(&streams[1])",
            "cudaStreamCreateWithFlags(streams + 1, cudaStreamNonBlocking)",
        ),
    ],
    3: [
        ("two_streams", "index % 2", "0"),
        ("two_streams", "rounds, stream)", "rounds, nullptr)"),
        (
            "async_copies",
            "cudaMemcpyAsync(h.c…stream)",
            "cudaMemcpy(h.c, d.c, bytes, cudaMemcpyDeviceToHost)",
        ),
        (
            "no_sync_in_loop",
            "launch_compute(",
            "CUDA_CHECK(cudaStreamSynchronize(stream)); launch_compute(",
        ),
        ("waits", "CUDA_CHECK(cudaStreamSynchronize(streams[1]));", ""),
        (
            "each_element_once",
            "cudaMemcpyAsync(d.a, h.a, bytes",
            "cudaMemcpyAsync(d.a, h.a, bytes, cudaMemcpyDefault, stream)); "
            "CUDA_CHECK(cudaMemcpyAsync(d.a, h.a, bytes",
        ),
        ("result", "count, rounds", "count, 0"),
        (
            RIGHT,
            "int index = 0; index < chunks; ++index",
            "int index = chunks - 1; index >= 0; --index",
            "CUDA_CHECK(cudaStreamSynchronize(streams[0]));…[1]));",
            "CUDA_CHECK(cudaDeviceSynchronize());",
        ),
    ],
    4: [
        ("link_bound", ", 3 * array_mb / both", ""),
        ("compute_bound", "std::max(copy_ms, kernel_ms)", "copy_ms + kernel_ms"),
        (
            RIGHT,
            "const double array_mb…kernel_ms);",
            "return 1e3 * fmax(fmax(8.0 * n / (up * 1e9), 4.0 * n / (down * 1e9)), "
            "fmax(12.0 * n / (both * 1e9), kernel_ms / 1e3));",
        ),
    ],
    5: [
        ("waits", "nullptr); CUDA_CHECK(cudaDeviceSynchronize());", "nullptr);"),
        ("runs", "CUDA_CHECK(cudaStreamWaitEvent(work, uploaded));", ""),
        ("result", "run_mapped(host, n, rounds);", "run_mapped(host, n - 1, rounds);"),
        (
            RIGHT,
            "run_mapped(host, n, rounds);",
            "cudaStream_t s[2]; create_streams(s); run_overlapped(host, device, n, rounds, "
            "16, s); destroy_streams(s);",
        ),
    ],
}

HARMLESS = {
    "smaller last chunks give the same result": [
        "5: const size_t count = left < 2 + smallest_chunk ? left : left / 2;"
    ]
}
