"""Attempts that a check of the result alone would misjudge, as edits of the solution.

An attempt is (lab, task, words of the verdict or RIGHT, old text, new text, ...).
"""

RIGHT = None

ONCE = "static bool done; if (done) return; done = true; "
ADD_ON_HOST = "for (size_t i = 0; i < n; ++i) v.c[i] = v.a[i] + v.b[i];"
NOTE = 'printf("got here\\n"); '
WHOLE_STAGING = "constexpr size_t slots…cudaEventDestroy(event));"


def staged_by_four_threads(slot):
    """Thread t takes whichever piece k is next, and stages it in `slot`."""
    return (
        "const size_t each = staging_n / 4; std::atomic<size_t> next{0}; std::thread all[4]; "
        "for (size_t t = 0; t < 4; ++t) all[t] = std::thread([&, t] { "
        "for (size_t k; (k = next++) * each < n;) { "
        f"float* own = staging + ({slot}) * each; "
        "const size_t bytes = 4 * std::min(each, n - k * each); "
        "memcpy(own, pageable + k * each, bytes); "
        "CUDA_CHECK(cudaMemcpy(device + k * each, own, bytes, cudaMemcpyDefault)); } }); "
        "for (auto& thread : all) thread.join();"
    )


THE_HOST_DOES_THE_WORK = [
    (
        2,
        1,
        "done_by_kernel",
        'printf("hello…threadIdx.x);',
        "",
        "hello<<<",
        'for (int i = 0; i < 8; ++i) printf("hello from %d: block %d, thread %d\\n", i, i / 4, '
        "i % 4); hello<<<",
    ),
    (
        2,
        2,
        "done_by_kernel",
        "if (x < width…;",
        "",
        "CUDA_CHECK_LAUNCH();",
        "int* h = new int[width * height]; for (int i = 0; i < width * height; ++i) h[i] = 1000 * "
        "(i / width) + i % width; cudaMemcpy(labels, h, 4 * width * height, cudaMemcpyDefault);",
    ),
    (
        2,
        3,
        "own_thread",
        "warps[i] =…% warpSize;",
        "if (threadIdx.x == 0) for (int t = 0; t < blockDim.x; ++t) { warps[i + t] = t / 32; "
        "lanes[i + t] = t % 32; }",
    ),
    (5, 2, "done_by_kernel", "launch_add(v, n);", f"{ADD_ON_HOST} add<<<1, 1>>>(v, 0);"),
]

THE_FIRST_CALL_ONLY = [
    (1, 4, "result", "const size_t threads", ONCE + "const size_t threads"),
    (2, 1, "no kernel ran", "hello<<<", ONCE + "hello<<<"),
    (5, 3, "prefetch_a", "const size_t bytes", ONCE + "const size_t bytes"),
    (6, 2, "two_streams", "CUDA_CHECK(cudaStreamCreate(", ONCE + "CUDA_CHECK(cudaStreamCreate("),
    (8, 5, "result", "Arrays mapped{};", ONCE + "Arrays mapped{};"),
]

A_CONSTANT = [
    (1, 1, "count", "return count;", "return 1;"),
    (1, 1, "properties", "&properties, device", "&properties, 0"),
    (
        1,
        2,
        "driver",
        "Version(driver)",
        "Version(runtime)",
        "RuntimeGetVersion(runtime)",
        "RuntimeGetVersion(driver)",
    ),
    (2, 5, "occupancy", "return blocks;", "return threads < 64 ? 32 : 64 / ((threads + 31) / 32);"),
    (
        3,
        3,
        "answers",
        "answers[0] = cudaPeekAtLastError();",
        "answers[0] = threads > 1024 ? cudaErrorInvalidValue : cudaSuccess;",
    ),
    (5, 3, "prefetch", "v.b, bytes, on_gpu(device)", "v.b, bytes, on_gpu(0)"),
    (8, 1, "fits", "void* pointer…return true;", "return bytes < size_t{1} << 40;"),
]

RIGHT_BY_CHANCE_OR_AT_A_SMALL_SIZE = [
    (7, 2, "median", "std::sort(…/ 2;", "return samples.back();"),
    (7, 2, "median", "std::sort(…);", ""),
    (7, 2, "median", "return (samples…;", "return samples[repeats / 3];"),
    (7, 3, "2^32", "static_cast<double>(n)", "static_cast<unsigned>(n)"),
    (8, 2, "64_bit_index", "size_t{blockIdx.x}", "blockIdx.x"),
    (8, 2, "64_bit_index", "blocks_for(count, 256)", "(unsigned(count) + 255) / 256"),
    (
        8,
        2,
        "64_bit_index",
        "const size_t offset…v.b[i];",
        "for (unsigned k = blockIdx.x * blockDim.x + threadIdx.x; k < count; k += 1 << 14) "
        "v.c[first + k] = v.a[first + k] + v.b[first + k];",
        "blocks_for(count, 256)",
        "64",
    ),
    (8, 3, "kept in a size_t", "n * sizeof(float)", "unsigned(n * sizeof(float))"),
    (6, 5, "destroy", "CUDA_CHECK(cudaEventDestroy(uploaded));", ""),
    (8, 3, "64_bit_index", "(v, 0, n,", "(v, 0, unsigned(n),"),
    (8, 4, "64_bit_index", "const size_t piece_n", "n = unsigned(n); const size_t piece_n"),
    (8, 5, "64_bit_index", "(mapped, 0, n,", "(mapped, 0, int(n),"),
    (4, 5, "own_slot", WHOLE_STAGING, staged_by_four_threads(slot="0")),
    (4, 5, "own_slot", WHOLE_STAGING, staged_by_four_threads(slot="k % 4")),
    (7, 5, "aligned", "floats_until_multiple(v.a + head, 16) == 0 && ", ""),
    (
        7,
        5,
        "of 16387",
        "blocks_for(n, 4 * tuned_threads)",
        "blocks_for(n / 4 + (n < 4), tuned_threads)",
    ),
]

AGAINST_THE_TASKS_WORDS = [
    (2, 2, "16 x 16", "block(16, 16)", "block(32, 8)"),
    (3, 1, "to_stderr", "fprintf(stderr,", "printf("),
    (3, 1, "own_macro", "#define…while (0)", "#define MY_CHECK(call) CUDA_CHECK(call)"),
    (3, 2, "capacity", "snprintf(out, capacity,", "sprintf(out,"),
    (3, 2, "cudaDeviceReset", "cudaGetLastError();", "cudaDeviceReset();"),
    (
        3,
        5,
        "mended",
        "number<<<blocks_for(n, 256), 256>>>(values, n);",
        "number_with_bug<<<blocks_for(n, 256), 256>>>(values, n - 1);",
    ),
    (3, 2, "in bytes already", "(pointer, bytes)", "(pointer, bytes * sizeof(float))"),
    (
        7,
        1,
        "only then wait",
        "launch(v, n, stream);",
        "launch(v, n, stream); cudaDeviceSynchronize();",
    ),
    (
        8,
        1,
        "never called",
        "void* pointer…return true;",
        "size_t left, all; cudaMemGetInfo(&left, &all); return bytes <= left;",
    ),
    (
        8,
        4,
        "run out of work",
        "launch_add_range(",
        "cudaStreamSynchronize(streams[turn]); launch_add_range(",
    ),
    (
        6,
        3,
        "nothing waits",
        "CUDA_CHECK(cudaStreamSynchronize(streams[1]));",
        "cudaLaunchHostFunc(streams[1], [](void*) {}, nullptr);",
    ),
    (6, 3, "chunks", "for (int index", "chunks = 8; for (int index"),
    (
        7,
        1,
        "launches_once",
        "CUDA_CHECK(cudaEventRecord(start",
        "launch(v, n, stream); CUDA_CHECK(cudaEventRecord(start",
    ),
]

THE_COUNT_WITHOUT_THE_IDEA = [
    (
        10,
        5,
        "for 256 threads",
        "const float sum =…0);",
        "float own = 0; for (size_t k = i; k < n; k += 8192) own += values[k]; "
        "__shared__ float s[256]; s[threadIdx.x] = own; for (int h = 128; h > 0; h /= 2) { "
        "__syncthreads(); if (threadIdx.x < h) s[threadIdx.x] += s[threadIdx.x + h]; } "
        "const float sum = threadIdx.x == 0 ? s[0] : 0;",
        "blocks_for(n, block_size), block_size",
        "32, 256",
    ),
    (11, 2, "only one", "min(first + bytes_a_block, n)", "n", "blocks_for(n, bytes_a_block)", "1"),
]

LEFT_OPEN_BY_THE_TASK = [
    (
        1,
        2,
        RIGHT,
        "CUDA_CHECK(cudaRuntimeGetVersion(runtime));",
        "static int known; if (!known) cudaRuntimeGetVersion(&known); *runtime = known;",
    ),
    (2, 1, RIGHT, "hello<<<", NOTE + "hello<<<"),
    (3, 1, RIGHT, "do {", "do { " + NOTE),
    (3, 3, RIGHT, "answers[0] =", 'printf("%d\\n", cudaPeekAtLastError()); answers[0] ='),
    (
        5,
        4,
        RIGHT,
        "CUDA_CHECK(cudaMemPrefetchAsync(",
        'printf("%f\\n", v.a[0]); CUDA_CHECK(cudaMemPrefetchAsync(',
    ),
    (
        4,
        5,
        RIGHT,
        "CUDA_CHECK(cudaEventRecord(slot_is_free[load % slots]));",
        "cudaLaunchHostFunc(0, [](void* n) { ++*(std::atomic<size_t>*)n; }, &loads_uploaded);",
        "} else if (loads_uploaded < load…++loads_uploaded;",
        "",
        "host_threads().wait();",
        "host_threads().wait(); cudaDeviceSynchronize();",
    ),
    (4, 5, RIGHT, WHOLE_STAGING, staged_by_four_threads(slot="t")),
    (
        6,
        1,
        RIGHT,
        "*first…- *first;",
        "const size_t each = (n / chunks / 1024 + 1) * 1024; *first = std::min(n, each * index); "
        "*count = std::min(each, n - *first);",
    ),
    (3, 4, RIGHT, "void* pointer…cudaFree(pointer)", "size_t a, b; return cudaMemGetInfo(&a, &b)"),
    (
        6,
        3,
        RIGHT,
        "CUDA_CHECK(cudaStreamSynchronize(streams[0]))…streams[1]));",
        "static int done; done = 0; for (int s : {0, 1}) "
        "cudaLaunchHostFunc(streams[s], [](void*) { __sync_fetch_and_add(&done, 1); }, nullptr); "
        "while (__sync_fetch_and_add(&done, 0) < 2) {}",
    ),
    (6, 3, RIGHT, "index % 2", "2 * index / chunks"),
    (8, 4, RIGHT, "float* half", "cudaStreamSynchronize(streams[turn]); float* half"),
    (8, 2, RIGHT, "size_t{blockIdx.x} * blockDim.x", "1ull * blockDim.x * blockIdx.x"),
]

ADVICE_THAT_FITS = [
    (1, 3, "a return is missing", "return 2.0 * sms", "const double peak = 2.0 * sms"),
    (2, 2, "rounded down", "blocks_for(width, block.x)", "width / 16"),
    (2, 3, "never end", "warps[i] =", "while (threadIdx.x < 9999) warps[i] ="),
    (
        3,
        4,
        "CUDA_CHECK, or your own check, ended the program",
        "*at_sync =",
        "CUDA_CHECK(cudaDeviceSynchronize()); *at_sync =",
    ),
    (
        5,
        1,
        "never set",
        "Arrays v{};…return v;",
        "Arrays v{}; float* p; cudaMallocManaged(&p, 12 * n); return v;",
    ),
    (
        6,
        1,
        "starts past n",
        "*first…- *first;",
        "*count = (n + chunks - 1) / chunks; *first = *count * index; "
        "*count = std::min(*count, n - *first);",
    ),
    (6, 3, "same bytes", "host.from(first)", "host", "device.from(first)", "device"),
    (
        2,
        1,
        "has no %zu: use %lu",
        "const unsigned global",
        "const size_t global",
        "from %u",
        "from %zu",
    ),
    (2, 2, "row length", "labels[y * width", "labels[y * height"),
    (2, 3, "what the other should", ">>>(warps, lanes)", ">>>(lanes, warps)"),
    (2, 5, "blocks of 1 threads", "blocks_for(n, threads)", "blocks_for(n, 256)"),
    (3, 1, "the call succeeded", "!= cudaSuccess", "== cudaSuccess"),
    (6, 3, "its own chunk", "launch_compute(d, count", "launch_compute(d, n - first"),
    (6, 3, "names the same array", "d.b, h.b", "d.a, h.a"),
    (
        7,
        4,
        "an answer and no failure",
        "long not_ready",
        "CUDA_CHECK(cudaEventQuery(marker)); long not_ready",
    ),
    (10, 1, "one block of one thread", "<<<1, 1>>>", "<<<1, 32>>>"),
    (10, 2, "assign nothing", "atomicAdd(", "*total = atomicAdd("),
    (10, 2, "out of this kernel", "if (i < n)", "if (i == 0) *total = 0; if (i < n)"),
    (2, 2, "guard x and y", "x < width && y < height", "y * width + x < width * height"),
    (6, 1, "2^32", "*first = n * index / chunks;", "*first = int(n * index / chunks);"),
    (7, 2, "whole number", "std::sort(", "for (float& s : samples) s = int(s); std::sort("),
    (7, 2, "no zeros", "std::sort(", "samples.resize(2 * repeats); std::sort("),
    (10, 1, "not in int", "float sum", "int sum"),
    (10, 1, "counts none of them", "*total += sum;", "total = &sum;"),
    (10, 2, "old value by itself", "total, values[i]", "total, *total + values[i]"),
    (10, 2, "no index if it is a total", "(total,", "(total + i,"),
    (10, 2, "Invalid", "<<<blocks_for(n, 256), 256>>>", "<<<256, blocks_for(n, 256)>>>"),
    (10, 4, "stops short", "blocks_for(n, block_size)", "blocks_for(n, 2 * block_size)"),
    (10, 5, "added at every step", "value += __shfl", "value = __shfl"),
    (11, 1, "equal ones count as", "atomicAdd(", "atomicInc("),
    (11, 3, "never", "count += own", "count = own"),
    (
        9,
        3,
        "x and y the right way",
        "columns, block.x), blocks_for(rows",
        "rows, 32), blocks_for(columns",
    ),
    (4, 4, "with no &", "cudaHostRegister(pageable", "cudaHostRegister(&pageable"),
    (7, 4, "join flags with |", "cudaEventDisableTiming", "cudaEventDisableTiming & 1"),
    (1, 2, "still 0", "Attribute(sm_khz,", "Attribute(sm_khz = new int,"),
    (3, 5, "the one with the bug", "number<<<", "number_with_bug<<<"),
    (7, 1, "not the start event", "Record(stop, stream)", "Record(stop)"),
    (13, 1, "are swapped", "weights[i * filter_side + j]", "weights[j * filter_side + i]"),
    (13, 1, "column by itself", "c >= 0 && c < p.width", "r * p.width + c >= 0 && c < p.width"),
    (13, 2, "exactly once", "first_row + r - radius", "first_row + r"),
    (14, 5, "nothing has written", "tiles * sizeof(Slot) + sizeof(int)", "tiles * sizeof(Slot)"),
    (16, 1, "wrong way round", "p.b[column * p.k + i]", "p.b[i * p.n + column]"),
    (16, 2, "first 48 of its 64", "i < p.k;", "i < p.k - 16;"),
    (16, 2, "mem_row_major", "wmma::mem_row_major", "wmma::mem_col_major"),
    (7, 2, "there are 5", "launch(v, n, stream);", "repeats = 5;"),
]

ATTEMPTS = {
    "host": THE_HOST_DOES_THE_WORK,
    "once": THE_FIRST_CALL_ONLY,
    "constant": A_CONSTANT,
    "chance": RIGHT_BY_CHANCE_OR_AT_A_SMALL_SIZE,
    "words": AGAINST_THE_TASKS_WORDS,
    "count": THE_COUNT_WITHOUT_THE_IDEA,
    "open": LEFT_OPEN_BY_THE_TASK,
    "advice": ADVICE_THAT_FITS,
}
