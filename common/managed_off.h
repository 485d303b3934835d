// For machines that forbid managed memory. With LABS_MANAGED_MEMORY=OFF the build includes this
// at the top of every CUDA file, so no object file refers to a managed allocator.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdio>

template <class Pointer>
cudaError_t refuse_managed_memory(Pointer /*pointer*/, std::size_t /*bytes*/,
                                  unsigned /*flags*/ = 0) {
  std::fputs("cudaMallocManaged is refused: this build has LABS_MANAGED_MEMORY=OFF\n", stderr);
  return cudaErrorNotSupported;
}

#define cudaMallocManaged refuse_managed_memory
#define cuMemAllocManaged managed_memory_is_off_in_this_build
#undef __managed__
#define __managed__ _Pragma("GCC error \"__managed__ is refused: LABS_MANAGED_MEMORY is OFF\"")
