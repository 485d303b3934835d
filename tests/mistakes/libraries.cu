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

__global__ void forget_one_barrier(int* cells, int* copies) {
  groups::this_grid().sync();
  cells[I] = I;
  copies[I] = cells[(I + 64) % n];
  groups::this_grid().sync();
}

// race: a grid.sync() that every thread reaches
ON_HOST(between_two_grid_barriers) {
  void* arguments[] = {static_cast<void*>(&ones), static_cast<void*>(&zeros)};
  cudaLaunchCooperativeKernel(forget_one_barrier, 4, 64, arguments);
}
