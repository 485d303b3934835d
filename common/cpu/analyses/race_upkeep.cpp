// When the check for races may join its records, or drop them.
#include <algorithm>
#include <bitset>

#include "cpu/analyses/races.h"

namespace cudacpu {

// Visits may be joined if every later thread will be ordered after all of them or after none. It
// can learn of a block that has ended only from a flag, or from a block that is still running.
[[gnu::noinline]] void RaceCheck::compact_history() {
  const bool only_flags_know = blocks_.size() == 1 && !blocks_[0]->has_signalled;
  std::bitset<4096> may_be_running;  // by the low bits of a block's number
  for (const auto& seated : blocks_) may_be_running[seated->number % may_be_running.size()] = true;
  global_.compact([&](const Visit& visit) {
    if (may_be_running[visit.block % may_be_running.size()]) return unknown_audience;
    if (!hand_overs_.was_released(visit)) return nobody;
    return only_flags_know ? hand_overs_.flags_that_know(visit) : unknown_audience;
  });
}

// After a barrier of the whole grid there is a moment when every block knows of every access.
void RaceCheck::forget_what_all_know(BlockHistory& block) {
  if (static_cast<double>(blocks_.size()) != launch_.grid.volume()) return;
  for (const auto& other : blocks_) {
    if (!block.order.all_know_of_block(other->number, other->last_global_access)) return;
  }
  block.accesses_known = global_accesses_;
  const auto knows_all = [&](const auto& other) {
    return other->accesses_known == global_accesses_;
  };
  if (std::all_of(blocks_.begin(), blocks_.end(), knows_all)) global_.forget_visits();
}

}  // namespace cudacpu
