"""Wrong versions of each task, and a right one. docs/adding-a-lab.md gives the form."""

RIGHT = None

VERSIONS = {
    1: [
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
    2: [
        ("clears_error", "cudaGetLastError()", "cudaPeekAtLastError()"),
        ("describes", "cudaGetErrorName", "cudaGetErrorString"),
        (
            RIGHT,
            "const cudaError_t status…return status;",
            "cudaMalloc(pointer, bytes); return cudaGetLastError();",
        ),
    ],
    3: [
        ("answers", "cudaPeekAtLastError", "cudaGetLastError"),
        ("answers", "cudaPeekAtLastError", "cudaDeviceSynchronize"),
        (
            RIGHT,
            "answers[1]…answers[2] = cudaGetLastError();",
            "for (int i : {1, 2}) answers[i] = cudaGetLastError();",
        ),
    ],
    4: [
        ("at_sync", "*at_sync = cudaDeviceSynchronize();", "*at_sync = cudaGetLastError();"),
        ("sticky", "void* pointer…;…;", "return cudaGetLastError() == cudaSuccess;"),
        (RIGHT, "cudaDeviceSynchronize()", "cudaStreamSynchronize(nullptr)"),
    ],
    5: [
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
}
