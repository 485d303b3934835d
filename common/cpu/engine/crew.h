// Shares a launch's blocks out among several workers, each on a thread of its own.
//
// They take chunks of blocks in the order in which a lone worker would run them. What depends on
// that order, such as a print or an atomic sum, happens only when all earlier chunks are done.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>

#include "cpu/engine/routine.h"
#include "cpu/engine/shortcuts.h"

namespace cudacpu {

// Thrown by a worker that cannot tell what a lone worker with all checks would have made of it.
struct Doubt {};

// Thrown at a worker whose blocks no longer matter.
struct Dismissal {};

class Crew {
 public:
  // The places of some blocks in the order of running.
  using Chunk = Range;

  explicit Crew(u64 blocks);

  std::optional<Chunk> claim();
  void finish(Chunk chunk);
  bool is_earliest(Chunk chunk);
  void wait_for_all_before(Chunk chunk);
  void dismiss_from(u64 place);
  bool is_dismissed(Chunk chunk) const { return chunk.begin >= end_; }
  u64 unclaimed();

  // The first worker calls this once the launch has proved worth more threads.
  std::function<void()> call_for_help;

 private:
  const u64 blocks_;
  const u64 chunk_size_;
  std::mutex lock_;
  std::condition_variable changed_;
  u64 next_ = 0;
  std::set<u64> running_;
  std::atomic<u64> end_;
};

// An atomic whose result nobody reads, so that it can be applied later.
struct PendingUpdate {
  void (*apply)(const PendingUpdate&);
  AtomicUpdate update;
  std::byte* target;
  u64 operand;
};

class Worker {
 public:
  Worker(Crew& crew, bool is_first) : crew(crew), is_first(is_first) {}

  bool claim();
  void finish();

  // Waits until all earlier chunks are done, and applies the pending updates.
  void take_turn();
  bool may_defer() const { return !has_turn_ && pending.size() < most_pending; }

  // Call every so often.
  void check_in();

  Crew& crew;
  const bool is_first;
  Crew::Chunk chunk;
  Shortcuts shortcuts;
  std::vector<PendingUpdate> pending;

 private:
  static constexpr std::size_t most_pending = 1 << 18;

  bool has_turn_ = false;
};

}  // namespace cudacpu
