// Lab 15: turn each row of scores into probabilities. Every score is needed three times, and the
// aim is to load it only once.
//
//   scripts/lab check 15      checks your tasks
//   scripts/lab run 15        also measures, beside an H100
//   scripts/lab profile 15    shows what each line costs
//
// Every array here is under 2 GiB, so an int can index it. Lab 8 is about larger ones.
#include <cfloat>
#include <cmath>

#include "lab.h"

// Given: both arrays are stored row by row, and start at a multiple of 16 bytes. Both sizes are at
// least 1. The scores are finite, but may be far above or below 0.
struct Softmax {
  const float* in;
  float* out;
  int rows, columns;
};

// Given: no score is less, so a maximum can start here. -INFINITY minus itself would be NaN.
inline constexpr float lowest = -FLT_MAX;

// Task 1: a thread for each row. It finds the row's maximum, adds up expf(score - maximum), and
// then stores each of those terms divided by their sum.
__global__ void softmax_by_thread(Softmax s) {
  // BEGIN TASK 1
  // Your code here.
  // END TASK 1
}

void launch_softmax_by_thread(Softmax s) {
  // BEGIN TASK 1
  TODO();
  // END TASK 1
}

// Given: lab 10's sums, except that every thread gets the result. All 32 lanes must call these.
__device__ float sum_of_warp(float value) {
  for (int bit = 16; bit > 0; bit /= 2) value += __shfl_xor_sync(0xffffffff, value, bit);
  return value;
}

__device__ float max_of_warp(float value) {
  for (int bit = 16; bit > 0; bit /= 2)
    value = fmaxf(value, __shfl_xor_sync(0xffffffff, value, bit));
  return value;
}

// Given: the block is a whole number of warps, and all its threads must call these. Each function
// has one shared array, so two calls of the same function need a barrier between them.
__device__ float sum_of_block(float value) {
  __shared__ float of_warp[32];
  const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  value = sum_of_warp(value);
  if (lane == 0) of_warp[warp] = value;
  __syncthreads();
  return sum_of_warp(lane < blockDim.x / 32 ? of_warp[lane] : 0);
}

__device__ float max_of_block(float value) {
  __shared__ float of_warp[32];
  const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  value = max_of_warp(value);
  if (lane == 0) of_warp[warp] = value;
  __syncthreads();
  return max_of_warp(lane < blockDim.x / 32 ? of_warp[lane] : lowest);
}

// Task 2: a block for each row. Its threads share each of the three passes, side by side, so that
// the loads and stores are coalesced.
__global__ void softmax_by_block(Softmax s) {
  // BEGIN TASK 2
  // Your code here.
  // END TASK 2
}

void launch_softmax_by_block(Softmax s) {
  // BEGIN TASK 2
  TODO();
  // END TASK 2
}

// Task 3: find the maximum and the sum in the same pass, so that each score is loaded only twice,
// however long its row is. When the maximum rises, rescale the sum.
__global__ void softmax_online(Softmax s) {
  // BEGIN TASK 3
  // Your code here.
  // END TASK 3
}

void launch_softmax_online(Softmax s) {
  // BEGIN TASK 3
  TODO();
  // END TASK 3
}

// Task 4 (stretch): keep the row in registers, so that each score of a row of 4096 is loaded only
// once. Shared memory is allowed too. Rows of any length must still be right, within task 3's
// limit. Then make it as fast as you can, for short and long rows too.
// BEGIN TASK 4
void launch_softmax_tuned(Softmax s) { TODO(); }
// END TASK 4
