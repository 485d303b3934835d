// What the flags of a grid pass on of the work that its blocks have done.
#pragma once

#include <vector>

#include "cpu/analyses/thread_order.h"
#include "cpu/analyses/visit.h"

namespace cudacpu {

class HandOvers {
 public:
  // The block has set a flag that may pass on all that it did before `time`.
  void note_release(std::uint32_t block, Time time);

  // If not, and its block has ended, no thread can ever come to know of it.
  bool was_released(const Visit& visit) const {
    return visit.block < released_until_.size() && visit.time < released_until_[visit.block];
  }

  // A bit for each flag that passes the visit on. Unknown if there are more flags than bits, or if
  // one passes on only some of its lanes.
  Audience flags_that_know(const Visit& visit);

  // Whether there are flags, of which none is a lock and none passes on this access.
  bool leave_out(const Moment& access) const;

  Flags flags;

 private:
  // A quick test, since a search of the clocks for any old block misses the processor's cache.
  bool all_flags_know(const Visit& visit);

  std::vector<Time> released_until_;      // by block
  std::vector<Time> known_to_all_until_;  // by block
  std::size_t flags_asked_ = 0;
};

}  // namespace cudacpu
