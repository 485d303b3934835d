"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        ("result", "p.b[i * p.n + column]", "p.b[column * p.k + i]"),
        ("runs", "row >= p.m || column >= p.n", "row >= p.m"),
        (RIGHT, "float sum", "double sum"),
    ],
    2: [
        ("intensity", "block(32, 8)", "block(1, 64)"),
        ("result", "float sum = 0", "float sum = p.c[row * p.n + column]"),
        (RIGHT, "block(32, 8)", "block(16, 16)"),
    ],
    3: [
        ("runs", "b_tile[i][x]; __syncthreads();", "b_tile[i][x];"),
        ("runs", "float sum = 0;", "if (row >= p.m || column >= p.n) return; float sum = 0;"),
        ("result", "first < p.k", "first + 32 <= p.k"),
        (
            "intensity",
            "a_tile[y][i] *",
            "(row < p.m && first + i < p.k ? p.a[row * p.k + first + i] : 0) *",
        ),
        (RIGHT, "b_tile[32][32]", "b_tile[32][33]"),
    ],
    4: [
        ("threads", "const dim3 grid…CUDA_CHECK_LAUNCH();", "launch_multiply_tiled(p);"),
        ("runs", "__pipeline_wait_prior(0);", ""),
        ("runs", "wait_until_filled(); // also", "__pipeline_wait_prior(0); //"),
        ("runs", " && p.k % depth == 0", ""),
        (
            RIGHT,
            "tile_rows = 128, tile_columns = 256",
            "tile_rows = 64, tile_columns = 128",
            "rows_a_thread = 8, columns_a_thread = 16",
            "rows_a_thread = 4, columns_a_thread = 8",
        ),
    ],
}

HARMLESS = {
    "the guard sends the extra blocks home": [
        "1: const dim3 grid(blocks_for(p.m, block.y), blocks_for(p.n, block.y));"
    ]
}
