// What the workers of one attempt at screening share.
#pragma once

#include <map>
#include <mutex>

#include "cpu/api/screening/undo_log.h"
#include "cpu/core/fresh_host_memory.h"
#include "cpu/engine/crew.h"

namespace cudacpu {

// How the threads use a buffer or a shared array. It counts as plain until an attempt shows
// otherwise.
enum class Sharing {
  plain,      // they only read it, only update it atomically, or write each byte at most once
  exclusive,  // each byte is one thread's, which is done with it before it goes on to others
  mixed,      // only here does it matter which thread did what
};

using Sharings = std::map<Address, Sharing>;  // by first address

class Ledger {
 public:
  explicit Ledger(Sharings& learnt) : learnt_(learnt), known_(learnt) {}

  Sharing sharing_of(Address memory) const {
    const auto found = known_.find(memory);
    return found == known_.end() ? Sharing::plain : found->second;
  }

  // Ends this attempt, so that the next knows better.
  [[noreturn]] void learn(Address memory, Sharing at_least) {
    const std::lock_guard guard(lock);
    learnt_[memory] = std::max(learnt_[memory], at_least);
    throw Doubt{};
  }

  bool has_learnt() const { return learnt_ != known_; }

  // Before a worker first touches a buffer in this way.
  void enter(const Buffer& buffer, Access kind) {
    std::unique_lock guard(lock);
    const bool is_plain = sharing_of(buffer.bytes.begin) == Sharing::plain;
    const auto [first_use, is_new] = first_uses_.try_emplace(&buffer, kind);
    // Later this would take a worker's stores for the host's.
    if (is_new && (kind != writing || !is_plain))
      notice_host_writes(buffer, {0, buffer.bytes.size()});
    if (!is_plain || first_use->second == kind) return;
    guard.unlock();
    learn(buffer.bytes.begin, Sharing::exclusive);
  }

  std::mutex lock;
  UndoLog undo_log;

 private:
  Sharings& learnt_;
  const Sharings known_;
  std::map<const Buffer*, Access> first_uses_;
};

}  // namespace cudacpu
