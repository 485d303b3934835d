// Ends a kernel that never would, and early, one that is too large to finish in time.
#pragma once

#include <cstdint>
#include <optional>

#include "cpu/core/observer.h"

namespace cudacpu {

// Of the processor time that one core would need, so that the number of cores decides nothing.
struct Patience {
  double seconds = 0;       // for a kernel; 0 for no limit
  double long_seconds = 0;  // if not 0: for one that finishes a block within each `seconds`
};

class TimeLimit {
 public:
  TimeLimit(Patience patience, std::uint64_t blocks) : patience_(patience), blocks_(blocks) {}
  ~TimeLimit();
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;

  // Call at every loop, call and block. Reading the clock is slow, so it is rarely due.
  bool is_due() { return ++ticks_ % 2048 == 0; }
  void count_finished_block() { ++finished_; }
  std::uint64_t finished() const { return finished_; }

  // `blocks_left` is of the whole launch. Only a worker that knows it can find a kernel too large.
  std::optional<Incident> check(const Thread& running, std::optional<std::uint64_t> blocks_left);

  // These two hold after a kernel was found too large.
  double seconds_a_block() const;
  double seconds_needed() const { return seconds_a_block() * static_cast<double>(blocks_); }

 private:
  std::optional<Incident> check_long_kernel(const Thread& running, std::uint64_t blocks_left);

  Patience patience_;
  std::uint64_t blocks_;
  std::uint64_t finished_ = 0;
  unsigned ticks_ = 0;
  std::optional<double> start_;

  struct Milestone {
    double seconds = 0;
    std::uint64_t finished = 0;
  };
  Milestone first_, latest_;
  int percent_shown_ = -1;
};

}  // namespace cudacpu
