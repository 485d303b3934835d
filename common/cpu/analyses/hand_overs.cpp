#include "cpu/analyses/hand_overs.h"

#include <algorithm>
#include <utility>

namespace cudacpu {

void HandOvers::note_release(std::uint32_t block, Time time) {
  if (block >= released_until_.size()) released_until_.resize(2 * std::size_t{block} + 1);
  released_until_[block] = time;
}

// A flag forgets nothing, so an answer holds until there is a new flag.
bool HandOvers::all_flags_know(const Visit& visit) {
  if (std::exchange(flags_asked_, flags.size()) != flags.size()) known_to_all_until_.clear();
  if (visit.block >= known_to_all_until_.size())
    known_to_all_until_.resize(2 * std::size_t{visit.block} + 1);
  Time& until = known_to_all_until_[visit.block];
  if (visit.time < until) return true;
  until = ~Time{0};
  for (const auto& [address, flag] : flags)
    until = std::min(until, flag.clock.at(key_of_block(visit.block)));
  return visit.time < until;
}

Audience HandOvers::flags_that_know(const Visit& visit) {
  if (flags.size() > 63) return unknown_audience;
  if (all_flags_know(visit)) return (Audience{1} << flags.size()) - 1;
  const Lanes lanes = visit.lanes();
  Audience knowing = nobody;
  for (const auto& [address, flag] : flags) {
    const Lanes known = lanes_known(flag.clock, visit.block, visit.warp, lanes, visit.time);
    if (known != 0 && known != lanes) return unknown_audience;
    knowing = knowing << 1 | (known != 0 ? 1 : 0);
  }
  return knowing;
}

bool HandOvers::leave_out(const Moment& access) const {
  const Lanes lane = Lanes{1} << access.thread % warp_size;
  return !flags.empty() && std::none_of(flags.begin(), flags.end(), [&](const auto& flag) {
    const auto& [clock, is_lock] = flag.second;
    return is_lock ||
           lanes_known(clock, access.block, access.thread / warp_size, lane, access.time) != 0;
  });
}

}  // namespace cudacpu
