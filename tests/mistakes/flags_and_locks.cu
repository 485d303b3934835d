#include <cuda/atomic>

#include "cases.h"

__device__ int flag, lock;

__device__ void send(volatile int* data, int fence) {
  if (blockIdx.x == 0) {
    data[0] = 7;
    if (fence == 1) __threadfence_block();
    if (fence == 2) __threadfence();
    atomicExch(&flag, 1);
  } else {
    while (atomicAdd(&flag, 0) == 0) {
    }
    data[1] = data[0];
  }
}

// race: __threadfence()
KERNEL(flag_without_fence, 2, 1) { send(zeros, 0); }

// race: (not _block)
KERNEL(flag_with_block_fence, 2, 1) { send(zeros, 1); }

KERNEL(flag_with_fence, 2, 1) { send(zeros, 2); }

// Either block may be the careless one: the verdict must not depend on which runs first.
__device__ void locked_store(int* data, unsigned unfenced_take, unsigned unfenced_release) {
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  if (blockIdx.x != unfenced_take) __threadfence();
  data[0] += 1;
  if (blockIdx.x != unfenced_release) __threadfence();
  atomicExch(&lock, 0);
}

// race: after it is taken
KERNEL(block_0_takes_lock_unfenced, 2, 1) { locked_store(zeros, 0, 9); }

// race: after it is taken
KERNEL(block_1_takes_lock_unfenced, 2, 1) { locked_store(zeros, 1, 9); }

// race: before it is set or released
KERNEL(block_0_releases_unfenced, 2, 1) { locked_store(zeros, 9, 0); }

// race: before it is set or released
KERNEL(block_1_releases_unfenced, 2, 1) { locked_store(zeros, 9, 1); }

// race: keep both accesses under it
KERNEL(store_after_the_lock, 2, 1) {
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  zeros[blockIdx.x] = ones[0];  // !
  __threadfence();
  atomicExch(&lock, 0);
  if (blockIdx.x == 0) ones[0] = 2;  // !
}

KERNEL(lock_for_each_thread, 3, 40) { locked_store(zeros, 9, 9); }

KERNEL(lock_for_the_block, 4, 64) {
  while (T == 0 && atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  __syncthreads();
  zeros[T] += 1;
  __threadfence();
  __syncthreads();
  if (T == 0) atomicExch(&lock, 0);
}

KERNEL(queue_under_a_lock, 4, 1) {
  ones[I] = I;
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  const int earlier = zeros[0];
  zeros[0] = I + 1;
  __threadfence();
  atomicExch(&lock, 0);
  if (earlier != 0) fresh[I] = ones[earlier - 1];
}

// race: call __threadfence() after the wait
KERNEL(volatile_flag_with_no_fence_after_it, 2, 1) {
  volatile int* ready = &flag;
  if (I == 0) {
    zeros[0] = 7;  // !
    __threadfence();
    *ready = 1;
  }
  while (*ready == 0) {
  }
  fresh[I] = zeros[0];  // !
}

KERNEL(volatile_flag, 2, 64) {
  volatile int* ready = &flag;
  if (I == 0) {
    zeros[0] = 7;
    __threadfence();
    *ready = 1;
  }
  while (*ready == 0) {
  }
  __threadfence();
  fresh[I] = zeros[0];
}

KERNEL(release_and_acquire, 2, 1) {
  const cuda::atomic_ref<int, cuda::thread_scope_device> ready(flag);
  if (I == 0) {
    zeros[0] = 7;
    ready.store(1, cuda::memory_order_release);
  }
  while (ready.load(cuda::memory_order_acquire) == 0) {
  }
  fresh[I] = zeros[0];
}

KERNEL(last_block_done, 4, 64) {
  __shared__ bool is_last;
  zeros[I] = I;
  __threadfence();
  __syncthreads();
  if (T == 0) is_last = atomicAdd(&flag, 1) == 3;
  __syncthreads();
  if (!is_last) return;
  zeros[T] += zeros[T + 64] + zeros[T + 128] + zeros[T + 192];
  if (T == 5) flag = 0;
}

__device__ void last_block_reads(int* data, bool fences_first, bool fences_after) {
  __shared__ bool is_last;
  if (fences_first) __threadfence();
  data[I] = 1;
  if (fences_after) __threadfence();
  __syncthreads();
  if (T == 0) is_last = atomicAdd(&flag, 1) == 2;
  __syncthreads();
  if (is_last) data[I] += data[T] + data[64 + T];
}

KERNEL(ticket_after_every_fence, 3, 64) { last_block_reads(zeros, false, true); }

// race: A fence before the store does not cover it
KERNEL(ticket_with_the_store_after_the_fence, 3, 64) { last_block_reads(zeros, true, false); }

// race: Every thread that stores must call __threadfence()
KERNEL(ticket_with_one_block_unfenced, 3, 64) { last_block_reads(zeros, false, blockIdx.x != 1); }

// race: thread 32 of block 1; Every thread that stores must call __threadfence()
KERNEL(ticket_with_one_warp_unfenced, 3, 64) { last_block_reads(zeros, false, I / 32 != 3); }
