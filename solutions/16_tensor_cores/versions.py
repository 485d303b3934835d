"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        (
            "result",
            "__half2float(p.a[row * p.k + i]) * __half2float(p.b[column * p.k + i])",
            "__half2float(p.a[row * p.k + i] * p.b[column * p.k + i])",
        ),
        ("result", "p.b[column * p.k + i]", "p.b[i * p.n + column]"),
        (RIGHT, "block(8, 32)", "block(32, 8)"),
    ],
    2: [
        ("runs", "wmma::fill_fragment(sums, 0.0f);", ""),
        ("tensor", "const dim3 block(32, 4);…CUDA_CHECK_LAUNCH();", "launch_multiply_halves(p);"),
        (RIGHT, "block(32, 4)", "block(32, 1)"),
    ],
    3: [
        ("banks", "width = depth + 8", "width = depth"),
        ("intensity", "multiply_tiles<<<…CUDA_CHECK_LAUNCH();", "launch_multiply_fragments(p);"),
        (RIGHT, "width = depth + 8", "width = depth + 24"),
    ],
    4: [
        ("runs", "__pipeline_wait_prior(stage_count - 2);", ""),
        ("overlap", "int device = 0…// 60 KiB, which a T4 has }", "launch_multiply_tiles(p);"),
        (RIGHT, "3 * sizeof(Stage<64>)", "30 * sizeof(Stage<64>)"),
    ],
    5: [
        (
            "runs",
            "finish_products(sums); if (threadIdx.x % 128 == 0) empty[s].arrive();",
            "if (threadIdx.x % 128 == 0) empty[s].arrive(); finish_products(sums);",
        ),
        ("runs", "float sums[128] = {};", "float sums[128] = {}; round = 0;"),
        ("overlap", "ring = 4", "ring = 1"),
        (RIGHT, "ring = 4", "ring = 2"),
        ("wgmma", "int device = 0, sms…CUDA_CHECK_LAUNCH();", "launch_multiply_in_stages(p);"),
        (
            RIGHT,
            "send_sums(sums, outboxes[warp], c, corner.y + 16 * warp, corner.x);",
            "store_sums(sums, &p.c[(corner.y + 64 * group) * p.n + corner.x], p.n);",
        ),
    ],
}

HARMLESS = {
    "the guard sends the extra blocks home": [
        "1: const dim3 grid(blocks_for(p.n, block.x), blocks_for(p.m, block.x));"
    ],
    "the smaller stages are right on any card": [
        "4: ; /* CUDA_CHECK(cudaDeviceGetAttribute("
        "&most_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device)); */"
    ],
}
