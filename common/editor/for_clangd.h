// Only editors read this, through compile_flags.txt. clang's own CUDA headers work only with the
// toolkits that it knows, so NVIDIA's declarations take their place.
#pragma once

#define __CUDACC__
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#define __NV_NO_HOST_COMPILER_CHECK 1
#include <crt/host_defines.h>
#undef __noinline__

#include <new>

// They would clash with the C library's in clang. So from here on every function counts as both
// host and device code, and a call from the wrong side is left for nvcc to find.
#pragma clang force_cuda_host_device begin
#undef __host__
#undef __device__
#undef __shared__
#undef __constant__
#undef __managed__
#define __host__
#define __device__
#define __shared__
#define __constant__
#define __managed__

// clang has these built in, for one side only.
#define __syncthreads __syncthreads_
#undef __SSE2__

#include <cuda_runtime.h>

// clang turns <<<...>>> into this call when it knows of no toolkit.
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
