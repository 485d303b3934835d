// Ends a kernel that never would, and early, one that is too large to finish in time.
#pragma once

#include <cstdint>
#include <optional>

#include "cpu/core/observer.h"

namespace cudacpu {

class TimeLimit {
 public:
  TimeLimit(double seconds, std::uint64_t blocks) : seconds_(seconds), blocks_(blocks) {}

  // Call at every loop, call and block. Reading the clock is slow, so it is rarely due.
  bool is_due() { return ++ticks_ % 2048 == 0; }
  void count_finished_block() { ++finished_; }

  std::optional<Incident> check(const Thread& running);

 private:
  double seconds_;
  std::uint64_t blocks_;
  std::uint64_t finished_ = 0;
  unsigned ticks_ = 0;
  std::optional<double> start_;
  std::uint64_t finished_at_last_check_ = 0;
  double last_progress_ = 0;
};

}  // namespace cudacpu
