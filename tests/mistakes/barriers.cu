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
