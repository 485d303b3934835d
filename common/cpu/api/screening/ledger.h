// What the workers of one attempt at screening share.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "cpu/api/screening/undo_log.h"
#include "cpu/core/fresh_host_memory.h"
#include "cpu/engine/crew.h"

namespace cudacpu {

// A buffer or a shared array is plain while threads only read it, only update it atomically, or
// write each byte at most once. That cannot race, so it does not matter which thread did what. Any
// other is mixed. A memory counts as plain until an attempt shows otherwise.
class Ledger {
 public:
  // `mixed` has the first address of each.
  explicit Ledger(std::set<Address>& mixed) : mixed_(mixed), known_at_start_(mixed) {}

  bool is_mixed(Address memory) const { return known_at_start_.count(memory) != 0; }

  // Ends this attempt, so that the next knows better.
  [[noreturn]] void found_mixed(Address memory) {
    const std::lock_guard guard(lock);
    mixed_.insert(memory);
    throw Doubt{};
  }

  bool has_learnt() const { return mixed_.size() > known_at_start_.size(); }

  // Before a worker first touches a buffer in this way.
  void enter(const Buffer& buffer, Access kind) {
    std::unique_lock guard(lock);
    const bool is_plain = !is_mixed(buffer.bytes.begin);
    const auto [first_use, is_new] = first_uses_.try_emplace(&buffer, kind);
    // Later this would take a worker's stores for the host's.
    if (is_new && (kind != writing || !is_plain))
      notice_host_writes(buffer, {0, buffer.bytes.size()});
    if (!is_plain || first_use->second == kind) return;
    guard.unlock();
    found_mixed(buffer.bytes.begin);
  }

  std::mutex lock;
  UndoLog undo_log;

 private:
  std::set<Address>& mixed_;
  const std::set<Address> known_at_start_;
  std::map<const Buffer*, Access> first_uses_;
};

}  // namespace cudacpu
