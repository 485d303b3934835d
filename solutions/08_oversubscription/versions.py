"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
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
    2: [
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
    3: [
        ("allocates_managed", "cudaMallocManaged", "cudaMalloc"),
        ("waits", "CUDA_CHECK(cudaDeviceSynchronize());", ""),
        (
            RIGHT,
            "launch_add_range(v, 0, n, nullptr);",
            "launch_add_range(v, 0, n / 2, 0); launch_add_range(v, n / 2, n - n / 2, 0);",
        ),
    ],
    4: [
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
    5: [
        ("waits", "CUDA_CHECK(cudaDeviceSynchronize());", ""),
        (
            "no_copy",
            "Arrays mapped…nullptr);",
            "float* w; CUDA_CHECK(cudaMalloc(&w, 12 * n)); add_piece_by_piece(host, n, w, 3 "
            "* n); CUDA_CHECK(cudaFree(w));",
        ),
        (RIGHT, "Arrays mapped…nullptr);", "launch_add_range(host, 0, n, nullptr);"),
    ],
    6: [
        ("runs", "CUDA_CHECK(cudaStreamWaitEvent(uploads, slot.downloaded));", ""),
        ("waits", "CUDA_CHECK(cudaDeviceSynchronize());", ""),
        (RIGHT, "next_piece_n(n - first, slot_n)", "std::min(slot_n / 2, n - first)"),
    ],
}

HARMLESS = {"a right program has no other error to find": ["1: ; /* CUDA_CHECK(status); */"]}
