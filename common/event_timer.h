// Times the work queued on one stream, by the GPU's own clock.
//
//   EventTimer timer(stream);
//   timer.start();
//   kernel<<<blocks, threads, 0, stream>>>(...);
//   float ms = timer.stop_ms();
#pragma once

#include "cuda_check.h"

class EventTimer {
 public:
  explicit EventTimer(cudaStream_t stream = nullptr) : stream_(stream) {
    CUDA_CHECK(cudaEventCreate(&start_));
    CUDA_CHECK(cudaEventCreate(&stop_));
  }

  ~EventTimer() {
    // A destructor has nobody to report to, and an earlier check has named any real error.
    (void)cudaEventDestroy(start_);
    (void)cudaEventDestroy(stop_);
  }

  EventTimer(const EventTimer&) = delete;
  EventTimer& operator=(const EventTimer&) = delete;

  void start() { CUDA_CHECK(cudaEventRecord(start_, stream_)); }

  // Waits for the work queued since start().
  float stop_ms() {
    CUDA_CHECK(cudaEventRecord(stop_, stream_));
    CUDA_CHECK(cudaEventSynchronize(stop_));
    float ms = 0;
    CUDA_CHECK(cudaEventElapsedTime(&ms, start_, stop_));
    return ms;
  }

 private:
  cudaStream_t stream_;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};
