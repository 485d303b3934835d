// Lab 13: filter an image. Neighbouring results need nearly the same pixels, so share them.
//
//   scripts/lab check 13      checks your tasks
//   scripts/lab run 13        also measures, beside an H100
//   scripts/lab profile 13    shows what each line costs
//
// In every task, out[row][column] is the sum, over i and j from 0 to 4, of
//
//   weights[i][j] * in[row + i - 2][column + j - 2]
//
// and a pixel outside the image counts as 0.
#include "lab.h"

// Given: the filter reaches `radius` pixels in each direction.
inline constexpr int radius = 2;
inline constexpr int filter_side = 2 * radius + 1;

// Given: each image is stored row by row, and starts at a multiple of 16 bytes. The height and the
// width are anything from 1 to 32768.
struct Images {
  const float* in;
  float* out;
  int height, width;
};

// Task 1: a thread for each result, with coalesced loads. `weights` points to global memory, where
// the 25 weights lie row by row.
__global__ void convolve_plain(Images p, const float* weights) {
  // BEGIN TASK 1
  // Your code here.
  // END TASK 1
}

void launch_convolve_plain(Images p, const float* weights) {
  // BEGIN TASK 1
  TODO();
  // END TASK 1
}

// Given: from here on the weights are in constant memory, and a kernel reads them by this name.
__constant__ float constant_weights[filter_side][filter_side];

// Given: the driver calls this before it launches your kernels.
void set_constant_weights(const float* on_host) {
  CUDA_CHECK(cudaMemcpyToSymbol(constant_weights, on_host, sizeof(constant_weights)));
}

// Given: task 1's test for the edges, so that you need not write it again.
__device__ float pixel_or_zero(const Images& p, int row, int column) {
  const bool is_inside = row >= 0 && row < p.height && column >= 0 && column < p.width;
  return is_inside ? p.in[row * p.width + column] : 0;
}

// Task 2: let a block load its tile of the image, with the halo around it, into shared memory, and
// compute its results from there. Load at most 20 sectors for 32 results.
__global__ void convolve_tiled(Images p) {
  // BEGIN TASK 2
  // Your code here.
  // END TASK 2
}

void launch_convolve_tiled(Images p) {
  // BEGIN TASK 2
  TODO();
  // END TASK 2
}

// Task 3: task 2 still reads shared memory 25 times for a result. Give a thread several results,
// one below the other, and let each pixel that it reads serve all of them that need it. Keep task
// 2's limit, and make at most 18 memory requests for 32 results.
// BEGIN TASK 3
void launch_convolve_coarsened(Images p) { TODO(); }
// END TASK 3

// Task 4 (stretch): give a thread a patch of results that is 4 wide, and move its pixels with wide
// loads. Where the width is a multiple of 4, make at most 3.5 memory requests and load at most 40
// sectors for 32 results. Other widths need only be right. Then make it as fast as a copy.
// BEGIN TASK 4
void launch_convolve_tuned(Images p) { TODO(); }
// END TASK 4
