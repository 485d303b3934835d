#include "cpu/analyses/far_reach.h"

namespace cudacpu {

void FarReach::begin_launch() {
  last_stores_.clear();
  last_address_ = 0;
  has_ended_early_ = false;
}

void FarReach::on_access(const WarpAccess& access) {
  for (const Run& run : access) {
    if (run.buffer != nullptr && run.buffer->is_hollow &&
        run.end > run.buffer->bytes.begin + far_offset_) {
      reached_.insert(run.buffer);
    }
  }
  // A loop whose index wraps around starts again from the beginning, for ever.
  if (access.kind == writing) {
    const Store now{access.first_of_warp.block, access.first_of_warp.warp(), access.runs[0].begin};
    const Store last = std::exchange(last_stores_[access.operation], now);
    wraps_ |= last.block == now.block && last.warp == now.warp &&
              last.address > now.address + far_offset_ / 4;
    // Or the loop ends there: a warp that has strode across half of the way gives up.
    if (now.block != first_of_warp_.block || now.warp != first_of_warp_.warp ||
        last_address_ == 0) {
      has_ended_early_ |= last_address_ > first_of_warp_.address + far_offset_ / 4;
      first_of_warp_ = now;
    }
    last_address_ = now.address;
  }
  --accesses_left_;
  if (is_done()) throw Done{};
}

std::optional<bool> FarReach::answer() const {
  if (reached_.size() == arrays_) return true;
  return accesses_left_ == 0 && !wraps_ && !has_ended_early_ ? std::nullopt : std::optional(false);
}

// A grid may have far more blocks than it needs, so each try is a little nearer to its start.
std::vector<std::uint64_t> FarReach::blocks_to_try(std::uint64_t blocks) {
  std::vector<std::uint64_t> chosen;
  for (std::uint64_t end = blocks; end > 0; end -= end / 16 + 1) chosen.push_back(end - 1);
  return chosen;
}

}  // namespace cudacpu
