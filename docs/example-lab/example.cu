// Lab 99: scale one array and add it to another, in place.
//
//   scripts/lab check 99    checks your tasks
//   scripts/lab run 99      also measures
#include "lab.h"

// Task 1: with a thread for each i below n, add factor * x[i] to y[i].
__global__ void scale_and_add(float factor, const float* x, float* y, size_t n) {
  // BEGIN TASK 1
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) y[i] += factor * x[i];
  // END TASK 1
}

void launch_scale_and_add(float factor, const float* x, float* y, size_t n) {
  // BEGIN TASK 1
  scale_and_add<<<blocks_for(n, 256), 256>>>(factor, x, y, n);
  CUDA_CHECK_LAUNCH();
  // END TASK 1
}
