"""For each task, wrong versions and a differently written right one, as edits of the solution.

A version is (the check that must fail, or RIGHT; old text; new text; ...). "…" matches anything.
"""

RIGHT = None

VERSIONS = {
    (1, 1): [
        ("count", "return count;", "return count - 1;"),
        ("gib", "(1 << 30)", "1e9"),
        ("gib", "static_cast<double>(bytes)", "bytes"),
        (RIGHT, "static_cast<double>(bytes) / (1 << 30)", "bytes / 1024.0f / 1024 / 1024"),
    ],
    (1, 2): [
        ("sm_clock", "cudaDevAttrClockRate", "cudaDevAttrWarpSize"),
        ("runtime", "CUDA_CHECK(cudaRuntimeGetVersion(runtime));", ""),
        (
            RIGHT,
            "CUDA_CHECK(cudaRuntimeGetVersion(runtime));",
            "int v; cudaRuntimeGetVersion(&v); *runtime = v;",
        ),
    ],
    (1, 3): [
        ("tflops", "2.0 * sms", "1.0 * sms"),
        ("bandwidth", "bus_bits / 8.0", "bus_bits"),
        (
            RIGHT,
            "return 2.0 * sms…;",
            "return float(sms * cores_per_sm) * 2e-12f * float(cycles_per_second);",
        ),
    ],
    (1, 4): [
        ("result", "round < rounds", "round < rounds / 512 * 512"),
        ("runs", "if (first + k * stride < n) out", "out"),
        (RIGHT, "chains = 4", "chains = 3", "threads = 128", "threads = 96"),
    ],
    (2, 1): [
        ("waits", "CUDA_CHECK(cudaDeviceSynchronize());", ""),
        ("launch_shape", "<<<2, 4>>>", "<<<4, 2>>>"),
        ("lines", "blockIdx.x * blockDim.x", "blockIdx.x"),
        (
            RIGHT,
            "<<<2, 4>>>",
            "<<<dim3(2), dim3(4)>>>",
            "cudaDeviceSynchronize()",
            "cudaStreamSynchronize(0)",
        ),
    ],
    (2, 2): [
        ("runs", "if (x < width && y < height)", ""),
        ("result", "blocks_for(height, block.y)", "height / 16"),
        (RIGHT, "const dim3 grid(…);", "const dim3 grid(width / 16 + 2, height / 16 + 1);"),
    ],
    (2, 3): [
        ("lanes", "threadIdx.x % warpSize", "i % warpSize"),
        ("warps", "threadIdx.x / warpSize", "i / warpSize"),
        (
            RIGHT,
            "threadIdx.x % warpSize",
            "threadIdx.x & 31",
            "threadIdx.x / warpSize",
            "threadIdx.x >> 5",
        ),
    ],
    (2, 4): [
        ("sm_numbers", "sm_id()", "blockIdx.x"),
        ("waves", "(blocks + wave - 1) / wave", "blocks / wave + 1"),
        (
            RIGHT,
            "threadIdx.x == 0",
            "threadIdx.x == 255",
            "(blocks + wave - 1) / wave",
            "blocks_for(blocks, wave)",
        ),
    ],
    (2, 5): [
        ("result", "blocks_for(n, threads)", "n / threads"),
        ("launch_shape", "blocks_for(n, threads), threads", "blocks_for(n, 256), 256"),
        ("occupancy", "add, threads, 0", "add, 256, 0"),
        (RIGHT, "blocks_for(n, threads)", "n / threads + 1"),
    ],
    (3, 1): [
        ("exit_code", "exit(1);", "exit(0);"),
        ("runs_call_once", "cudaGetErrorString(status_)", "cudaGetErrorString(call)"),
        ("file_and_line", "__LINE__", "0"),
        (
            RIGHT,
            "#define…while (0)",
            'void stop(cudaError_t e, const char* f, int l) { if (e) { fprintf(stderr, "%s line %d '
            '%s\\n", f, l, cudaGetErrorString(e)); exit(EXIT_FAILURE); } }\n#define '
            "MY_CHECK(x) stop((x), __FILE__, __LINE__)",
        ),
    ],
    (3, 2): [
        ("clears_error", "cudaGetLastError()", "cudaPeekAtLastError()"),
        ("describes", "cudaGetErrorName", "cudaGetErrorString"),
        (
            RIGHT,
            "const cudaError_t status…return status;",
            "cudaMalloc(pointer, bytes); return cudaGetLastError();",
        ),
    ],
    (3, 3): [
        ("answers", "cudaPeekAtLastError", "cudaGetLastError"),
        ("answers", "cudaPeekAtLastError", "cudaDeviceSynchronize"),
        (
            RIGHT,
            "answers[1]…answers[2] = cudaGetLastError();",
            "for (int i : {1, 2}) answers[i] = cudaGetLastError();",
        ),
    ],
    (3, 4): [
        ("at_sync", "*at_sync = cudaDeviceSynchronize();", "*at_sync = cudaGetLastError();"),
        ("sticky", "void* pointer…;…;", "return cudaGetLastError() == cudaSuccess;"),
        (RIGHT, "cudaDeviceSynchronize()", "cudaStreamSynchronize(nullptr)"),
    ],
    (3, 5): [
        ("runs", "i < n", "i <= n"),
        ("result", "i < n", "i < n - 1"),
        (
            RIGHT,
            "if (i < n) values[i] = i;",
            "for (int k = i; k < n; k += 64 * gridDim.x) values[k] = k;",
            "blocks_for(n, 256), 256",
            "3, 64",
        ),
    ],
    (4, 1): [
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
    (4, 2): [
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
    (4, 3): [
        ("median", "std::sort(samples, samples + count);", ""),
        ("gb_per_s", "1e9", "(1 << 30)"),
        (
            RIGHT,
            "return (samples…;",
            "return count % 2 ? samples[count / 2] : 0.5f * (samples[count / 2 - 1] + "
            "samples[count / 2]);",
        ),
    ],
    (4, 4): [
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
    (4, 5): [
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
    (5, 1): [
        ("allocates_managed", "cudaMallocManaged(&v.c", "cudaMalloc(&v.c"),
        ("matching_free", "CUDA_CHECK(cudaFree(v.b));", ""),
        (
            RIGHT,
            "CUDA_CHECK(cudaMallocManaged…return v;",
            "CUDA_CHECK(cudaMallocManaged(&v.a, 12 * n)); return {v.a, v.a + n, v.a + 2 * n};",
            "CUDA_CHECK(cudaFree(v.b));…v.c));",
            "",
        ),
    ],
    (5, 2): [
        ("waits", "CUDA_CHECK(cudaDeviceSynchronize());", ""),
        (
            "no_copy",
            "launch_add(v, n);",
            "launch_add(v, n); CUDA_CHECK(cudaMemcpy(v.a, v.c, 4, cudaMemcpyDefault));",
        ),
        (
            "launch_shape",
            "launch_add(v, n);",
            "for (size_t i = 0; i < n; ++i) v.c[i] = v.a[i] + v.b[i];",
        ),
        (RIGHT, "launch_add(v, n);", "add<<<n / 128 + 1, 128>>>(v, n);"),
    ],
    (5, 3): [
        (
            "prefetch_a",
            "CUDA_CHECK(cudaMemPrefetchAsync(v.a",
            "launch_add(v, n); CUDA_CHECK(cudaMemPrefetchAsync(v.a",
        ),
        ("prefetch_b", "v.b, bytes", "v.b, n"),
        ("prefetch_c_back", "on_cpu()", "on_gpu(device)"),
        (RIGHT, "on_gpu(device), 0", "device", "on_cpu(), 0", "cudaCpuDeviceId"),
    ],
    (5, 4): [
        ("prefetch_c", "CUDA_CHECK(cudaMemPrefetchAsync(…;", ""),
        ("prefetch_c", "on_gpu(device)", "on_cpu()"),
        (
            RIGHT,
            "CUDA_CHECK(cudaMemPrefetchAsync(…;",
            "for (size_t i = 0; i < n; i += 65536) CUDA_CHECK(cudaMemPrefetchAsync(v.c + i, "
            "4 * (n - i < 65536 ? n - i : 65536), on_gpu(device), 0));",
        ),
    ],
    (6, 1): [
        ("covers_all", "*first…- *first;", "*count = n / chunks; *first = *count * index;"),
        ("even_sizes", "*first…- *first;", "*first = 0; *count = index == 0 ? n : 0;"),
        (
            RIGHT,
            "*first…- *first;",
            "size_t each = (n + chunks - 1) / chunks; *first = std::min(n, each * index); "
            "*count = std::min(each, n - *first);",
        ),
    ],
    (6, 2): [
        ("two_streams", "CUDA_CHECK(cudaStreamCreate(&streams[1]));", "streams[1] = streams[0];"),
        ("cleans_up", "CUDA_CHECK(cudaStreamDestroy(streams[1]));", ""),
        (
            RIGHT,
            "cudaStreamCreate(&streams[1])",
            "cudaStreamCreateWithFlags(streams + 1, cudaStreamNonBlocking)",
        ),
    ],
    (6, 3): [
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
    (6, 4): [
        ("link_bound", ", 3 * array_mb / both", ""),
        ("upload_bound", "std::max(copy_ms, kernel_ms)", "copy_ms + kernel_ms"),
        (
            RIGHT,
            "const double array_mb…kernel_ms);",
            "return 1e3 * fmax(fmax(8.0 * n / (up * 1e9), 4.0 * n / (down * 1e9)), "
            "fmax(12.0 * n / (both * 1e9), kernel_ms / 1e3));",
        ),
    ],
    (6, 5): [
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
    (7, 1): [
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
    (7, 2): [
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
    (7, 3): [
        ("gb_per_s", "3.0", "2.0"),
        ("gb_per_s", "(ms / 1e3)", "ms"),
        (RIGHT, "const double bytes…1e3);", "return 12 * n / (ms * 1e6);"),
    ],
    (7, 4): [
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
    (7, 5): [
        ("result", "if (thread < head) add_one(v, thread);", ""),
        ("runs", "if (floats_until_multiple(v.a…16) == 0) {", "if (true) {"),
        (
            "right_stream",
            "add_float4<<<blocks, tuned_threads, 0, stream>>>",
            "add_float4<<<blocks, tuned_threads>>>",
        ),
        (RIGHT, "if (floats_until_multiple(v.a…16) == 0) {", "if (false) {"),
    ],
    (8, 1): [
        ("elements", "static_cast<double>(free_bytes)", "total_bytes"),
        ("matching_free", "CUDA_CHECK(cudaFree(pointer));", ""),
        ("runs", "cudaGetLastError();", ""),
        (
            RIGHT,
            "const cudaError_t status…return true;",
            "cudaMalloc(&pointer, bytes); cudaFree(pointer); return cudaGetLastError() == "
            "cudaSuccess;",
        ),
    ],
    (8, 2): [
        ("64_bit_index", "const size_t i =", "const unsigned i ="),
        ("right_stream", "256, 0, stream", "256"),
        (
            RIGHT,
            "if (offset < count)…;",
            "for (size_t k = i; k < first + count; k += 256 * size_t{gridDim.x}) v.c[k] = "
            "v.a[k] + v.b[k];",
            "blocks_for(count, 256)",
            "40",
        ),
    ],
    (8, 3): [
        ("allocates_managed", "cudaMallocManaged", "cudaMalloc"),
        ("waits", "CUDA_CHECK(cudaDeviceSynchronize());", ""),
        (
            RIGHT,
            "launch_add_range(v, 0, n, nullptr);",
            "launch_add_range(v, 0, n / 2, 0); launch_add_range(v, n / 2, n - n / 2, 0);",
        ),
    ],
    (8, 4): [
        (
            "within_budget",
            "const size_t piece_n",
            "CUDA_CHECK(cudaMalloc(&workspace, 4 * workspace_n)); const size_t piece_n",
        ),
        ("runs", "turn * 3 * piece_n", "0"),
        (
            "async_copies",
            "const size_t piece_n…cudaStreamDestroy(stream));",
            "add_piece_by_piece(host, n, workspace, workspace_n);",
        ),
        (
            RIGHT,
            "workspace_n / 6",
            "workspace_n / 6 / 256 * 128",
            "cudaStreamCreate(&stream)",
            "cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)",
        ),
    ],
    (8, 5): [
        ("waits", "CUDA_CHECK(cudaDeviceSynchronize());", ""),
        (
            "no_copy",
            "Arrays mapped…nullptr);",
            "float* w; CUDA_CHECK(cudaMalloc(&w, 12 * n)); add_piece_by_piece(host, n, w, 3 "
            "* n); CUDA_CHECK(cudaFree(w));",
        ),
        (RIGHT, "Arrays mapped…nullptr);", "launch_add_range(host, 0, n, nullptr);"),
    ],
    (8, 6): [
        ("runs", "CUDA_CHECK(cudaStreamWaitEvent(uploads, slot.added));", ""),
        ("waits", "CUDA_CHECK(cudaDeviceSynchronize());", ""),
        (RIGHT, "next_piece_n(n - first, slot_n)", "std::min(slot_n / 2, n - first)"),
    ],
}
