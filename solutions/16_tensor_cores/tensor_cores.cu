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
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= p.m || column >= p.n) return;
  // The product of two halves fits a float exactly, so convert first and multiply then.
  float sum = 0;
  for (int i = 0; i < p.k; ++i)
    sum += __half2float(p.a[row * p.k + i]) * __half2float(p.b[column * p.k + i]);
  p.c[row * p.n + column] = sum;
  // END TASK 1
}

void launch_multiply_halves(Product p) {
  // BEGIN TASK 1
  const dim3 block(8, 32);  // a warp reads 4 rows of a and 8 of b
  const dim3 grid(blocks_for(p.n, block.x), blocks_for(p.m, block.y));
  multiply_halves<<<grid, block>>>(p);
  CUDA_CHECK_LAUNCH();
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
  // A row of the block is one warp, so all its lanes work out the same corner.
  const int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
  const int column = blockIdx.x * 16;
  FragmentOfSums sums;
  wmma::fill_fragment(sums, 0.0f);
  for (int i = 0; i < p.k; i += 16) {
    FragmentOfA a;
    FragmentOfB b;
    wmma::load_matrix_sync(a, &p.a[row * p.k + i], p.k);
    wmma::load_matrix_sync(b, &p.b[column * p.k + i], p.k);
    wmma::mma_sync(sums, a, b, sums);
  }
  wmma::store_matrix_sync(&p.c[row * p.n + column], sums, p.n, wmma::mem_row_major);
  // END TASK 2
}

void launch_multiply_fragments(Product p) {
  // BEGIN TASK 2
  const dim3 block(32, 4);
  const dim3 grid(p.n / 16, p.m / (16 * block.y));
  multiply_fragments<<<grid, block>>>(p);
  CUDA_CHECK_LAUNCH();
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
// Four warps compute 128 x 128 results.
__global__ void __launch_bounds__(128) multiply_tiles(Product p) {
  // A fragment is read 8 rows at a time. With 16 more bytes in each, they start in different banks.
  constexpr int depth = 64, width = depth + 8;
  __shared__ __align__(32) half a_tile[128][width], b_tile[128][width];
  const int row = blockIdx.y * 128, column = blockIdx.x * 128;
  const int warp = threadIdx.x / 32, warp_row = warp / 2 * 64, warp_column = warp % 2 * 64;

  WarpSums sums;
  clear(sums);
  for (int first = 0; first < p.k; first += depth) {
    // An int4 carries 8 halves, so 8 threads copy one row.
#pragma unroll
    for (int down = 0; down < 128; down += 16) {
      const int r = down + threadIdx.x / 8, i = threadIdx.x % 8 * 8;
      reinterpret_cast<int4&>(a_tile[r][i]) =
          reinterpret_cast<const int4&>(p.a[(row + r) * p.k + first + i]);
      reinterpret_cast<int4&>(b_tile[r][i]) =
          reinterpret_cast<const int4&>(p.b[(column + r) * p.k + first + i]);
    }
    __syncthreads();  // the tiles are full
#pragma unroll
    for (int i = 0; i < depth; i += 16) {
      Step step;
      step.load(&a_tile[warp_row][i], &b_tile[warp_column][i], width);
      step.add_to(sums);
    }
    __syncthreads();  // the tiles may be overwritten
  }
  store(sums, p, row + warp_row, column + warp_column);
}

void launch_multiply_tiles(Product p) {
  multiply_tiles<<<dim3(p.n / 128, p.m / 128), 128>>>(p);
  CUDA_CHECK_LAUNCH();
}
// END TASK 3

// Task 4: in task 3 the tensor cores stand still while a tile arrives. Keep two or more stages of
// tiles, and fill the later ones with __pipeline_memcpy_async while you multiply from the first. At
// least half of the products must run beside a copy. Task 3's two demands hold here too.
// BEGIN TASK 4
// Eight warps compute 128 x 256 results. With smaller tiles, L2 could not supply them fast enough.
template <int depth>
struct Stage {
  static constexpr int width = depth + 8;  // padded as in task 3
  half a[128][width], b[256][width];
};

// Starts one of several parts of the copy into a tile. `from` is its first element in the matrix.
template <int rows, int width>
__device__ void start_copy(half (&tile)[rows][width], const half* from, int k, int part,
                           int parts) {
  constexpr int threads_a_row = width / 8 - 1, rows_at_once = 256 / threads_a_row;
  constexpr int turns = rows / rows_at_once;
  const int r = threadIdx.x / threads_a_row, i = threadIdx.x % threads_a_row * 8;
  from += r * k + i;
#pragma unroll
  for (int turn = turns * part / parts; turn < turns * (part + 1) / parts; ++turn) {
    const int down = turn * rows_at_once;
    __pipeline_memcpy_async(&tile[r + down][i], from + size_t{1} * down * k, sizeof(int4));
  }
}

template <int depth, int stage_count>
__global__ void __launch_bounds__(256) multiply_in_stages(Product p) {
  extern __shared__ __align__(32) char room_for_stages[];
  auto* stages = reinterpret_cast<Stage<depth>*>(room_for_stages);
  const int row = blockIdx.y * 128, column = blockIdx.x * 256;
  const int warp = threadIdx.x / 32, warp_row = warp / 4 * 64, warp_column = warp % 4 * 64;

  // Past the end of k this copies the last tiles again, which costs less than a branch.
  const auto start_filling = [&](Stage<depth>& stage, int round, int part, int parts) {
    const int first = min(round * depth, p.k - depth);
    start_copy(stage.a, &p.a[row * p.k + first], p.k, part, parts);
    start_copy(stage.b, &p.b[column * p.k + first], p.k, part, parts);
  };
  const auto load = [&](Step& step, const Stage<depth>& stage, int i) {
    step.load(&stage.a[warp_row][i], &stage.b[warp_column][i], Stage<depth>::width);
  };
  const auto wait_for_oldest_stage = [] {
    __pipeline_wait_prior(stage_count - 2);  // for this thread's share of it
    __syncthreads();  // for the others' shares. They have also all left the stage before it.
  };

  for (int round = 0; round < stage_count - 1; ++round) {
    start_filling(stages[round], round, 0, 1);
    __pipeline_commit();
  }
  WarpSums sums;
  clear(sums);
  // Fragments come in two stages as well: one set is loaded while the other is multiplied.
  Step steps[2];
  wait_for_oldest_stage();
  load(steps[0], stages[0], 0);

  constexpr int last_step = depth / 16 - 1;
  for (int round = 0; round < p.k / depth; ++round) {
    const int later = round + stage_count - 1;
#pragma unroll
    for (int s = 0; s < last_step; ++s) {
      load(steps[(s + 1) % 2], stages[round % stage_count], 16 * (s + 1));
      // A few copies at each step, since a burst of them would hold up the loads of fragments.
      start_filling(stages[later % stage_count], later, s, last_step);
      steps[s % 2].add_to(sums);
    }
    __pipeline_commit();
    wait_for_oldest_stage();
    load(steps[0], stages[(round + 1) % stage_count], 0);
    steps[1].add_to(sums);
  }
  __pipeline_wait_prior(0);  // no copy may outlive its block
  store(sums, p, row + warp_row, column + warp_column);
}

template <int depth, int stage_count>
void launch_stages(Product p) {
  constexpr int bytes = stage_count * sizeof(Stage<depth>);
  const auto kernel = multiply_in_stages<depth, stage_count>;
  CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  kernel<<<dim3(p.n / 256, p.m / 128), 256, bytes>>>(p);
  CUDA_CHECK_LAUNCH();
}

void launch_multiply_in_stages(Product p) {
  int device = 0, most_bytes = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&most_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  if (3 * sizeof(Stage<64>) <= static_cast<size_t>(most_bytes)) {
    launch_stages<64, 3>(p);
  } else {
    launch_stages<32, 2>(p);  // 60 KiB, which a T4 has
  }
}
// END TASK 4

// Given: task 5 runs only on an H100 or an H200, with this file built for sm_90a.
bool can_run_wgmma() { return runs_hopper_code(); }

// Task 5 (stretch): let the copy engine load the tiles, and multiply them with wgmma. At least half
// of the products must run beside a copy. hopper.h has the calls.
// BEGIN TASK 5
// Two warpgroups compute 128 x 256 results, and one more thread feeds them.
constexpr int feeder = 256, ring = 4;

struct SwizzledStage {
  half a[128][64], b[256][64];
};

struct Workspace {
  SwizzledStage stages[ring];
  float outboxes[8][2][16][32];  // two for each warp
  Barrier full[ring], empty[ring];
};

// Tiles go down a band of 16 before they go across, so the blocks that run at one time need few
// rows of a and of b, and find those in L2.
__device__ int2 corner_of(int tile, const Product& p) {
  const int tiles_a_band = 16 * (p.n / 256), first_row = tile / tiles_a_band * 16;
  const int height = min(16, p.m / 128 - first_row), place = tile % tiles_a_band;
  return {place / height * 256, (first_row + place % height) * 128};
}

// Hands a warp's 16 rows to the copy engine, 32 columns at a time, and goes on without waiting.
__device__ void send_sums(const float (&sums)[128], float (&outboxes)[2][16][32],
                          const CUtensorMap& c, int row, int column) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int box = 0; box < 8; ++box) {
    if (lane == 0) await_stored_boxes<1>();
    __syncwarp();  // the older outbox is free
#pragma unroll
    for (int i = 0; i < 16; i += 2) {
      const int r = lane / 4 + i % 4 * 4, swizzled = (i / 4 * 8 + lane % 4 * 2) ^ (r % 8 * 4);
      reinterpret_cast<float2&>(outboxes[box % 2][r][swizzled]) = {sums[16 * box + i],
                                                                   sums[16 * box + i + 1]};
    }
    show_to_copy_engine();
    __syncwarp();  // the outbox is full
    if (lane == 0) store_box(c, row, column + 32 * box, outboxes[box % 2]);
  }
}

// A block stays for several tiles of c, so its feeder fetches for the next while one is stored.
__global__ void __launch_bounds__(feeder + 32)
    multiply_by_warpgroups(const __grid_constant__ CUtensorMap a,
                           const __grid_constant__ CUtensorMap b,
                           const __grid_constant__ CUtensorMap c, Product p) {
  extern __shared__ __align__(1024) Workspace workspaces[];
  auto& [stages, outboxes, full, empty] = workspaces[0];
  if (threadIdx.x < ring) {
    full[threadIdx.x].init(1);   // the feeder arrives
    empty[threadIdx.x].init(2);  // one thread of each warpgroup does
  }
  __syncthreads();
  if (threadIdx.x > feeder) return;

  const int group = threadIdx.x / 128, warp = threadIdx.x / 32;
  int round = 0;  // it runs on from tile to tile, as the barriers' phases do
  for (int tile = blockIdx.x; tile < p.m / 128 * (p.n / 256); tile += gridDim.x) {
    const int2 corner = corner_of(tile, p);
    if (threadIdx.x == feeder) {
      for (int first = 0; first < p.k; first += 64, ++round) {
        const int s = round % ring, lap = round / ring;
        empty[s].wait_for_phase(lap - 1);
        full[s].arrive_and_expect(sizeof(SwizzledStage));
        load_box(stages[s].a, a, corner.y, first, full[s]);
        load_box(stages[s].b, b, corner.x, first, full[s]);
      }
      continue;
    }
    // While one warpgroup waits for its products, those of the other keep the tensor cores busy.
    float sums[128] = {};
    for (int first = 0; first < p.k; first += 64, ++round) {
      const int s = round % ring, lap = round / ring;
      full[s].wait_for_phase(lap);
      begin_products();
#pragma unroll
      for (int i = 0; i < 64; i += 16)
        start_product(sums, &stages[s].a[64 * group][i], &stages[s].b[0][i]);
      finish_products(sums);
      if (threadIdx.x % 128 == 0) empty[s].arrive();
    }
    send_sums(sums, outboxes[warp], c, corner.y + 16 * warp, corner.x);
  }
  await_stored_boxes<0>();  // no copy may outlive its block
}

void launch_multiply_by_warpgroups(Product p) {
  int device = 0, sms = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device));
  CUDA_CHECK(cudaFuncSetAttribute(multiply_by_warpgroups,
                                  cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Workspace)));
  // The fewest blocks that finish as soon as one on every SM would.
  const int tiles = p.m / 128 * (p.n / 256), tiles_a_block = blocks_for(tiles, sms);
  multiply_by_warpgroups<<<blocks_for(tiles, tiles_a_block), feeder + 32, sizeof(Workspace)>>>(
      map_of(p.a, p.m, p.k, 128), map_of(p.b, p.n, p.k, 256), map_of(p.c, p.m, p.n, 16), p);
  CUDA_CHECK_LAUNCH();
}
// END TASK 5
