// Lab 4: the same copy is several times faster from memory that the system may not move.
//
//   scripts/lab check 4    checks your tasks
//   scripts/lab run 4      also measures, beside an H100
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "lab.h"

// Given: n floats of ordinary, pageable memory.
float* allocate_pageable(size_t n) { return static_cast<float*>(malloc(n * sizeof(float))); }

void free_pageable(float* values) { free(values); }

// Task 1: the same for pinned memory, which has its own pair of calls.
float* allocate_pinned(size_t n) {
  // BEGIN TASK 1
  float* values = nullptr;
  CUDA_CHECK(cudaMallocHost(&values, n * sizeof(float)));
  return values;
  // END TASK 1
}

void free_pinned(float* values) {
  // BEGIN TASK 1
  CUDA_CHECK(cudaFreeHost(values));
  // END TASK 1
}

// Task 2: copy n floats, and return the milliseconds it took by two events. Create the events
// here, and destroy them before you return.
float time_copy_ms(float* to, const float* from, size_t n, cudaMemcpyKind direction) {
  // BEGIN TASK 2
  cudaEvent_t start, stop;
  CUDA_CHECK(cudaEventCreate(&start));
  CUDA_CHECK(cudaEventCreate(&stop));

  CUDA_CHECK(cudaEventRecord(start));
  CUDA_CHECK(cudaMemcpy(to, from, n * sizeof(float), direction));
  CUDA_CHECK(cudaEventRecord(stop));
  CUDA_CHECK(cudaEventSynchronize(stop));

  float ms = 0;
  CUDA_CHECK(cudaEventElapsedTime(&ms, start, stop));
  CUDA_CHECK(cudaEventDestroy(start));
  CUDA_CHECK(cudaEventDestroy(stop));
  return ms;
  // END TASK 2
}

// Task 3: from samples to a figure. The median of an even count is the mean of the middle two; you
// may reorder the samples. A GB is 10^9 bytes.
float median(float* samples, int count) {
  // BEGIN TASK 3
  std::sort(samples, samples + count);
  return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
  // END TASK 3
}

double copy_gb_per_s(size_t n, double ms) {
  // BEGIN TASK 3
  const double bytes = static_cast<double>(n) * sizeof(float);
  return bytes / 1e9 / (ms / 1e3);
  // END TASK 3
}

// Task 4: pin memory that you already have, upload it, and unpin it. Pinning takes time, so then
// return the fewest copies after which it has paid for itself, or -1 if it never does.
void upload_registered(float* device, float* pageable, size_t n) {
  // BEGIN TASK 4
  const size_t bytes = n * sizeof(float);
  CUDA_CHECK(cudaHostRegister(pageable, bytes, cudaHostRegisterDefault));
  CUDA_CHECK(cudaMemcpy(device, pageable, bytes, cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaHostUnregister(pageable));
  // END TASK 4
}

int copies_to_pay_off(double pinning_ms, double pageable_copy_ms, double pinned_copy_ms) {
  // BEGIN TASK 4
  const double saved_each_time = pageable_copy_ms - pinned_copy_ms;
  if (saved_each_time <= 0) return -1;
  return static_cast<int>(std::ceil(pinning_ms / saved_each_time));
  // END TASK 4
}

// Task 5 (stretch): upload pageable data at nearly the pinned rate, without pinning it. `staging`
// is pinned already, holds `staging_n` floats, and may be much smaller than the data.
// BEGIN TASK 5
#include <atomic>
#include <thread>
#include <vector>

#include "copy_around_cache.h"

// The driver stages pageable data too, but on one thread, and one core cannot copy as fast as the
// link. Here every core does it. Each has two slots: it fills one while the other is uploaded.
// All uploads share the default stream, since the link carries one at a time anyway.
void upload_staged(float* device, const float* pageable, size_t n, float* staging,
                   size_t staging_n) {
  const size_t workers = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  const size_t slot_n = staging_n / (2 * workers) / 16 * 16;  // whole cache lines
  std::atomic<size_t> next_piece{0};
  int gpu = 0;
  CUDA_CHECK(cudaGetDevice(&gpu));

  const auto work = [&](float* slots) {
    CUDA_CHECK(cudaSetDevice(gpu));  // a new thread starts on device 0
    cudaEvent_t slot_is_free[2];
    for (cudaEvent_t& event : slot_is_free) {
      CUDA_CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    }

    for (int turn = 0;; turn = 1 - turn) {
      const size_t first = next_piece.fetch_add(slot_n);
      if (first >= n) break;
      const size_t count = std::min(slot_n, n - first);
      float* slot = slots + turn * slot_n;
      CUDA_CHECK(cudaEventSynchronize(slot_is_free[turn]));
      copy_around_cache(slot, pageable + first, count);
      CUDA_CHECK(
          cudaMemcpyAsync(device + first, slot, count * sizeof(float), cudaMemcpyHostToDevice));
      CUDA_CHECK(cudaEventRecord(slot_is_free[turn]));
    }

    for (cudaEvent_t event : slot_is_free) CUDA_CHECK(cudaEventDestroy(event));
  };

  std::vector<std::thread> threads(workers);
  for (size_t i = 0; i < workers; ++i) threads[i] = std::thread(work, staging + 2 * i * slot_n);
  for (std::thread& thread : threads) thread.join();
  CUDA_CHECK(cudaDeviceSynchronize());
}
// END TASK 5
