#include "cases.h"

// divergent-barrier: waits at another
KERNEL(two_barriers, 1, 64) {
  if (T < 32) {
    atomicAdd(zeros, 1);
    __syncthreads();  // !
    ones[T] = 2;
  } else {
    fresh[T] = 1;
    __syncthreads();  // !
    atomicAdd(zeros + 1, 1);
  }
}

KERNEL(leaving_before_a_barrier, 1, 96) {
  __shared__ int cells[96];
  cells[T] = T;
  if (T >= 40) return;
  __syncthreads();
  zeros[T] = cells[39 - T];
}

// wrong-mask: is lane 8; 0x000000ff
KERNEL(caller_outside_its_mask, 1, 32) {
  zeros[T] = static_cast<int>(__ballot_sync(0xff, ones[T]));  // !
}

// wrong-mask: from lane 16; goes into a result
KERNEL(value_from_outside_the_mask, 1, 32) {
  if (T < 16) zeros[T] = __shfl_down_sync(0xffff, T, 1);  // !
}

KERNEL(value_from_outside_is_ignored, 1, 20) {
  int sum = ones[T];
  for (int by = 16; by > 0; by /= 2) {
    const int other = __shfl_down_sync(0xfffff, sum, by);
    if (T + by < 20) sum += other;
  }
  zeros[T] = sum;
}

// divergent-barrier: goes around it
KERNEL(barrier_inside_an_if, 1, 64) {
  for (int half = 32 * ones[n - 1]; half > 0; half /= 2) {
    if (T < half) {
      ones[T] += ones[T + half];
      __syncthreads();  // !
    }
  }
  if (T == 0) zeros[0] = ones[0];
}

// divergent-barrier: goes around it
KERNEL(some_threads_leave_the_loop_sooner, 1, 64) {
  int sum = 0;
#pragma unroll 1
  for (int i = T; i < 100; i += 64) {
    sum += ones[i];
    __syncthreads();  // !
  }
  zeros[T] = sum;
}

KERNEL(a_store_and_a_return_before_a_barrier, 1, 64) {
  __shared__ int cells[64];
  if (T >= 40) {
    zeros[T] = 0;
    return;
  }
  cells[T] = ones[T];
  __syncthreads();
  zeros[T] = cells[39 - T];
}

KERNEL(whole_blocks_go_around_a_barrier, 2, 64) {
  for (int i = T; i < 100; i += 64) zeros[I] += ones[i];
  if (blockIdx.x == 0) __syncthreads();
  fresh[I] = 1;
}
