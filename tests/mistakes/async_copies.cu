#include <cuda_pipeline.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "cases.h"

// race: may still be filling; has not waited
KERNEL(copy_never_awaited, 1, 64) {
  __shared__ int cells[64];
  __pipeline_memcpy_async(cells + T, ones + T, sizeof(int));  // !
  __pipeline_commit();
  __syncthreads();
  zeros[T] = cells[63 - T];  // !
}

// race: has not committed
KERNEL(copy_never_committed, 1, 64) {
  __shared__ int cells[64];
  __pipeline_memcpy_async(cells + T, ones + T, sizeof(int));  // !
  __pipeline_wait_prior(0);
  zeros[T] = cells[T];  // !
}

// race: has not waited
KERNEL(copy_awaited_after_the_barrier, 1, 64) {
  __shared__ int cells[64];
  __pipeline_memcpy_async(cells + T, ones + T, sizeof(int));  // !
  __pipeline_commit();
  __syncthreads();
  __pipeline_wait_prior(0);
  zeros[T] = cells[63 - T];  // !
}

// race: has not waited
KERNEL(latest_batch_is_read, 1, 32) {
  __shared__ int cells[2][32];
  for (int batch = 0; batch < 2; ++batch) {
    __pipeline_memcpy_async(&cells[batch][T], ones + T, sizeof(int));  // !
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  zeros[T] = cells[1][T];  // !
}

KERNEL(earlier_batch_is_read, 2, 64) {
  __shared__ int cells[2][64];
  __pipeline_memcpy_async(&cells[0][T], ones + T, sizeof(int));
  __pipeline_commit();
  for (int round = 0; round < 3; ++round) {
    __pipeline_memcpy_async(&cells[(round + 1) % 2][T], ones + T, sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    zeros[I] += cells[round % 2][63 - T];
    __syncthreads();
  }
}

KERNEL(copies_padded_with_zeros, 1, 16) {
  __shared__ int4 cells[16];
  const int kept = T % 5;
  __pipeline_memcpy_async(cells + T, ones + 4 * T, sizeof(int4), (4 - kept) * sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  if (cells[T].x + cells[T].y + cells[T].z + cells[T].w != kept) __trap();
}

KERNEL(copies_awaited_by_the_libraries, 1, 64) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ __align__(8) char room[sizeof(Barrier)];
  __shared__ int cells[2][64];
  auto& barrier = *reinterpret_cast<Barrier*>(room);
  if (T == 0) init(&barrier, 64);
  __syncthreads();
  const cuda::aligned_size_t<4> one_int(sizeof(int));
  cuda::memcpy_async(&cells[0][T], ones + T, one_int, barrier);
  barrier.arrive_and_wait();
  auto pipeline = cuda::make_pipeline();
  pipeline.producer_acquire();
  cuda::memcpy_async(&cells[1][T], ones + T, one_int, pipeline);
  pipeline.producer_commit();
  pipeline.consumer_wait();
  zeros[T] = cells[0][63 - T] + cells[1][T];
}

// race: may still be filling; arrive_and_wait()
KERNEL(barrier_object_is_not_waited_for, 1, 64) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ __align__(8) char room[sizeof(Barrier)];
  __shared__ __align__(16) int cells[64];
  auto& barrier = *reinterpret_cast<Barrier*>(room);
  if (T == 0) init(&barrier, 64);
  __syncthreads();
  if (T == 0) cuda::memcpy_async(cells, ones, cuda::aligned_size_t<16>(sizeof cells), barrier);
  __syncthreads();
  zeros[T] = cells[T];  // !
}
