// Programs that time themselves by events, the same way on a GPU and under the model.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lab.h"

constexpr int mega = 1 << 20;
constexpr int pool_floats = 32 * mega;

// Memory for every case. `a` and `b` hold floats in [0, 1), and `keys` random positive ints.
struct Pool {
  float *a, *b, *c;
  int* keys;
  float *pinned_a, *pinned_b, *pinned_c;
  float* pageable;
  cudaStream_t streams[4];
};

struct Case {
  std::string name;  // versions of one job share what stands before the first dot
  std::function<void(const Pool&)> run;
};

// Each file of cases defines this.
std::vector<Case> all_cases();

inline __device__ int global_thread() {
  return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}
inline __device__ int all_threads() { return static_cast<int>(gridDim.x * blockDim.x); }

template <class T>
T* as(void* memory) {
  return static_cast<T*>(memory);
}

inline void copy_floats(float* to, const float* from, size_t n, cudaStream_t stream = nullptr) {
  CUDA_CHECK(cudaMemcpyAsync(to, from, n * sizeof(float), cudaMemcpyDefault, stream));
}
