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
  // Your code here.
  // END TASK 1
}

void launch_scan_shared(const int* values, size_t n, int* sums) {
  // BEGIN TASK 1
  TODO();
  // END TASK 1
}

inline constexpr unsigned all_lanes = 0xffffffff;

// Task 2: scan each warp with __shfl_up_sync, and send only the warps' totals through shared
// memory: at most 40 wavefronts for 256 values. Write the scans of a warp and of a block as
// __device__ functions, since the later tasks need them too.
// BEGIN TASK 2
void launch_scan_shuffled(const int* values, size_t n, int* sums) { TODO(); }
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
void launch_scan_in_passes(const int* values, size_t n, int* sums, int* scratch) { TODO(); }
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
void launch_compact(const int* values, size_t n, int* kept, int* count, Workspace work) { TODO(); }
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
  // Your code here.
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
void launch_scan_tuned(const int* values, size_t n, int* sums, int* scratch) { TODO(); }
// END TASK 5
