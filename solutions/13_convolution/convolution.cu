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
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= p.height || column >= p.width) return;
  float sum = 0;
  for (int i = 0; i < filter_side; ++i) {
    for (int j = 0; j < filter_side; ++j) {
      const int r = row + i - radius, c = column + j - radius;
      const bool is_inside = r >= 0 && r < p.height && c >= 0 && c < p.width;
      const float pixel = is_inside ? p.in[r * p.width + c] : 0;
      sum += weights[i * filter_side + j] * pixel;
    }
  }
  p.out[row * p.width + column] = sum;
  // END TASK 1
}

void launch_convolve_plain(Images p, const float* weights) {
  // BEGIN TASK 1
  const dim3 block(32, 8);
  const dim3 grid(blocks_for(p.width, block.x), blocks_for(p.height, block.y));
  convolve_plain<<<grid, block>>>(p, weights);
  CUDA_CHECK_LAUNCH();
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
  constexpr int tile_height = 8 + 2 * radius, tile_width = 32 + 2 * radius;
  __shared__ float tile[tile_height][tile_width];
  const int x = threadIdx.x, y = threadIdx.y;
  const int first_row = blockIdx.y * 8, first_column = blockIdx.x * 32;

  // The tile has more pixels than the block has threads, so number both, and go round twice.
  for (int k = y * 32 + x; k < tile_height * tile_width; k += 8 * 32) {
    const int r = k / tile_width, c = k % tile_width;
    tile[r][c] = pixel_or_zero(p, first_row + r - radius, first_column + c - radius);
  }
  __syncthreads();

  // The tile starts at the halo's corner, so this thread's window starts at tile[y][x].
  float sum = 0;
  for (int i = 0; i < filter_side; ++i) {
    for (int j = 0; j < filter_side; ++j) sum += constant_weights[i][j] * tile[y + i][x + j];
  }
  const int row = first_row + y, column = first_column + x;
  if (row < p.height && column < p.width) p.out[row * p.width + column] = sum;
  // END TASK 2
}

void launch_convolve_tiled(Images p) {
  // BEGIN TASK 2
  const dim3 grid(blocks_for(p.width, 32), blocks_for(p.height, 8));
  convolve_tiled<<<grid, dim3(32, 8)>>>(p);
  CUDA_CHECK_LAUNCH();
  // END TASK 2
}

// Task 3: task 2 still reads shared memory 25 times for a result. Give a thread several results,
// one below the other, and let each pixel that it reads serve all of them that need it. Keep task
// 2's limit, and make at most 18 memory requests for 32 results.
// BEGIN TASK 3
constexpr int threads_across = 32, threads_down = 4, results_a_thread = 8;
constexpr int threads_a_block = threads_across * threads_down;
constexpr int rows_a_block = threads_down * results_a_thread;

__global__ void convolve_coarsened(Images p) {
  constexpr int tile_height = rows_a_block + 2 * radius, tile_width = threads_across + 2 * radius;
  __shared__ float tile[tile_height][tile_width];
  const int x = threadIdx.x, y = threadIdx.y;
  const int first_row = blockIdx.y * rows_a_block, first_column = blockIdx.x * threads_across;

  for (int k = y * threads_across + x; k < tile_height * tile_width; k += threads_a_block) {
    const int r = k / tile_width, c = k % tile_width;
    tile[r][c] = pixel_or_zero(p, first_row + r - radius, first_column + c - radius);
  }
  __syncthreads();

  // Row r of the pixels that this thread needs is row r - k of the window of its result k.
  const int top = y * results_a_thread;
  float sums[results_a_thread] = {};
#pragma unroll
  for (int r = 0; r < results_a_thread + 2 * radius; ++r) {
    for (int j = 0; j < filter_side; ++j) {
      const float pixel = tile[top + r][x + j];  // read once, for up to 5 results
      for (int k = 0; k < results_a_thread; ++k) {
        if (r - k >= 0 && r - k < filter_side) sums[k] += constant_weights[r - k][j] * pixel;
      }
    }
  }

  for (int k = 0; k < results_a_thread; ++k) {
    const int row = first_row + top + k, column = first_column + x;
    if (row < p.height && column < p.width) p.out[row * p.width + column] = sums[k];
  }
}

void launch_convolve_coarsened(Images p) {
  const dim3 grid(blocks_for(p.width, threads_across), blocks_for(p.height, rows_a_block));
  convolve_coarsened<<<grid, dim3(threads_across, threads_down)>>>(p);
  CUDA_CHECK_LAUNCH();
}
// END TASK 3

// Task 4 (stretch): give a thread a patch of results that is 4 wide, and move its pixels with wide
// loads. Where the width is a multiple of 4, make at most 3.5 memory requests and load at most 40
// sectors for 32 results. Other widths need only be right. Then make it as fast as a copy.
// BEGIN TASK 4
constexpr int patch_height = 4, patch_width = 4;

// The pixels of one row that a patch needs: 2 to its left, its own 4, and 2 to its right.
struct alignas(16) Strip {
  float pixels[patch_width + 2 * radius];
};

// If the width is a multiple of 4, each of the three pieces is aligned, and lies either wholly
// inside the image or wholly outside.
template <bool is_aligned>
__device__ Strip load_strip(const Images& p, int row, int column) {
  if (!is_aligned) {
    Strip strip;
    for (int c = 0; c < patch_width + 2 * radius; ++c)
      strip.pixels[c] = pixel_or_zero(p, row, column + c - radius);
    return strip;
  }
  float2 left = {}, right = {};
  float4 own = {};
  const bool has_row = row >= 0 && row < p.height;
  const int at = row * p.width + column;
  if (has_row) own = *reinterpret_cast<const float4*>(&p.in[at]);
  if (has_row && column > 0) left = *reinterpret_cast<const float2*>(&p.in[at - radius]);
  if (has_row && column + patch_width < p.width)
    right = *reinterpret_cast<const float2*>(&p.in[at + patch_width]);
  return {{left.x, left.y, own.x, own.y, own.z, own.w, right.x, right.y}};
}

template <bool is_aligned>
__device__ void store_four(const Images& p, int row, int column, const float (&sums)[patch_width]) {
  float* to = &p.out[row * p.width + column];
  if (is_aligned) {
    *reinterpret_cast<float4*>(to) = {sums[0], sums[1], sums[2], sums[3]};
  } else {
    for (int c = 0; c < patch_width; ++c) {
      if (column + c < p.width) to[c] = sums[c];
    }
  }
}

// There is no tile and no barrier. The pixels that neighbours share come from the caches.
template <bool is_aligned>
__global__ void convolve_tuned(Images p) {
  const int column = (blockIdx.x * blockDim.x + threadIdx.x) * patch_width;
  const int top = (blockIdx.y * blockDim.y + threadIdx.y) * patch_height;
  if (top >= p.height || column >= p.width) return;

  float sums[patch_height][patch_width] = {};
#pragma unroll
  for (int r = 0; r < patch_height + 2 * radius; ++r) {
    const Strip strip = load_strip<is_aligned>(p, top + r - radius, column);
    for (int k = 0; k < patch_height; ++k) {
      if (r - k < 0 || r - k >= filter_side) continue;
      for (int j = 0; j < filter_side; ++j) {
        for (int c = 0; c < patch_width; ++c)
          sums[k][c] += constant_weights[r - k][j] * strip.pixels[c + j];
      }
    }
  }

  for (int k = 0; k < patch_height; ++k) {
    if (top + k < p.height) store_four<is_aligned>(p, top + k, column, sums[k]);
  }
}

void launch_convolve_tuned(Images p) {
  const dim3 block(32, 4);
  const dim3 grid(blocks_for(p.width, block.x * patch_width),
                  blocks_for(p.height, block.y * patch_height));
  if (p.width % 4 == 0) {
    convolve_tuned<true><<<grid, block>>>(p);
  } else {
    convolve_tuned<false><<<grid, block>>>(p);
  }
  CUDA_CHECK_LAUNCH();
}
// END TASK 4
