"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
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
    2: [
        ("runs", "if (x < width && y < height)", ""),
        ("result", "blocks_for(height, block.y)", "height / 16"),
        (RIGHT, "const dim3 grid(…);", "const dim3 grid(width / 16 + 2, height / 16 + 1);"),
    ],
    3: [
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
    4: [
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
    5: [
        ("result", "blocks_for(n, threads)", "n / threads"),
        ("launch_shape", "blocks_for(n, threads), threads", "blocks_for(n, 256), 256"),
        ("occupancy", "add, threads, 0", "add, 256, 0"),
        (RIGHT, "blocks_for(n, threads)", "n / threads + 1"),
    ],
}

HARMLESS = {"the call overwrites the first value": ["5: int blocks = 1;"]}
