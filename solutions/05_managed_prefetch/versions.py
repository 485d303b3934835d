"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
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
    2: [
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
    3: [
        (
            "prefetch_a",
            "CUDA_CHECK(cudaMemPrefetchAsync(v.a",
            "launch_add(v, n); CUDA_CHECK(cudaMemPrefetchAsync(v.a",
        ),
        ("prefetch_b", "v.b, bytes", "v.b, n"),
        ("prefetch_c_back", "on_cpu()", "on_gpu(device)"),
        (RIGHT, "on_gpu(device), 0", "device", "on_cpu(), 0", "cudaCpuDeviceId"),
    ],
    4: [
        ("prefetch_c", "CUDA_CHECK(cudaMemPrefetchAsync(…;", ""),
        ("prefetch_c", "on_gpu(device)", "on_cpu()"),
        (
            RIGHT,
            "CUDA_CHECK(cudaMemPrefetchAsync(…;",
            "for (size_t i = 0; i < n; i += 65536) CUDA_CHECK(cudaMemPrefetchAsync(v.c + i, "
            "4 * (n - i < 65536 ? n - i : 65536), on_gpu(device), 0));",
        ),
    ],
}
