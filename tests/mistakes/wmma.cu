#include <mma.h>

#include "cases.h"

using namespace nvcuda::wmma;

using Left = fragment<matrix_a, 16, 16, 16, half, row_major>;
using Right = fragment<matrix_b, 16, 16, 16, half, row_major>;
using Sums = fragment<accumulator, 16, 16, 16, float>;

namespace {

__device__ float* floats(int* buffer) { return reinterpret_cast<float*>(buffer); }
__device__ half* halves(void* buffer) { return static_cast<half*>(buffer); }

__device__ void fill_rows(half* tile, int rows) {
  for (int i = T; i < 16 * rows; i += static_cast<int>(blockDim.x)) tile[i] = __float2half(1);
  __syncthreads();
}

__device__ Sums product_of(const Left& a, const Right& b) {
  Sums sums;
  fill_fragment(sums, 0);
  mma_sync(sums, a, b, sums);
  return sums;
}

}  // namespace

// race: pool
KERNEL(result_over_another_warps_tile, 1, 64) {
  __shared__ __align__(32) float pool[512];
  fill_rows(halves(pool), 16);
  Left a;
  Right b;
  fill_fragment(a, 1);
  load_matrix_sync(b, halves(pool), 16);
  store_matrix_sync(&pool[T / 32 * 256], product_of(a, b), 16, mem_row_major);  // !
}

KERNEL(result_over_its_own_tile, 1, 32) {
  __shared__ __align__(32) float pool[256];
  fill_rows(halves(pool), 16);
  Left a;
  Right b;
  load_matrix_sync(a, halves(pool), 16);
  load_matrix_sync(b, halves(pool), 16);
  store_matrix_sync(pool, product_of(a, b), 16, mem_row_major);
  __syncwarp();
  floats(zeros)[T] = pool[T];
}

// race: __syncwarp
KERNEL(result_read_without_a_wait, 1, 32) {
  __shared__ __align__(32) float tile[256];
  Sums sums;
  fill_fragment(sums, 1);
  store_matrix_sync(tile, sums, 16, mem_row_major);  // !
  floats(zeros)[T] = tile[T];                        // !
}

// unwritten: uses sums; fill_fragment
KERNEL(sums_never_cleared, 1, 32) {
  Left a;
  Right b;
  fragment<accumulator, 16, 16, 16, float> sums[2];  // !
  fill_fragment(a, 1);
  fill_fragment(b, 1);
  mma_sync(sums[1], a, b, sums[1]);
  store_matrix_sync(floats(zeros), sums[1], 16, mem_row_major);
}

// unwritten: uses sums
KERNEL(half_sums_never_cleared, 1, 32) {
  Left a;
  Right b;
  fragment<accumulator, 16, 16, 16, half> sums;  // !
  fill_fragment(a, 1);
  fill_fragment(b, 1);
  mma_sync(sums, a, b, sums);
  store_matrix_sync(halves(zeros), sums, 16, mem_row_major);
}

// unwritten: tile
KERNEL(half_a_tile_of_b, 1, 32) {
  __shared__ __align__(32) half tile[256];
  fill_rows(tile, 8);
  Left a;
  Right b;
  fill_fragment(a, 1);
  load_matrix_sync(b, tile, 16);  // !
  store_matrix_sync(floats(zeros), product_of(a, b), 16, mem_row_major);
}

// The garbage reaches only rows and columns that are thrown away.
KERNEL(ragged_corner_of_the_result, 1, 32) {
  __shared__ __align__(32) half left[256], right[256];
  __shared__ __align__(32) float result[256];
  fill_rows(left, 5);
  for (int column = 0; column < 3 && T < 16; ++column) right[16 * T + column] = __float2half(1);
  __syncwarp();
  Left a;
  Right b;
  load_matrix_sync(a, left, 16);
  load_matrix_sync(b, right, 16);
  store_matrix_sync(result, product_of(a, b), 16, mem_row_major);
  __syncwarp();
  if (T < 15) floats(zeros)[T] = result[T / 3 * 16 + T % 3];
}

// out-of-bounds: writes; whole tiles
KERNEL(tile_past_the_edge, 1, 32) {
  Sums sums;
  fill_fragment(sums, 1);
  store_matrix_sync(floats(zeros) + 16, sums, 16, mem_row_major);  // !
}

// wrong-mask: only 16 of its warp
KERNEL(half_a_warp, 1, 16) {
  Sums sums;
  fill_fragment(sums, 1);
  store_matrix_sync(floats(zeros), sums, 16, mem_row_major);  // !
}

// wrong-mask: only 1 of its warp
KERNEL(one_lane_stores_for_all, 1, 32) {
  Sums sums;
  fill_fragment(sums, 1);
  if (T == 0) store_matrix_sync(floats(zeros), sums, 16, mem_row_major);  // !
  __syncthreads();
}

// wrong-argument: another address; threadIdx.x / 32
KERNEL(a_tile_for_each_thread, 1, 32) {
  Sums sums;
  fill_fragment(sums, 1);
  store_matrix_sync(&floats(zeros)[T * 8], sums, 16, mem_row_major);  // !
}

// misaligned: leading dimension of 68 bytes
KERNEL(rows_padded_by_one, 1, 32) {
  __shared__ __align__(32) float tile[16][17];
  Sums sums;
  fill_fragment(sums, 1);
  store_matrix_sync(tile[0], sums, 17, mem_row_major);  // !
}

// misaligned: 8 bytes past
KERNEL(rows_of_twenty_halves, 1, 32) {
  __shared__ __align__(32) half tile[16][20];
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(tile[T % 8]));
  asm("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(zeros[T]) : "r"(row));  // !
}

// The other lanes wait in the store for the one that polls.
KERNEL(one_lane_comes_late, 1, 64) {
  if (T == 32) atomicExch(&ones[0], 0);
  if (T >= 32) return;
  while (T == 0 && atomicAdd(&ones[0], 0) != 0) {
  }
  Sums sums;
  fill_fragment(sums, 1);
  store_matrix_sync(floats(zeros), sums, 16, mem_row_major);
}
