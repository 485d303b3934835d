// Threads that stand by for work on the host. Starting a dozen new ones takes about as long as
// uploading 20 MB, so a fast upload cannot afford to.
//
//   host_threads().start([&] { ... });    every thread runs this
//   host_threads().wait();
#pragma once

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

class HostThreads {
 public:
  explicit HostThreads(unsigned count) : count_(count) {
    for (unsigned i = 0; i < count; ++i) std::thread([this] { serve(); }).detach();
  }

  unsigned count() const { return count_; }

  // Returns at once. Call wait() before the next start(), and before what `job` uses goes away.
  void start(std::function<void()> job) {
    const std::lock_guard<std::mutex> guard(lock_);
    job_ = std::move(job);
    ++jobs_started_;
    busy_ = count_;
    has_job_.notify_all();
  }

  void wait() {
    std::unique_lock<std::mutex> guard(lock_);
    all_done_.wait(guard, [this] { return busy_ == 0; });
  }

 private:
  void serve() {
    std::unique_lock<std::mutex> guard(lock_);
    for (unsigned jobs_done = 0;; ++jobs_done) {
      has_job_.wait(guard, [&] { return jobs_started_ != jobs_done; });
      guard.unlock();
      job_();
      guard.lock();
      if (--busy_ == 0) all_done_.notify_one();
    }
  }

  const unsigned count_;
  std::mutex lock_;
  std::condition_variable has_job_, all_done_;
  std::function<void()> job_;
  unsigned jobs_started_ = 0;
  unsigned busy_ = 0;
};

// One for each core but the caller's, up to 15. They last as long as the program.
inline HostThreads& host_threads() {
  static auto* const threads =
      new HostThreads(std::clamp(std::thread::hardware_concurrency(), 2U, 16U) - 1);
  return *threads;
}
