#include "../programs/hopper.h"

#include "cases.h"

namespace {

constexpr int tile_words = 512;  // 64 x 16 halves, which serve as A and as B
constexpr int tile_bytes = 4 * tile_words;

struct Stage {
  alignas(128) int tile[tile_words];
  std::uint64_t full, empty;
};

__device__ void fill(int* tile) {
  for (int i = T; i < tile_words; i += 128) tile[i] = 0;
}

__device__ void fill_for_all(int* tile) {
  fill(tile);
  fence_proxy();
  __syncthreads();
}

// `ones` as 16 rows of 16, in boxes of 32 rows.
CUtensorMap map_of(int* ones, cuuint64_t row_bytes = 64) {
  const cuuint64_t sizes[] = {16, 16};
  const cuuint32_t box[] = {16, 32}, steps[] = {1, 1};
  CUtensorMap map{};
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, ones, sizes, &row_bytes, box,
                         steps, {}, {}, {}, {});
  return map;
}

enum Slip {
  none,
  early_return,
  same_parity,
  too_many_bytes,
  too_few_bytes,
  two_arrivals,
  no_barrier
};

// Thread 128 feeds a warpgroup, of which one thread gives the tile back.
__global__ void pipeline(const __grid_constant__ CUtensorMap map, Slip slip, int* out) {
  __shared__ Stage stage;
  if (T == 0)
    init_barrier(&stage.full, 1), init_barrier(&stage.empty, slip == two_arrivals ? 2 : 1);
  if (slip != no_barrier) __syncthreads();
  float sums[4] = {};
  for (int round = 0; round < 3 && T == 128; ++round) {
    while (!is_open(&stage.empty, (round + 1) % 2)) {
    }
    arrive(&stage.full, tile_bytes + (slip == too_many_bytes  ? 16
                                      : slip == too_few_bytes ? -16
                                                              : 0));
    load_box(stage.tile, map, 0, 0, &stage.full);
  }
  for (int round = 0; round < 3 && T < 128; ++round) {
    while (!is_open(&stage.full, slip == same_parity ? 0 : round % 2)) {
    }
    fence_products();
    multiply(sums, describe(stage.tile), describe(stage.tile));
    commit_products();
    if (T == 0 && slip == early_return) arrive(&stage.empty);
    await_products<0>();
    if (T == 0 && slip != early_return) arrive(&stage.empty);
  }
  out[T] = static_cast<int>(sums[0]);
}

__global__ void load_from(const __grid_constant__ CUtensorMap map, int column, int first_word,
                          int copies = 1) {
  __shared__ Stage stages[2];
  init_barrier(&stages[1].full, 1);
  arrive(&stages[1].full, copies * tile_bytes);
  for (int i = 0; i < copies; ++i)
    load_box(stages[0].tile + first_word, map, column, 0, &stages[1].full);
  while (!is_open(&stages[1].full, 0)) {
  }
}

__global__ void store_twice(const __grid_constant__ CUtensorMap map, bool waits,
                            bool tells_the_others) {
  __shared__ Stage stage;
  fill_for_all(stage.tile);
  if (T == 0) store_box(map, 0, 0, stage.tile);
  if (!tells_the_others) __syncthreads();
  if (T == 0 && waits) await_stores();
  if (tells_the_others) __syncthreads();
  fill(stage.tile);
}

__global__ void store_and_leave(const __grid_constant__ CUtensorMap map) {
  __shared__ Stage stage;
  fill_for_all(stage.tile);
  if (T == 0) store_box(map, 0, 0, stage.tile);
}

__global__ void load_by_a_copied_map(CUtensorMap map) {
  __shared__ Stage stage;
  init_barrier(&stage.full, 1);
  load_box(stage.tile, map, 0, 0, &stage.full);
}

}  // namespace

// race: its block ends with no wait
ON_HOST(store_outlives_its_block) { store_and_leave<<<1, 128>>>(map_of(zeros)); }

ON_HOST(refused_map_is_looked_at) {
  CUtensorMap map;
  const CUresult refusal =
      cuTensorMapEncodeTiled(&map, {}, 0, ones, {}, {}, {}, {}, {}, {}, {}, {});
  const char *name = nullptr, *text = nullptr;
  cuGetErrorName(refusal, &name);
  cuGetErrorString(cuInit(0), &text);
  if (std::string(name) + text != "CUDA_ERROR_INVALID_VALUEno error") std::abort();
}

// wrong-argument: __grid_constant__
ON_HOST(map_is_no_grid_constant) { load_by_a_copied_map<<<1, 1>>>(map_of(ones)); }

// race: __syncthreads()
ON_HOST(no_barrier_after_init) { pipeline<<<1, 160>>>(map_of(ones), no_barrier, zeros); }

ON_HOST(right_pipeline) { pipeline<<<1, 160>>>(map_of(ones), none, zeros); }

// race: thread 128; may still be read by the wgmma
ON_HOST(tile_given_back_before_the_wait) {
  pipeline<<<1, 160>>>(map_of(ones), early_return, zeros);
}

// race: passed without a new phase
ON_HOST(wait_always_for_one_parity) { pipeline<<<1, 160>>>(map_of(ones), same_parity, zeros); }

// deadlock: 1 of 1 arrivals, and still expects 16 bytes; waits too
ON_HOST(more_bytes_expected) { pipeline<<<1, 160>>>(map_of(ones), too_many_bytes, zeros); }

// deadlock: 16 bytes more than it expected
ON_HOST(fewer_bytes_expected) { pipeline<<<1, 160>>>(map_of(ones), too_few_bytes, zeros); }

// deadlock: thread 128; 1 of 2 arrivals
ON_HOST(too_few_arrive) { pipeline<<<1, 160>>>(map_of(ones), two_arrivals, zeros); }

// race: nobody has waited for the one into it
ON_HOST(two_copies_into_one_tile) { load_from<<<1, 1>>>(map_of(ones), 0, 0, 2); }

// misaligned: from column 1
ON_HOST(box_from_an_odd_column) { load_from<<<1, 1>>>(map_of(ones), 1, 0); }

// misaligned: 16 bytes past a multiple of 128
ON_HOST(tile_at_an_odd_place) { load_from<<<1, 1>>>(map_of(ones), 0, 4); }

// wrong-argument: never filled in
ON_HOST(empty_map) { load_from<<<1, 1>>>({}, 0, 0); }

// out-of-bounds: reads
ON_HOST(map_larger_than_its_buffer) { load_from<<<1, 1>>>(map_of(ones, 80), 0, 0); }

ON_HOST(store_awaited) { store_twice<<<1, 128>>>(map_of(zeros), true, true); }

// race: may still be read by the bulk copy
ON_HOST(store_never_awaited) { store_twice<<<1, 128>>>(map_of(zeros), false, true); }

// race: may still be read by the bulk copy
ON_HOST(store_awaited_after_the_barrier) { store_twice<<<1, 128>>>(map_of(zeros), true, false); }

KERNEL(two_products_in_flight, 2, 128) {
  __shared__ Stage first, second;
  fill(first.tile);
  fill_for_all(second.tile);
  float sums[4] = {};
  fence_products();
  multiply(sums, describe(first.tile), describe(first.tile));
  commit_products();
  multiply(sums, describe(second.tile), describe(second.tile));
  commit_products();
  await_products<1>();
  __syncthreads();
  fill(first.tile);
  await_products<0>();
  zeros[I] = static_cast<int>(sums[0]);
}

// race: may still be read by the wgmma
KERNEL(latest_tile_is_overwritten, 1, 128) {
  __shared__ Stage stage;
  fill_for_all(stage.tile);
  float sums[4] = {};
  fence_products();
  multiply(sums, describe(stage.tile), describe(stage.tile));  // !
  commit_products();
  await_products<1>();
  __syncthreads();
  stage.tile[T] = 1;  // !
  await_products<0>();
  zeros[T] = static_cast<int>(sums[0]);
}

// race: fence.proxy.async
KERNEL(stores_are_not_fenced, 1, 128) {
  __shared__ Stage stage;
  for (int i = T; i < tile_words; i += 128) stage.tile[i] = 0;  // !
  __syncthreads();
  float sums[4] = {};
  fence_products();
  multiply(sums, describe(stage.tile), describe(stage.tile));  // !
  commit_products();
  await_products<0>();
  zeros[T] = static_cast<int>(sums[0]);
}

// race: __syncthreads()
KERNEL(no_barrier_before_the_product, 1, 128) {
  __shared__ Stage stage;
  fill(stage.tile);
  fence_proxy();
  float sums[4] = {};
  fence_products();
  multiply(sums, describe(stage.tile), describe(stage.tile));  // !
  commit_products();
  await_products<0>();
  zeros[T] = static_cast<int>(sums[0]);
}

// race: no wgmma.fence
KERNEL(registers_are_not_fenced, 1, 128) {
  __shared__ Stage stage;
  fill_for_all(stage.tile);
  float sums[4] = {};
  multiply(sums, describe(stage.tile), describe(stage.tile));  // !
  commit_products();
  await_products<0>();
  zeros[T] = static_cast<int>(sums[0]);
}

// race: has not waited for it
KERNEL(sums_are_stored_too_early, 1, 128) {
  __shared__ Stage stage;
  fill_for_all(stage.tile);
  float sums[4] = {};
  fence_products();
  multiply(sums, describe(stage.tile), describe(stage.tile));  // !
  commit_products();
  zeros[T] = static_cast<int>(sums[0]);  // !
}

// deadlock: part of its warpgroup
KERNEL(three_warps_multiply, 1, 128) {
  __shared__ Stage stage;
  fill_for_all(stage.tile);
  if (T >= 96) return;
  float sums[4] = {};
  fence_products();
  multiply(sums, describe(stage.tile), describe(stage.tile));
  commit_products();
  await_products<0>();  // !
  zeros[T] = static_cast<int>(sums[0]);
}

// unwritten: no thread of its block has written
KERNEL(half_of_the_tile_is_filled, 1, 128) {
  __shared__ Stage stage;
  stage.tile[T] = stage.tile[T + 128] = 0;
  fence_proxy();
  __syncthreads();
  float sums[4] = {};
  fence_products();
  multiply(sums, describe(stage.tile), describe(stage.tile));  // !
  commit_products();
  await_products<0>();
  zeros[T] = static_cast<int>(sums[0]);
}

// out-of-bounds: stage
KERNEL(descriptor_leaves_the_tile, 1, 128) {
  __shared__ Stage stage;
  fill_for_all(stage.tile);
  float sums[4] = {};
  fence_products();
  multiply(sums, describe(stage.tile, 128, 512), describe(stage.tile));  // !
  commit_products();
  await_products<0>();
  zeros[T] = static_cast<int>(sums[0]);
}
