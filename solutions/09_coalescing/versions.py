"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
        ("result", "offset + i * stride", "(offset + i) * stride"),
        ("runs", "if (i < n)", ""),
        ("sectors", "last_sector - first_sector + 1", "4 * stride"),
        (
            "coalesced",
            "blockIdx.x} * blockDim.x + threadIdx.x",
            "threadIdx.x} * gridDim.x + blockIdx.x",
        ),
        (
            RIGHT,
            "if (stride >= 8)…+ 1;",
            "int k = 1; for (int t = 1; t < 32; ++t) k += (offset + t * stride) / 8 > (offset + t"
            " * stride - stride) / 8; return k;",
        ),
    ],
    2: [
        ("result", "particles[i].vx", "particles[i].x"),
        ("result", "arrays.mass[i] * arrays.vx[i]", "arrays.vx[i] * arrays.vx[i]"),
        (
            RIGHT,
            "momentum_of_arrays<<<blocks_for(n, 256), 256>>>",
            "momentum_of_arrays<<<n / 96 + 1, 96>>>",
        ),
    ],
    3: [
        ("result", "out[column * rows + row]", "out[row * columns + column]"),
        ("runs", "row < rows && column < columns", "row < rows"),
        (RIGHT, "block(32, 8)", "block(8, 8)"),
    ],
    4: [
        ("runs", "__syncthreads();", ""),
        (
            "coalesced",
            "first_row + x, column = first_column + y",
            "first_row + y, column = first_column + x",
            "= tile[x][y]",
            "= tile[y][x]",
        ),
        (RIGHT, "tile[32][32]", "tile[32][33]"),
    ],
    5: [
        ("banks", "side + 1", "side"),
        ("banks", "side + 1", "side + 2"),
        ("result", "blocks_for(rows, side)", "rows / side + (rows < side)"),
        (
            RIGHT,
            "side + 1",
            "side",
            "tile[y][x] =",
            "tile[y][x ^ y] =",
            "= tile[x][y]",
            "= tile[x][x ^ y]",
        ),
    ],
}
