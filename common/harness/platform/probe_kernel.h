// Launched before anything else, to learn whether this executable holds code for the card.
#pragma once

#include <cuda_runtime.h>

namespace course {

// A driver that is built without nvcc can hold no kernel, and borrows the one in probe_kernel.cu.
const void* linked_probe_kernel();

#ifdef __CUDACC__
static __global__ void probe_kernel() {}
#else
static const void* const probe_kernel = linked_probe_kernel();
#endif

[[maybe_unused]] static cudaError_t launch_probe_kernel() {
  (void)cudaLaunchKernel(reinterpret_cast<const void*>(probe_kernel), 1, 1, nullptr, 0, nullptr);
  const cudaError_t at_launch = cudaGetLastError();
  return at_launch != cudaSuccess ? at_launch : cudaDeviceSynchronize();
}

}  // namespace course
