// Lab 14: the running sums of an array. Each result depends on all the values before it.
//
//   scripts/lab check 14      checks your tasks
//   scripts/lab run 14        also measures, beside an H100
//   scripts/lab profile 14    shows what each line costs
//
// Every array here is under 2 GiB, so an int can index it, and starts at a multiple of 256 bytes.
// n is anything from 1 up, and every sum fits in an int.
#include "lab.h"

// Given: tasks 1 and 2 cut the array into pieces of this size, and a block scans each by itself.
// So sums[1024] is just values[1024]. The last piece may be shorter.
inline constexpr unsigned piece_size = 1024;

// Given: the obvious way, which is wrong. In each round, a thread reads an element that its owner
// is overwriting. The handout shows how to watch it fail.
__global__ void scan_with_race(const int* values, size_t n, int* sums) {
  __shared__ int partial[piece_size];
  const unsigned t = threadIdx.x;
  const size_t i = size_t{blockIdx.x} * piece_size + t;
  partial[t] = i < n ? values[i] : 0;
  __syncthreads();

  for (unsigned distance = 1; distance < piece_size; distance *= 2) {
    if (t >= distance) partial[t] += partial[t - distance];
    __syncthreads();
  }
  if (i < n) sums[i] = partial[t];
}

void launch_scan_with_race(const int* values, size_t n, int* sums) {
  scan_with_race<<<blocks_for(n, piece_size), piece_size>>>(values, n, sums);
  CUDA_CHECK_LAUNCH();
}

// Task 1: scan each piece in shared memory, in the same rounds, but with no race.
__global__ void scan_shared(const int* values, size_t n, int* sums) {
  // BEGIN TASK 1
  __shared__ int partial[2][piece_size];  // a round reads one of these, and writes the other
  const unsigned t = threadIdx.x;
  const size_t i = size_t{blockIdx.x} * piece_size + t;
  unsigned from = 0;
  partial[from][t] = i < n ? values[i] : 0;
  __syncthreads();

  for (unsigned distance = 1; distance < piece_size; distance *= 2) {
    const int earlier = t >= distance ? partial[from][t - distance] : 0;
    partial[1 - from][t] = partial[from][t] + earlier;
    from = 1 - from;
    __syncthreads();
  }
  if (i < n) sums[i] = partial[from][t];
  // END TASK 1
}

void launch_scan_shared(const int* values, size_t n, int* sums) {
  // BEGIN TASK 1
  scan_shared<<<blocks_for(n, piece_size), piece_size>>>(values, n, sums);
  CUDA_CHECK_LAUNCH();
  // END TASK 1
}

inline constexpr unsigned all_lanes = 0xffffffff;

// Task 2: scan each warp with __shfl_up_sync, and send only the warps' totals through shared
// memory: at most 40 wavefronts for 256 values. Write the scans of a warp and of a block as
// __device__ functions, since the later tasks need them too.
// BEGIN TASK 2
// Each lane gets the sum up to and including its own value. All 32 lanes must call this.
__device__ int scan_of_warp(int value) {
  const unsigned lane = threadIdx.x % 32;
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const int earlier = __shfl_up_sync(all_lanes, value, distance);
    if (lane >= distance) value += earlier;  // the other lanes got their own value back
  }
  return value;
}

// The same for a block of whole warps. Two calls share of_warp, so they need a barrier between
// them.
__device__ int scan_of_block(int value) {
  __shared__ int of_warp[32];
  const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int sum = scan_of_warp(value);
  if (lane == 31) of_warp[warp] = sum;
  __syncthreads();
  if (warp == 0) of_warp[lane] = scan_of_warp(lane < blockDim.x / 32 ? of_warp[lane] : 0);
  __syncthreads();
  return warp == 0 ? sum : of_warp[warp - 1] + sum;
}

__global__ void scan_shuffled(const int* values, size_t n, int* sums) {
  const size_t i = size_t{blockIdx.x} * piece_size + threadIdx.x;
  const int sum = scan_of_block(i < n ? values[i] : 0);
  if (i < n) sums[i] = sum;
}

void launch_scan_shuffled(const int* values, size_t n, int* sums) {
  scan_shuffled<<<blocks_for(n, piece_size), piece_size>>>(values, n, sums);
  CUDA_CHECK_LAUNCH();
}
// END TASK 2

// Given: elements i to i + 3 in one wide access, where i is a multiple of 4. Those from n on are
// loaded as 0, and are not stored.
__device__ int4 load_four(const int* array, size_t i, size_t n) {
  if (i + 4 <= n) return reinterpret_cast<const int4*>(array)[i / 4];
  return {i < n ? array[i] : 0, i + 1 < n ? array[i + 1] : 0, i + 2 < n ? array[i + 2] : 0, 0};
}

__device__ void store_four(int* array, size_t i, size_t n, int4 four) {
  if (i + 4 <= n) {
    reinterpret_cast<int4*>(array)[i / 4] = four;
  } else {
    if (i < n) array[i] = four.x;
    if (i + 1 < n) array[i + 1] = four.y;
    if (i + 2 < n) array[i + 2] = four.z;
  }
}

// Task 3: scan the whole array, in three passes: add up each tile, scan those totals, and scan each
// tile from its offset. `scratch` is device memory for n / 16 + 4096 ints, with arbitrary contents.
// BEGIN TASK 3
// An SM holds many small blocks, so while some wait at a barrier, others keep memory busy.
constexpr unsigned tile_threads = 256;
constexpr size_t tile_size = 4 * size_t{tile_threads};  // four neighbouring values a thread

__device__ int4 scan_of_four(int4 four) {
  four.y += four.x;
  four.z += four.y;
  four.w += four.z;
  return four;
}

__device__ int4 plus(int4 four, int offset) {
  return {four.x + offset, four.y + offset, four.z + offset, four.w + offset};
}

__global__ void add_up_tiles(const int* values, size_t n, int* totals) {
  const size_t i = blockIdx.x * tile_size + 4 * size_t{threadIdx.x};
  const int sum = scan_of_block(scan_of_four(load_four(values, i, n)).w);
  if (threadIdx.x == tile_threads - 1) totals[blockIdx.x] = sum;
}

// A thread stores only where it has loaded, so `sums` may be `values` itself.
__global__ void scan_tiles(const int* values, size_t n, const int* scanned_totals, int* sums) {
  const size_t i = blockIdx.x * tile_size + 4 * size_t{threadIdx.x};
  const int earlier_tiles = blockIdx.x == 0 ? 0 : scanned_totals[blockIdx.x - 1];
  const int4 own = scan_of_four(load_four(values, i, n));
  const int earlier_threads = scan_of_block(own.w) - own.w;
  store_four(sums, i, n, plus(own, earlier_tiles + earlier_threads));
}

void launch_scan_in_passes(const int* values, size_t n, int* sums, int* scratch) {
  const unsigned tiles = blocks_for(n, tile_size);
  int* totals = scratch;
  if (tiles > 1) {
    add_up_tiles<<<tiles, tile_threads>>>(values, n, totals);
    CUDA_CHECK_LAUNCH();
    // The same job on a far shorter array. Its scratch follows ours, aligned for wide accesses.
    launch_scan_in_passes(totals, tiles, totals, scratch + 4 * size_t{blocks_for(tiles, 4)});
  }
  scan_tiles<<<tiles, tile_threads>>>(values, n, totals, sums);
  CUDA_CHECK_LAUNCH();
}
// END TASK 3

// Given: device memory for task 4, with arbitrary contents.
struct Workspace {
  int* marks;    // n ints
  int* places;   // n ints
  int* scratch;  // as in task 3
};

// Task 4: copy the values above 0 to `kept`, in their order and with no gaps, and store their
// number in *count. Both are in device memory, and `kept` has room for only those values.
// BEGIN TASK 4
__global__ void mark_positive(const int* values, size_t n, int* marks) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) marks[i] = values[i] > 0 ? 1 : 0;
}

// places[i] counts the kept values up to and including i, so a kept value has counted itself.
__global__ void move_positive(const int* values, size_t n, const int* places, int* kept,
                              int* count) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int value = values[i], place = places[i];
  if (value > 0) kept[place - 1] = value;
  if (i == n - 1) *count = place;
}

void launch_compact(const int* values, size_t n, int* kept, int* count, Workspace work) {
  mark_positive<<<blocks_for(n, 256), 256>>>(values, n, work.marks);
  launch_scan_in_passes(work.marks, n, work.places, work.scratch);
  move_positive<<<blocks_for(n, 256), 256>>>(values, n, work.places, kept, count);
  CUDA_CHECK_LAUNCH();
}
// END TASK 4

// Given: what a tile tells the later ones in task 5. Its `state` says what its `sum` is.
inline constexpr int not_yet = 0;        // nothing, which is how a cleared board starts
inline constexpr int own_total = 1;      // the sum of this tile's values
inline constexpr int running_total = 2;  // the sum of this tile's and all earlier values

struct Status {
  int sum, state;
};

// A place on the board. It fills a sector, so that tiles do not queue for each other's.
struct Slot {
  unsigned long long status;
  unsigned long long unused[3];
};

// The state and the sum travel as one word, so no reader sees a new state with an old sum.
__device__ void post(Slot& slot, int state, int sum) {
  atomicExch(&slot.status,
             static_cast<unsigned long long>(state) << 32 | static_cast<unsigned>(sum));
}

// `volatile` makes each call load again, and not from a register or from this SM's cache.
__device__ Status peek(const volatile Slot& slot) {
  const unsigned long long word = slot.status;
  return {static_cast<int>(word), static_cast<int>(word >> 32)};
}

// Task 5 (stretch), first part: the 32 lanes of a warp call this together, and each gets the sum of
// all tiles before `tile`. Wait for a tile that has posted nothing, but never for a running total:
// it may be that no tile has one yet.
__device__ int look_back(const Slot* board, int tile) {
  int sum = 0;
  // BEGIN TASK 5
  const int lane = threadIdx.x % 32;
  unsigned running_lanes = 0;
  for (int other = tile - 1 - lane; running_lanes == 0; other -= 32) {
    Status status = {0, running_total};  // what lies before tile 0
    if (other >= 0) {
      do status = peek(board[other]);
      while (status.state == not_yet);
    }
    // The nearest running total includes all the tiles behind it.
    running_lanes = __ballot_sync(all_lanes, status.state == running_total);
    if (running_lanes == 0 || lane < __ffs(running_lanes)) sum += status.sum;
  }
  sum = __shfl_sync(all_lanes, scan_of_warp(sum), 31);
  // END TASK 5
  return sum;
}

// Given: the check tries look_back on boards of its own. A second warp posts one status late.
__global__ void try_look_back(Slot* board, int tile, int late_tile, Status late, int* sums) {
  if (threadIdx.x < 32) sums[threadIdx.x] = look_back(board, tile);
  if (threadIdx.x == 32) post(board[late_tile], late.state, late.sum);
}

void launch_try_look_back(Slot* board, int tile, int late_tile, Status late, int* sums) {
  try_look_back<<<1, 64>>>(board, tile, late_tile, late, sums);
  CUDA_CHECK_LAUNCH();
}

// Task 5, second part: scan the whole array in one pass, in which each tile looks back for its
// offset. Then make it as fast as you can. Keep the board in `scratch`, which is as in task 3.
// BEGIN TASK 5
constexpr unsigned tuned_threads = 512, tuned_warps = tuned_threads / 32;
// A warp takes 8 rows, one after the other. A row is one wide load by each of its lanes.
constexpr size_t rows_a_warp = 8, row_size = 128;
constexpr size_t tuned_tile_size = tuned_warps * rows_a_warp * row_size;

// Blocks start in no promised order. With tickets, every earlier tile has a block that is running.
__device__ int take_ticket(int* tickets) {
  __shared__ int ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(tickets, 1);
  __syncthreads();
  return ticket;
}

// Takes each warp's total, and gives it the sum of all values before its own.
__device__ int offset_of_warp(Slot* board, int tile, int warp_total) {
  __shared__ int of_warp[32];
  const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (lane == 0) of_warp[warp] = warp_total;
  __syncthreads();
  if (warp == 0) {
    const int total = lane < tuned_warps ? of_warp[lane] : 0;
    const int sum = scan_of_warp(total);
    if (lane == 31) post(board[tile], own_total, sum);  // first, so that no later tile waits for us
    const int earlier_tiles = look_back(board, tile);
    if (lane == 31) post(board[tile], running_total, earlier_tiles + sum);
    of_warp[lane] = earlier_tiles + sum - total;
  }
  __syncthreads();
  return of_warp[warp];
}

__global__ void __launch_bounds__(tuned_threads, 2)
    scan_tuned(const int* values, size_t n, int* sums, Slot* board, int* tickets) {
  const int tile = take_ticket(tickets);
  const size_t warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const size_t first = tile * tuned_tile_size + warp * rows_a_warp * row_size + 4 * lane;

  int4 held[rows_a_warp];
#pragma unroll
  for (size_t row = 0; row < rows_a_warp; ++row)
    held[row] = load_four(values, first + row * row_size, n);

  int carry = 0;
#pragma unroll
  for (int4& four : held) {
    const int4 own = scan_of_four(four);
    const int sum = scan_of_warp(own.w);
    four = plus(own, carry + sum - own.w);
    carry += __shfl_sync(all_lanes, sum, 31);
  }

  const int offset = offset_of_warp(board, tile, carry);
#pragma unroll
  for (size_t row = 0; row < rows_a_warp; ++row)
    store_four(sums, first + row * row_size, n, plus(held[row], offset));
}

void launch_scan_tuned(const int* values, size_t n, int* sums, int* scratch) {
  const unsigned tiles = blocks_for(n, tuned_tile_size);
  auto* board = reinterpret_cast<Slot*>(scratch);
  int* tickets = reinterpret_cast<int*>(board + tiles);
  CUDA_CHECK(cudaMemsetAsync(scratch, 0, tiles * sizeof(Slot) + sizeof(int)));
  scan_tuned<<<tiles, tuned_threads>>>(values, n, sums, board, tickets);
  CUDA_CHECK_LAUNCH();
}
// END TASK 5
