// Finds the bytes behind a warp's addresses, checks them, and tells the observers.
#pragma once

#include <array>

#include "cpu/engine/warp.h"

namespace cudacpu {

class Reach {
 public:
  // Each active lane touches `bytes` at its value in in[0], plus the instruction's offset.
  Reach(const Step& step, Access kind, std::size_t bytes);

  const Run* begin() const { return runs_.data(); }
  const Run* end() const { return runs_.data() + count_; }

  // Calls visit(lane, pointer), in the order of the lanes.
  template <class Visit>
  void for_each(const Run& run, Visit visit) const {
    const Address to_host = offset_ + run.to_host;
    for (int lane = run.first_lane, end = run.end_lane; lane < end; ++lane)
      visit(lane, pointer_to(bases_[lane] + to_host));
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Run& run : *this) for_each(run, visit);
  }

 private:
  void add_lane_by_lane(const Step& step, Access kind, int first, int end);

  const u64* bases_;
  u64 offset_;
  std::size_t bytes_;
  int count_ = 0;
  std::array<Run, warp_size> runs_;
};

// The same for one lane and any number of bytes.
std::byte* reach_one(const Step& step, int lane, Access kind, Address address, std::size_t bytes,
                     std::size_t alignment = 1);

}  // namespace cudacpu
