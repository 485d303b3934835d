#include "cpu/engine/crew.h"

#include <cmath>

namespace cudacpu {

// The chunks must not depend on the number of workers: each starts with fresh registers.
Crew::Crew(u64 blocks)
    : blocks_(blocks),
      chunk_size_(std::max<u64>(1, static_cast<u64>(std::sqrt(static_cast<double>(blocks)) / 2))),
      end_(blocks) {}

std::optional<Crew::Chunk> Crew::claim() {
  const std::lock_guard guard(lock_);
  if (next_ >= end_) return std::nullopt;
  const Chunk chunk{next_, std::min(next_ + chunk_size_, blocks_)};
  running_.insert(std::exchange(next_, chunk.end));
  return chunk;
}

void Crew::finish(Chunk chunk) {
  const std::lock_guard guard(lock_);
  running_.erase(chunk.begin);
  changed_.notify_all();
}

bool Crew::is_earliest(Chunk chunk) {
  const std::lock_guard guard(lock_);
  return *running_.begin() == chunk.begin;
}

void Crew::wait_for_all_before(Chunk chunk) {
  std::unique_lock guard(lock_);
  changed_.wait(guard, [&] { return is_dismissed(chunk) || *running_.begin() == chunk.begin; });
  if (is_dismissed(chunk)) throw Dismissal{};
}

void Crew::dismiss_from(u64 place) {
  const std::lock_guard guard(lock_);
  end_ = std::min<u64>(end_, place);
  changed_.notify_all();
}

u64 Crew::unclaimed() {
  const std::lock_guard guard(lock_);
  return blocks_ - next_;
}

bool Worker::claim() {
  const std::optional<Crew::Chunk> next = crew.claim();
  if (next) chunk = *next;
  has_turn_ = next && crew.is_earliest(chunk);
  return next.has_value();
}

void Worker::finish() {
  if (!pending.empty()) take_turn();
  crew.finish(chunk);
}

void Worker::take_turn() {
  if (has_turn_) return;
  crew.wait_for_all_before(chunk);
  has_turn_ = true;
  for (const PendingUpdate& each : pending) each.apply(each);
  pending.clear();
}

void Worker::check_in() {
  if (crew.is_dismissed(chunk)) throw Dismissal{};
  if (is_first && crew.call_for_help) std::exchange(crew.call_for_help, nullptr)();
}

}  // namespace cudacpu
