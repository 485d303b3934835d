// Lab 8: the data is larger than the GPU. Three ways to add it up anyway.
//
//   scripts/lab check 8    checks your tasks
//   scripts/lab run 8      also measures, beside an H100
#include <algorithm>

#include "lab.h"

// Given: c = a + b for arrays that fit. Its int index ends at 2^31 - 1, which is 8 GiB of floats.
__global__ void add_small(Arrays v, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) v.c[i] = v.a[i] + v.b[i];
}

// Given: the job through a small device `workspace`, one piece at a time and with no overlap.
void add_piece_by_piece(Arrays host, size_t n, float* workspace, size_t workspace_n) {
  const size_t piece_n = std::min(workspace_n / 3, size_t{1} << 30);
  const Arrays device{workspace, workspace + piece_n, workspace + 2 * piece_n};
  for (size_t first = 0; first < n; first += piece_n) {
    const size_t count = std::min(piece_n, n - first);
    const size_t bytes = count * sizeof(float);
    CUDA_CHECK(cudaMemcpy(device.a, host.a + first, bytes, cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(device.b, host.b + first, bytes, cudaMemcpyHostToDevice));
    add_small<<<blocks_for(count, 256), 256>>>(device, static_cast<int>(count));
    CUDA_CHECK_LAUNCH();
    CUDA_CHECK(cudaMemcpy(host.c + first, device.c, bytes, cudaMemcpyDeviceToHost));
  }
}

// Task 1: find the wall. Return the n at which three arrays of n floats take `ratio` times the
// device memory that is free now. Then say whether cudaMalloc can give `bytes`, and leave neither
// the memory nor an error behind.
size_t elements_for(double ratio) {
  // BEGIN TASK 1
  TODO();
  // END TASK 1
}

bool fits_on_device(size_t bytes) {
  // BEGIN TASK 1
  TODO();
  // END TASK 1
}

// Task 2: add the `count` elements from index `first` on, on `stream`. Both can exceed 2^32.
__global__ void add_range(Arrays v, size_t first, size_t count) {
  // BEGIN TASK 2
  // Your code here.
  // END TASK 2
}

void launch_add_range(Arrays v, size_t first, size_t count, cudaStream_t stream) {
  // BEGIN TASK 2
  TODO();
  // END TASK 2
}

// Task 3: let the driver do the paging. Allocate three managed arrays of n floats, add all of them
// and wait, and free them.
Arrays allocate_managed(size_t n) {
  // BEGIN TASK 3
  TODO();
  // END TASK 3
}

void add_managed(Arrays v, size_t n) {
  // BEGIN TASK 3
  TODO();
  // END TASK 3
}

void free_managed(Arrays v) {
  // BEGIN TASK 3
  TODO();
  // END TASK 3
}

// Task 4: do the paging yourself. Like add_piece_by_piece, but overlapped as in lab 6: two streams
// of your own that share the workspace. Allocate no other device memory. Before you return, wait
// for the streams and destroy them.
void add_streamed(Arrays host, size_t n, float* workspace, size_t workspace_n) {
  // BEGIN TASK 4
  TODO();
  // END TASK 4
}

// Task 5: use no device memory at all. The host arrays are pinned, so a kernel can reach them over
// the link. Add them there, and wait. cudaHostGetDevicePointer gives their addresses on any GPU.
void add_mapped(Arrays host, size_t n) {
  // BEGIN TASK 5
  TODO();
  // END TASK 5
}

// Task 6 (stretch): task 4's job again, with copies again, but faster: let the uploads pause less.
// BEGIN TASK 6
void add_pipelined(Arrays host, size_t n, float* workspace, size_t workspace_n) { TODO(); }
// END TASK 6
