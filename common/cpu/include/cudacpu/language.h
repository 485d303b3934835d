// CUDA's keywords and built-in variables. __shared__ is left for the rewriter.
#pragma once

#include "vector_types.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

// Constant as far as one GPU thread can tell, so the compiler adds no check when they are read.
// The runtime sets them under the names in quotes.
extern const uint3 threadIdx __asm__("cudacpu_thread_index");
extern const uint3 blockIdx __asm__("cudacpu_block_index");
extern const dim3 blockDim __asm__("cudacpu_block_size");
extern const dim3 gridDim __asm__("cudacpu_grid_size");
constexpr int warpSize = 32;

void __syncthreads();
long long clock64();
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}
inline void __nanosleep(unsigned) {}

#define CUDACPU_LOAD(name)   \
  template <class T>         \
  T name(const T* address) { \
    return *address;         \
  }
#define CUDACPU_STORE(name)        \
  template <class T>               \
  void name(T* address, T value) { \
    *address = value;              \
  }
CUDACPU_LOAD(__ldg)
CUDACPU_LOAD(__ldca)
CUDACPU_LOAD(__ldcg)
CUDACPU_LOAD(__ldcs)
CUDACPU_STORE(__stcg)
CUDACPU_STORE(__stcs)
CUDACPU_STORE(__stwt)
#undef CUDACPU_LOAD
#undef CUDACPU_STORE

namespace cudacpu {
unsigned current_sm();
void* dynamic_shared_memory();

// What the rewriter turns `extern __shared__ T name[];` into: `T* name = DynamicShared{};`.
struct DynamicShared {
  template <class T>
  operator T*() const {
    return static_cast<T*>(dynamic_shared_memory());
  }
};
}  // namespace cudacpu
