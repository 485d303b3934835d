"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        ("runs", "atomicAdd(&bins[bytes[i]], 1)", "++bins[bytes[i]]"),
        ("result", "bytes[i]", "bytes[i] % 128"),
        (RIGHT, "atomicAdd(&bins[bytes[i]], 1)", "atomicInc(bins + bytes[i], ~0U)"),
    ],
    2: [
        ("runs", "own_bins[bin] = 0;", ""),
        ("runs", "1); __syncthreads();", "1);"),
        ("few_atomics", "&own_bins[bytes[i]]", "&bins[bytes[i]]"),
        (
            "coalesced",
            "size_t i = first + threadIdx.x; i < end; i += blockDim.x",
            "size_t i = first + 256 * bin; i < min(end, first + 256 * bin + 256); ++i",
        ),
        (
            RIGHT,
            "size_t i = first + threadIdx.x; i < end; i += blockDim.x",
            "size_t i = 256 * blockIdx.x + bin; i < n; i += 256 * gridDim.x",
            "blocks_for(n, bytes_a_block)",
            "528",
        ),
    ],
    3: [
        ("contention", "own_bins[bytes[i]][lane]", "own_bins[bytes[i]][warp]"),
        ("result", "k < 32", "k < 31"),
        (RIGHT, "own_bins[bytes[i]][lane]", "own_bins[bytes[i]][lane % 8]"),
    ],
    4: [
        ("wide_loads", "count_tuned<<<…>>>", "count_spread<<<blocks_for(n, bytes_a_block), 256>>>"),
        ("result", "blockIdx.x == 0 && ", ""),
        (RIGHT, "8 * size_t{tuned_threads}", "3000"),
    ],
}

HARMLESS = {
    "the first block then counts everything, which is slow but right": [
        "2: const size_t end = min(first - bytes_a_block, n);"
    ]
}
