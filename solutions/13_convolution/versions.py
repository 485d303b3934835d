"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        (
            "result",
            "r >= 0 && … c < p.width;",
            "r * p.width + c >= 0 && r * p.width + c < p.height * p.width;",
        ),
        ("coalesced", "block(32, 8)", "block(1, 64)"),
        (RIGHT, "block(32, 8)", "block(16, 16)", "float sum", "double sum"),
    ],
    2: [
        ("runs", "__syncthreads();", ""),
        (
            "tile",
            "* tile[y + i][x + j]",
            "* pixel_or_zero(p, first_row + y + i - radius, first_column + x + j - radius)",
        ),
        (
            RIGHT,
            "for (int k … k % tile_width;",
            "for (int r = y; r < tile_height; r += 8) for (int c = x; c < tile_width; c += 32) {",
        ),
    ],
    3: [
        ("reuse", "const dim3 grid…CUDA_CHECK_LAUNCH();", "launch_convolve_tiled(p);"),
        ("result", "constant_weights[r - k][j]", "constant_weights[j][r - k]"),
        (
            RIGHT,
            "threads_across = …;",
            "threads_across = 16, threads_down = 4, results_a_thread = 4;",
        ),
    ],
    4: [
        ("wide_loads", "const dim3 block…CUDA_CHECK_LAUNCH();", "launch_convolve_coarsened(p);"),
        ("runs", "p.width % 4 == 0", "p.width % 2 == 0"),
        (
            RIGHT,
            "convolve_tuned<false><<<…;",
            "launch_convolve_coarsened(p);",
            "patch_height = 4",
            "patch_height = 2",
        ),
    ],
}

HARMLESS = {
    "the guard sends the extra threads home, or keeps them from storing": [
        "1: const dim3 grid(blocks_for(p.width, block.y), blocks_for(p.height, block.y));",
        "4: if (top > p.height || column >= p.width) return;",
    ],
    "no sum takes the extra row": ["4: for (int r = 0; r <= patch_height + 2 * radius; ++r) {"],
    "with a radius of 2, the sum equals the product": [
        "2: constexpr int tile_height = 8 + 2 + radius, tile_width = 32 + 2 * radius;",
        "2: constexpr int tile_height = 8 + 2 * radius, tile_width = 32 + 2 + radius;",
        "3: for (int r = 0; r < results_a_thread + 2 + radius; ++r) {",
        "4: float pixels[patch_width + 2 + radius];",
        "4: for (int r = 0; r < patch_height + 2 + radius; ++r) {",
        "4: for (int c = 0; c < patch_width + 2 + radius; ++c)",
    ],
}
