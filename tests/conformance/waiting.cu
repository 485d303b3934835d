// Threads that wait for each other, in a warp, a block or a grid.
#include <cooperative_groups.h>

#include <vector>

#include "conformance.h"

namespace cg = cooperative_groups;

namespace {

__global__ void count_under_a_lock(int* lock_and_count) {
  while (atomicCAS(lock_and_count, 0, 1) != 0) {
  }
  __threadfence();
  volatile int& count = lock_and_count[1];
  count = count + 1;
  __threadfence();
  atomicExch(lock_and_count, 0);
}

TEST_F(Cuda, LanesOfOneWarpTakeALockInTurn) {
  const Zeros<int> state(2);
  count_under_a_lock<<<3, 70>>>(state.data());
  EXPECT_EQ(state.download(), (std::vector<int>{0, 210}));
}

// Each block waits for the one after it, so no order of whole blocks would do.
__global__ void pass_back(volatile int* flags) {
  const unsigned block = blockIdx.x;
  if (threadIdx.x == 40) {
    while (block + 1 < gridDim.x && flags[block + 1] == 0) {
    }
    flags[block] = block + 1 < gridDim.x ? flags[block + 1] + 1 : 1;
  }
  __syncthreads();
}

TEST_F(Cuda, ResidentBlocksMayWaitForEachOther) {
  const Zeros<int> flags(20);
  pass_back<<<20, 64>>>(flags.data());
  EXPECT_EQ(flags.download()[0], 20);
}

__global__ void rotate(int* v, int steps) {
  const cg::grid_group grid = cg::this_grid();
  int value = static_cast<int>(grid.thread_rank());
  for (int step = 0; step < steps; ++step) {
    v[grid.thread_rank()] = value;
    grid.sync();
    value = v[(grid.thread_rank() + 50) % grid.size()];
    grid.sync();
  }
  v[grid.thread_rank()] = value;
}

TEST_F(Cuda, ACooperativeGridWaitsAsOne) {
  const Zeros<int> v(640);
  int* data = v.data();
  int steps = 3;
  void* arguments[] = {static_cast<void*>(&data), &steps};
  EXPECT_OK(cudaLaunchCooperativeKernel(rotate, 10, 64, arguments));
  EXPECT_EQ(v.download()[600], 110);
  EXPECT_EQ(cudaLaunchCooperativeKernel(rotate, 100000, 64, arguments),
            cudaErrorCooperativeLaunchTooLarge);
}

__global__ void hand_over(int* out) {
  __shared__ int mailbox[32];
  if (threadIdx.x >= 32) {
    mailbox[threadIdx.x - 32] = static_cast<int>(threadIdx.x);
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[threadIdx.x] = mailbox[31 - threadIdx.x];
  }
}

TEST_F(Cuda, ANamedBarrierLetsAProducerGoOn) {
  const Zeros<int> out(32);
  hand_over<<<1, 64>>>(out.data());
  EXPECT_EQ(out.download()[1], 62);
}

__global__ void note_active_lanes(unsigned* masks, int rounds) {
  unsigned value = threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    if (threadIdx.x % 4 == 0) masks[round] = __activemask();
    for (unsigned i = 0; i < threadIdx.x % 3; ++i) value = value * value + atomicAdd(&masks[3], 0);
  }
  masks[2] = __activemask();
  masks[4 + threadIdx.x] = value;
}

TEST_F(Cuda, LanesRejoinAfterABranchAndALoop) {
  const Zeros<unsigned> masks(36);
  note_active_lanes<<<1, 32>>>(masks.data(), 2);
  const std::vector<unsigned> seen = masks.download();
  EXPECT_EQ(seen[1], 0x11111111U);
  EXPECT_EQ(seen[2], 0xffffffffU);
}

__global__ void sum_tiles(int* sums, int n) {
  if (static_cast<int>(threadIdx.x) >= n) return;  // those that stay need not wait for these
  __syncthreads();
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  int sum = static_cast<int>(threadIdx.x);
  for (unsigned step = 4; step > 0; step /= 2) sum += tile.shfl_xor(sum, step);
  sums[tile.meta_group_rank()] = sum;
}

TEST_F(Cuda, TilesShuffleApartAndExitedThreadsAreNotAwaited) {
  const Zeros<int> sums(6);
  sum_tiles<<<1, 128>>>(sums.data(), 40);
  EXPECT_EQ(sums.download(), (std::vector<int>{28, 92, 156, 220, 284, 0}));
}

}  // namespace
