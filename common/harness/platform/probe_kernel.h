// Launched before anything else, to learn whether this executable holds code for the card.
#pragma once

#include <cuda_runtime.h>

namespace course {

static __global__ void probe_kernel() {}

static cudaError_t launch_probe_kernel() {
  probe_kernel<<<1, 1>>>();
  const cudaError_t at_launch = cudaGetLastError();
  return at_launch != cudaSuccess ? at_launch : cudaDeviceSynchronize();
}

}  // namespace course
