#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "cases.h"

namespace groups = cooperative_groups;

KERNEL(library_collectives, 2, 128) {
  __shared__ cub::BlockReduce<int, 128>::TempStorage for_sum;
  __shared__ cub::BlockScan<int, 128>::TempStorage for_scan;
  __shared__ int copied[128];
  const groups::thread_block block = groups::this_thread_block();
  groups::memcpy_async(block, copied, ones, sizeof copied);
  groups::wait(block);
  int value =
      groups::reduce(groups::tiled_partition<64>(block), copied[127 - T], groups::plus<int>());
  if (T % 3 == 0) value += groups::reduce(groups::coalesced_threads(), value, groups::plus<int>());
  cub::BlockScan<int, 128>(for_scan).InclusiveSum(value, value);
  const int sum = cub::BlockReduce<int, 128>(for_sum).Sum(value, 70);
  if (T == 0) zeros[blockIdx.x] = sum;
}

__global__ void swap_across_the_grid(int* cells) {
  for (int round = 0; round < 3; ++round) {
    const int other = cells[n - 1 - I];
    groups::this_grid().sync();
    cells[I] = other + I;
    groups::this_grid().sync();
  }
}

ON_HOST(grid_barrier) {
  void* arguments[] = {static_cast<void*>(&ones)};
  cudaLaunchCooperativeKernel(swap_across_the_grid, 4, 64, arguments);
}

__device__ int table[64 * n];

// It makes enough accesses for the check to drop them at each barrier.
__global__ void forget_one_barrier(int* copies, int round_without) {
  for (int round = 0; round < 3; ++round) {
    for (int k = 0; k < 64; ++k) table[64 * I + k] = round;
    if (round != round_without) groups::this_grid().sync();
    copies[I] = table[64 * ((I + 64) % n)];
    groups::this_grid().sync();
  }
}

void launch_without_barrier(int* copies, int round) {
  void* arguments[] = {static_cast<void*>(&copies), &round};
  cudaLaunchCooperativeKernel(forget_one_barrier, 4, 64, arguments);
}

ON_HOST(grid_barrier_in_every_round) { launch_without_barrier(zeros, -1); }

// race: a grid.sync() that every thread reaches
ON_HOST(between_two_grid_barriers) { launch_without_barrier(zeros, 1); }

__device__ unsigned arrivals;

__global__ void forget_one_fence(int* copies, unsigned round_without) {
  for (unsigned round = 0; round < 6; ++round) {
    if (round % 2 == 0) {
      for (int k = 0; k < 64; ++k) table[64 * I + k] = static_cast<int>(round);
    } else {
      copies[I] = table[64 * ((I + 64) % n)];
    }
    __syncthreads();
    if (T == 0) {
      if (round != round_without) __threadfence();
      atomicAdd(&arrivals, 1);
      while (atomicAdd(&arrivals, 0) < 4 * (round + 1)) continue;
      __threadfence();
    }
    __syncthreads();
  }
}

void launch_without_fence(int* copies, unsigned round) {
  void* arguments[] = {static_cast<void*>(&copies), &round};
  cudaLaunchCooperativeKernel(forget_one_fence, 4, 64, arguments);
}

ON_HOST(own_grid_barrier) { launch_without_fence(zeros, 6); }

// race: One of your own needs
ON_HOST(own_grid_barrier_lacks_a_fence) { launch_without_fence(zeros, 2); }
