// Lab 12: multiply matrices. Every value is needed many times, so the art is to load it once.
//
//   scripts/lab check 12      checks your tasks
//   scripts/lab run 12        also measures, beside an H100
//   scripts/lab profile 12    shows what each line costs
#include "lab.h"

// Given: c = a x b, where a is m x k, b is k x n, and c is m x n. Each is stored row by row, starts
// at a multiple of 16 bytes, and has fewer than 2^31 elements. m, n and k are anything from 1 up.
struct Product {
  const float* a;
  const float* b;
  float* c;
  int m, n, k;
};

// Task 1: a thread for each element of c, which is the sum over i of a[row][i] * b[i][column]. Take
// the row from threadIdx.x and the column from threadIdx.y, as one would on paper.
__global__ void multiply_plain(Product p) {
  // BEGIN TASK 1
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  const int column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= p.m || column >= p.n) return;
  float sum = 0;
  for (int i = 0; i < p.k; ++i) sum += p.a[row * p.k + i] * p.b[i * p.n + column];
  p.c[row * p.n + column] = sum;
  // END TASK 1
}

void launch_multiply_plain(Product p) {
  // BEGIN TASK 1
  const dim3 block(32, 8);
  const dim3 grid(blocks_for(p.m, block.x), blocks_for(p.n, block.y));
  multiply_plain<<<grid, block>>>(p);
  CUDA_CHECK_LAUNCH();
  // END TASK 1
}

// Task 2: in task 1 the lanes of a warp read 32 different rows of a. Give them neighbouring columns
// instead, and reach at least 0.3 FLOP for each byte loaded.
__global__ void multiply_coalesced(Product p) {
  // BEGIN TASK 2
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= p.m || column >= p.n) return;
  // The warp shares one value of a, and reads 32 neighbours of b: 5 sectors for 64 FLOP.
  float sum = 0;
  for (int i = 0; i < p.k; ++i) sum += p.a[row * p.k + i] * p.b[i * p.n + column];
  p.c[row * p.n + column] = sum;
  // END TASK 2
}

void launch_multiply_coalesced(Product p) {
  // BEGIN TASK 2
  const dim3 block(32, 8);
  const dim3 grid(blocks_for(p.n, block.x), blocks_for(p.m, block.y));
  multiply_coalesced<<<grid, block>>>(p);
  CUDA_CHECK_LAUNCH();
  // END TASK 2
}

// Task 3: the threads of a block need the same rows and columns. Walk along k a tile at a time, and
// load each tile of a and of b into shared memory once. Reach at least 3 FLOP for each byte loaded.
__global__ void multiply_tiled(Product p) {
  // BEGIN TASK 3
  __shared__ float a_tile[32][32], b_tile[32][32];
  const int x = threadIdx.x, y = threadIdx.y;
  const int column = blockIdx.x * 32 + x;
  const int row = blockIdx.y * 32 + y;

  // A thread outside c may not leave, since it loads for the others. Zeros fill the ragged edges.
  float sum = 0;
  for (int first = 0; first < p.k; first += 32) {
    a_tile[y][x] = row < p.m && first + x < p.k ? p.a[row * p.k + first + x] : 0;
    b_tile[y][x] = first + y < p.k && column < p.n ? p.b[(first + y) * p.n + column] : 0;
    __syncthreads();  // the tiles are full
    for (int i = 0; i < 32; ++i) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();  // the tiles may be overwritten
  }
  if (row < p.m && column < p.n) p.c[row * p.n + column] = sum;
  // END TASK 3
}

void launch_multiply_tiled(Product p) {
  // BEGIN TASK 3
  const dim3 grid(blocks_for(p.n, 32), blocks_for(p.m, 32));
  multiply_tiled<<<grid, dim3(32, 32)>>>(p);
  CUDA_CHECK_LAUNCH();
  // END TASK 3
}

// Task 4 (stretch): task 3 still reads shared memory twice for each FMA. Let a thread compute 2 x 2
// results or more, so that each read serves several and about one an FMA is left. Reach at least 7
// FLOP for each byte loaded. Then make it as fast as you can.
// BEGIN TASK 4
// A block computes 128 x 128 results, and a thread 8 x 16 of them. So for each step along k a
// thread reads 8 + 16 values, in 6 loads, for 128 FMAs.
constexpr int side = 128, depth = 8;
constexpr int rows_a_thread = 8, columns_a_thread = 16;
constexpr int threads_down = side / rows_a_thread, threads_across = side / columns_a_thread;
constexpr int tuned_threads = threads_down * threads_across;
constexpr int fetches = side * depth / 4 / tuned_threads;  // of four floats, by a thread for a tile

// `a` is kept transposed, so that four rows are one load. Its padding keeps those stores in
// different banks.
struct alignas(16) Tiles {
  float a[depth][side + 4];
  float b[depth][side];
};

// A thread's share of the next tiles, on its way from global to shared memory.
struct Fetched {
  float4 a[fetches], b[fetches];
};

__device__ float4& four_at(float& first) { return reinterpret_cast<float4&>(first); }

// Four neighbours in a row. Only a ragged product pays for looking at the edges.
template <bool is_ragged>
__device__ float4 load_four(const float* matrix, int rows, int columns, int row, int column) {
  const int first = row * columns + column;
  if (!is_ragged) return *reinterpret_cast<const float4*>(matrix + first);
  const auto at = [&](int j) { return row < rows && column + j < columns ? matrix[first + j] : 0; };
  return make_float4(at(0), at(1), at(2), at(3));
}

template <bool is_ragged>
__device__ Fetched fetch_tiles(const Product& p, int first_row, int first_column, int first_k) {
  Fetched next;
  for (int f = 0; f < fetches; ++f) {
    const int at = 4 * (f * tuned_threads + threadIdx.x);
    next.a[f] = load_four<is_ragged>(p.a, p.m, p.k, first_row + at / depth, first_k + at % depth);
    next.b[f] = load_four<is_ragged>(p.b, p.k, p.n, first_k + at / side, first_column + at % side);
  }
  return next;
}

__device__ void store_tiles(const Fetched& next, Tiles& tiles) {
  for (int f = 0; f < fetches; ++f) {
    const int at = 4 * (f * tuned_threads + threadIdx.x);
    const int row = at / depth, i = at % depth;
    tiles.a[i + 0][row] = next.a[f].x;
    tiles.a[i + 1][row] = next.a[f].y;
    tiles.a[i + 2][row] = next.a[f].z;
    tiles.a[i + 3][row] = next.a[f].w;
    four_at(tiles.b[at / side][at % side]) = next.b[f];
  }
}

// Where a thread's results lie in the block's. They come in groups of four, and neighbouring
// threads take neighbouring groups, so a warp reads shared memory without conflicts.
__device__ int own_row(int r) {
  return (r / 4 * threads_down + threadIdx.x / threads_across) * 4 + r % 4;
}
__device__ int own_column(int c) {
  return (c / 4 * threads_across + threadIdx.x % threads_across) * 4 + c % 4;
}

using Sums = float[rows_a_thread][columns_a_thread];

// Every loop here has to be unrolled, since only a constant index keeps an array in registers.
__device__ void multiply_tiles(Tiles& tiles, Sums& sums) {
#pragma unroll
  for (int i = 0; i < depth; ++i) {
    alignas(16) float a[rows_a_thread], b[columns_a_thread];
    for (int r = 0; r < rows_a_thread; r += 4) four_at(a[r]) = four_at(tiles.a[i][own_row(r)]);
    for (int c = 0; c < columns_a_thread; c += 4)
      four_at(b[c]) = four_at(tiles.b[i][own_column(c)]);
#pragma unroll
    for (int r = 0; r < rows_a_thread; ++r) {
      for (int c = 0; c < columns_a_thread; ++c) sums[r][c] += a[r] * b[c];
    }
  }
}

template <bool is_ragged>
__global__ void __launch_bounds__(tuned_threads, 2) multiply_tuned(Product p) {
  // One set of tiles is filled while the other is used, so one barrier a round is enough.
  __shared__ Tiles tiles[2];
  const int first_row = blockIdx.y * side, first_column = blockIdx.x * side;
  Sums sums = {};

  Fetched next = fetch_tiles<is_ragged>(p, first_row, first_column, 0);
  for (int first_k = 0; first_k < p.k; first_k += depth) {
    Tiles& current = tiles[first_k / depth % 2];
    store_tiles(next, current);
    __syncthreads();
    // These loads are not needed until the next round, so the FMAs hide their latency.
    if (first_k + depth < p.k)
      next = fetch_tiles<is_ragged>(p, first_row, first_column, first_k + depth);
    multiply_tiles(current, sums);
  }

#pragma unroll
  for (int r = 0; r < rows_a_thread; ++r) {
#pragma unroll
    for (int c = 0; c < columns_a_thread; c += 4) {
      const int row = first_row + own_row(r), column = first_column + own_column(c);
      const float* four = &sums[r][c];
      if (is_ragged) {
        for (int j = 0; j < 4; ++j) {
          if (row < p.m && column + j < p.n) p.c[row * p.n + column + j] = four[j];
        }
      } else {
        four_at(p.c[row * p.n + column]) = make_float4(four[0], four[1], four[2], four[3]);
      }
    }
  }
}

void launch_multiply_tuned(Product p) {
  const dim3 grid(blocks_for(p.n, side), blocks_for(p.m, side));
  if (p.m % side == 0 && p.n % side == 0 && p.k % depth == 0) {
    multiply_tuned<false><<<grid, tuned_threads>>>(p);
  } else {
    multiply_tuned<true><<<grid, tuned_threads>>>(p);
  }
  CUDA_CHECK_LAUNCH();
}
// END TASK 4
