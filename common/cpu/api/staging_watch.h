// Finds out how the host's threads share the filling of pinned memory.
#pragma once

#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "trace/staging.h"

namespace cudacpu {

class StagingWatch {
 public:
  // Threads that may run together need not, least of all on a busy machine. So the first few
  // writes each wait a while for another thread's. Call this without the runtime's lock.
  void note_write(std::size_t bytes) {
    std::unique_lock<std::mutex> guard(lock_);
    seen_.bytes_written += bytes;
    if (pthread_equal(pthread_self(), caller_) == 0) seen_.bytes_by_other_threads += bytes;
    if (one_is_waiting_) {
      seen_.threads_overlap = true;
      other_wrote_.notify_one();
    } else if (!seen_.threads_overlap && waits_left_ > 0) {
      --waits_left_;
      one_is_waiting_ = true;
      other_wrote_.wait_for(guard, std::chrono::milliseconds(200),
                            [&] { return seen_.threads_overlap; });
      one_is_waiting_ = false;
    }
  }

  course::Staging seen() {
    const std::lock_guard<std::mutex> guard(lock_);
    return seen_;
  }

 private:
  const pthread_t caller_ = pthread_self();
  std::mutex lock_;
  std::condition_variable other_wrote_;
  course::Staging seen_;
  bool one_is_waiting_ = false;
  int waits_left_ = 3;
};

}  // namespace cudacpu
