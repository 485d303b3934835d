// How much else was touched since some memory was last used. That decides whether a cache has it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

namespace course::model {

struct UsedRange {
  std::uint64_t begin = 0, end = 0;
  double bytes = 0;  // those of them that were touched
};

class RecentUse {
 public:
  // Counts all that the last user touched, as in a loop that repeats it.
  std::optional<double> bytes_since(std::uint64_t begin, std::uint64_t end) const {
    double bytes = 0;
    for (const std::vector<UsedRange>& use : uses_) {
      bool found = false;
      for (const UsedRange& range : use) {
        bytes += range.bytes;
        found |= range.begin < end && begin < range.end;
      }
      if (found) return bytes;
    }
    return std::nullopt;
  }

  // What one kernel or copy touched.
  void add(const std::vector<UsedRange>& use) {
    forget(use);
    uses_.push_front(use);
    if (uses_.size() > most_uses) uses_.pop_back();
  }

  void forget(const std::vector<UsedRange>& use) {
    const auto is_used_again = [&](const UsedRange& old) {
      return std::any_of(use.begin(), use.end(), [&](const UsedRange& now) {
        return now.begin <= old.begin && old.end <= now.end;
      });
    };
    for (std::vector<UsedRange>& old : uses_)
      old.erase(std::remove_if(old.begin(), old.end(), is_used_again), old.end());
    const auto is_empty = [](const std::vector<UsedRange>& old) { return old.empty(); };
    uses_.erase(std::remove_if(uses_.begin(), uses_.end(), is_empty), uses_.end());
  }

 private:
  static constexpr std::size_t most_uses = 256;

  std::deque<std::vector<UsedRange>> uses_;  // the newest first
};

}  // namespace course::model
