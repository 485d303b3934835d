// Stop at the first CUDA error, and say where it happened. Unlike assert, this stays in release
// builds.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

// Wrap every runtime call: CUDA_CHECK(cudaMalloc(&pointer, bytes));
#define CUDA_CHECK(...) ::course::check_cuda((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)

// A launch returns nothing, so put this on the line after it.
#define CUDA_CHECK_LAUNCH() \
  ::course::check_cuda(cudaGetLastError(), "kernel launch", __FILE__, __LINE__)

namespace course {

inline void check_cuda(cudaError_t status, const char* call, const char* file, int line) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s:%d: %s failed: %s (%s)\n", file, line, call, cudaGetErrorName(status),
               cudaGetErrorString(status));
  std::exit(1);
}

}  // namespace course
