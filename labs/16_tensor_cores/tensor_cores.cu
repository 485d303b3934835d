// Lab 16: multiply matrices on the tensor cores, and then keep them fed.
//
//   scripts/lab check 16      checks your tasks
//   scripts/lab run 16        also measures, beside an H100
//   scripts/lab profile 16    shows what each line costs
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "hopper.h"
#include "lab.h"

namespace wmma = nvcuda::wmma;

// Given: c[row][column] is the sum over i of a[row][i] * b[column][i]. So a has m rows and b has n,
// and both are k wide. Each matrix is stored row by row, starts at a multiple of 256 bytes, and has
// fewer than 2^31 elements. From task 2 on, 256 divides m and n, and 64 divides k.
struct Product {
  const half* a;
  const half* b;
  float* c;
  int m, n, k;
};

// Task 1: a thread for each element of c, at any sizes. The inputs are halves, but the result must
// be as exact as floats allow.
__global__ void multiply_halves(Product p) {
  // BEGIN TASK 1
  // Your code here.
  // END TASK 1
}

void launch_multiply_halves(Product p) {
  // BEGIN TASK 1
  TODO();
  // END TASK 1
}

// Given: 16 x 16 elements of each matrix, spread over the registers of a warp. The rows of our b
// are the columns of the product's right factor, so to wmma it is stored by columns.
using FragmentOfA = wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major>;
using FragmentOfB = wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major>;
using FragmentOfSums = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

// Task 2: a warp for each 16 x 16 results. Walk along k in steps of 16, load a fragment of a and
// one of b from global memory, and let the tensor cores multiply them.
__global__ void multiply_fragments(Product p) {
  // BEGIN TASK 2
  // Your code here.
  // END TASK 2
}

void launch_multiply_fragments(Product p) {
  // BEGIN TASK 2
  TODO();
  // END TASK 2
}

// Given, for tasks 3 and 4 if you like: a warp that computes 64 x 64 results, as 4 x 4 fragments.
// As in lab 12's register tiles, each fragment that it loads then serves several products.
using WarpSums = FragmentOfSums[4][4];

// One step of 16 along k. Each pointer leads to the first of 16 columns, in the first of the warp's
// 64 rows of a tile. The tiles' rows are `width` halves apart.
struct Step {
  __device__ void load(const half* first_of_a, const half* first_of_b, int width) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      wmma::load_matrix_sync(a[i], first_of_a + 16 * i * width, width);
      wmma::load_matrix_sync(b[i], first_of_b + 16 * i * width, width);
    }
  }

  __device__ void add_to(WarpSums& sums) const {
#pragma unroll
    for (int i = 0; i < 16; ++i)
      wmma::mma_sync(sums[i / 4][i % 4], a[i / 4], b[i % 4], sums[i / 4][i % 4]);
  }

  FragmentOfA a[4];
  FragmentOfB b[4];
};

__device__ void clear(WarpSums& sums) {
#pragma unroll
  for (int i = 0; i < 16; ++i) wmma::fill_fragment(sums[i / 4][i % 4], 0.0f);
}

__device__ void store(const WarpSums& sums, const Product& p, int row, int column) {
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    float* corner = &p.c[(row + i / 4 * 16) * p.n + column + i % 4 * 16];
    wmma::store_matrix_sync(corner, sums[i / 4][i % 4], p.n, wmma::mem_row_major);
  }
}

// Task 3: load tiles of a and of b into shared memory once, and load the fragments from there.
// Reach 30 FLOP for each byte loaded from global memory, and avoid bank conflicts.
// BEGIN TASK 3
void launch_multiply_tiles(Product p) { TODO(); }
// END TASK 3

// Task 4: in task 3 the tensor cores stand still while a tile arrives. Keep two or more stages of
// tiles, and fill the later ones with __pipeline_memcpy_async while you multiply from the first. At
// least half of the products must run beside a copy. Task 3's two demands hold here too.
// BEGIN TASK 4
void launch_multiply_in_stages(Product p) { TODO(); }
// END TASK 4

// Given: task 5 runs only on an H100 or an H200, with this file built for sm_90a.
bool can_run_wgmma() { return runs_hopper_code(); }

// Task 5 (stretch): let the copy engine load the tiles, and multiply them with wgmma. At least half
// of the products must run beside a copy. hopper.h has the calls.
// BEGIN TASK 5
void launch_multiply_by_warpgroups(Product p) { TODO(); }
// END TASK 5
