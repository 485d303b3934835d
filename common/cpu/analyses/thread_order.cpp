#include "cpu/analyses/thread_order.h"

#include <algorithm>

namespace cudacpu {
namespace {

// A thread that swaps many words and restores none is filling a table, and holds no lock.
constexpr std::size_t most_locks_held = 8;

}  // namespace

Lanes lanes_known(const Clock& clock, std::uint64_t block, unsigned warp, Lanes lanes, Time time) {
  if (time < clock.at(key_of_block(block)) || time < clock.at(key_of_warp(block, warp)))
    return lanes;
  Lanes known = 0;
  for_each_lane(lanes, [&](int lane) {
    if (time < clock.at(key_of_thread(block, warp * warp_size + lane))) known |= Lanes{1} << lane;
  });
  return known;
}

void Knowledge::join(const Knowledge& other) {
  known.join(other.known);
  polled.join(other.polled);
  fenced_for_block.join(other.fenced_for_block);
  fenced_for_grid.join(other.fenced_for_grid);
}

bool Knowledge::is_same_as(const Knowledge& other) const {
  return known.is_same_as(other.known) && polled.is_same_as(other.polled) &&
         fenced_for_block.is_same_as(other.fenced_for_block) &&
         fenced_for_grid.is_same_as(other.fenced_for_grid);
}

void BlockOrder::start(std::uint64_t block) {
  block_ = block;
  if (std::exchange(now_, 1) != 1) warps_ = {};
  barrier_time_ = 0;
  unfenced_warps_ = 0;
  common_ = {};
  threads_.clear();
  at_barrier_.clear();
  if (!flags_.empty()) flags_ = {};
}

Order BlockOrder::order(const Moment& earlier, unsigned thread) const {
  const unsigned warp = thread / warp_size;
  const unsigned other_warp = earlier.thread / warp_size;
  if (all_know(warp, earlier.block, other_warp, earlier.time)) return Order::certain;
  if (earlier.block == block_ && other_warp == warp) {
    const auto& by_lane = warps_[warp].by_lane;
    if (earlier.thread == thread ||
        (!by_lane.empty() &&
         earlier.time < by_lane[thread % warp_size][earlier.thread % warp_size]))
      return Order::certain;
  }
  const auto has_it = [&](const Clock& clock) {
    const Lanes lane = Lanes{1} << earlier.thread % warp_size;
    return lanes_known(clock, earlier.block, other_warp, lane, earlier.time) != 0;
  };
  if (has_it(common_.known)) return Order::certain;
  const ThreadState* own = thread < threads_.size() ? &threads_[thread] : nullptr;
  if (own != nullptr && has_it(own->knowledge.known)) return Order::certain;
  if (own != nullptr && has_it(own->from_lock)) return Order::by_lock;
  const bool was_polled =
      has_it(common_.polled) || (own != nullptr && has_it(own->knowledge.polled));
  return was_polled ? Order::but_for_the_cache : Order::none;
}

bool BlockOrder::holds_lock(unsigned thread) const {
  return thread < threads_.size() && !threads_[thread].locks.empty() &&
         threads_[thread].fenced_since_locking;
}

void BlockOrder::learn_from_lock(unsigned thread) {
  threads_[thread].knowledge.known.join(threads_[thread].from_lock);
}

BlockOrder::ThreadState& BlockOrder::state_of(unsigned thread) {
  if (thread >= threads_.size()) threads_.resize(thread + 1);
  return threads_[thread];
}

// All that comes before a thread's next access. `own` stands for its own accesses.
Clock BlockOrder::past_of(unsigned thread, const Clock& own) const {
  const unsigned warp = thread / warp_size;
  const WarpTimes& times = warps_[warp];
  Clock past = common_.known;
  past.join(threads_[thread].knowledge.known);
  past.join(threads_[thread].from_lock);
  past.join(common_.polled);
  past.join(threads_[thread].knowledge.polled);
  past.join(own);
  if (barrier_time_ != 0) past.join({key_of_block(block_), barrier_time_});
  if (times.synced > barrier_time_) past.join({key_of_warp(block_, warp), times.synced});
  for (unsigned lane = 0; lane < times.by_lane.size(); ++lane) {
    const Time time = times.by_lane[thread % warp_size][lane];
    if (time > std::max(barrier_time_, times.synced))
      past.join({key_of_thread(block_, warp * warp_size + lane), time});
  }
  return past;
}

Knowledge BlockOrder::pooled(unsigned warp, Lanes lanes) const {
  Knowledge all;
  for_each_lane(lanes, [&](int lane) {
    const unsigned thread = warp * warp_size + lane;
    if (thread >= threads_.size()) return;
    all.join(threads_[thread].knowledge);
    all.known.join(threads_[thread].from_lock);
  });
  return all;
}

void BlockOrder::arrive(unsigned warp, unsigned barrier) {
  Knowledge& gathered = at_barrier_[barrier];
  gathered.join(pooled(warp, all_lanes));
  gathered.known.join({key_of_warp(block_, warp), ++now_});
}

void BlockOrder::open(unsigned barrier, std::uint32_t waiting_warps, bool whole_block) {
  if (whole_block) {
    barrier_time_ = ++now_;
    // When every warp has fenced all that it did, one entry for the block says as much as theirs.
    bool fences_as_one = false;
    Knowledge joined_last;  // the lanes of a warp mostly know the same
    for (ThreadState& state : threads_) {
      if (unfenced_warps_ == 0)
        fences_as_one |= !std::exchange(state.knowledge.fenced_for_grid, {}).empty();
      Knowledge own = std::exchange(state.knowledge, {});
      if (!own.is_same_as(joined_last)) common_.join(joined_last = std::move(own));
      common_.known.join(state.from_lock);
    }
    if (fences_as_one) common_.fenced_for_grid.join(past_of(0, {}));
  } else {
    for_each_lane(waiting_warps, [&](int warp) {
      for (int lane = 0; lane < warp_size; ++lane)
        state_of(warp * warp_size + lane).knowledge.join(at_barrier_[barrier]);
    });
  }
  at_barrier_.erase(barrier);
}

void BlockOrder::meet(const Meeting& meeting) {
  const unsigned warp = meeting.first_of_warp.warp();
  if (!meeting.orders_memory) {
    if (meeting.lanes == meeting.live) warps_[warp].met = ++now_;
    return;
  }
  for (Lanes left = meeting.lanes; left != 0;) {
    const Lanes group = meeting.masks[first_of(left)] | Lanes{1} << first_of(left);
    sync_lanes(warp, group);
    left &= ~group;
  }
}

void BlockOrder::sync_lanes(unsigned warp, Lanes lanes) {
  WarpTimes& times = warps_[warp];
  ++now_;
  if (lanes == all_lanes) {
    times.synced = now_;
  } else {
    times.by_lane.resize(warp_size);
    std::array<Time, warp_size> latest = {};
    for_each_lane(lanes, [&](int lane) {
      for (int other = 0; other < warp_size; ++other)
        latest[other] = std::max(latest[other], times.by_lane[lane][other]);
      latest[lane] = now_;
    });
    for_each_lane(lanes, [&](int lane) { times.by_lane[lane] = latest; });
  }
  if (warp * warp_size >= threads_.size()) return;
  const Knowledge all = pooled(warp, lanes);
  for_each_lane(lanes, [&](int lane) { state_of(warp * warp_size + lane).knowledge = all; });
}

void BlockOrder::fence(unsigned warp, Lanes lanes, bool within_block) {
  ++now_;
  // One entry stands for a warp that fences as a whole, which keeps clocks a 32nd of the size.
  const Clock of_warp = lanes == all_lanes ? Clock(key_of_warp(block_, warp), now_) : Clock();
  if (lanes == all_lanes && !within_block) unfenced_warps_ &= ~(1U << warp);
  Clock past;
  Clock known_before;
  for_each_lane(lanes, [&](int lane) {
    const unsigned thread = warp * warp_size + lane;
    ThreadState& state = state_of(thread);
    state.fenced_since_locking = true;
    if (!within_block) {
      state.knowledge.known.join(common_.polled);
      state.knowledge.known.join(state.knowledge.polled);
    }
    state.from_lock.join(std::exchange(state.locked_in_block, {}));
    if (!within_block) state.from_lock.join(std::exchange(state.locked_in_grid, {}));
    if (of_warp.empty()) {
      past = past_of(thread, {key_of_thread(block_, thread), now_});
    } else if (lane == 0 || !state.from_lock.empty() ||
               (within_block && !state.knowledge.polled.empty()) ||
               !state.knowledge.known.is_same_as(known_before)) {
      past = past_of(thread, of_warp);
      known_before = state.knowledge.known;
    }
    state.knowledge.fenced_for_block = past;
    if (!within_block) state.knowledge.fenced_for_grid = past;
  });
}

// A lock is a word that a thread swaps, and later gives its old value back.
bool BlockOrder::signal(const Signal& signal) {
  const unsigned thread = signal.thread.number;
  const Ordering ordering = signal.ordering;
  ThreadState& state = state_of(thread);
  if (signal.space == Space::global) note_global_access(thread / warp_size);
  const auto held = state.locks.find(signal.address);
  const bool fails = ordering.swaps && ordering.listens && signal.before == signal.after;
  const bool writes = signal.kind != reading && !fails;
  const bool unlocks = writes && held != state.locks.end() && held->second == signal.after;
  if (writes && held != state.locks.end()) {
    state.locks.erase(held);
  } else if (writes && ordering.swaps && ordering.listens) {
    if (state.locks.size() == most_locks_held) state.locks.erase(state.locks.begin());
    state.locks[signal.address] = signal.before;
    state.fenced_since_locking = ordering.acquires;
  }
  if (ordering.listens || signal.kind == reading) acquire(signal);
  if (writes) publish(signal, unlocks);
  if (unlocks && state.locks.empty()) state.from_lock = {};
  return unlocks;
}

// NVIDIA's own example takes a ticket from a counter, and reads on with no second fence. So only a
// lock, and a flag that is merely looked at, need one here.
void BlockOrder::acquire(const Signal& signal) {
  ThreadState& state = threads_[signal.thread.number];
  const bool only_looks = !signal.ordering.acquires && signal.before == signal.after;
  const auto read = [&](const Flags& flags, Clock& from_flag, Clock& until_fence) {
    const auto found = flags.find(signal.address);
    if (found == flags.end()) return;
    const auto& [clock, is_lock] = found->second;
    (!is_lock ? from_flag : signal.ordering.acquires ? state.from_lock : until_fence).join(clock);
  };
  read(flags_, state.knowledge.known, state.locked_in_block);
  if (signal.ordering.within_block) return;
  read(grid_flags_, only_looks ? state.knowledge.polled : state.knowledge.known,
       state.locked_in_grid);
}

void BlockOrder::publish(const Signal& signal, bool unlocks) {
  const unsigned thread = signal.thread.number;
  Knowledge fenced = threads_[thread].knowledge;
  if (signal.ordering.releases) {
    fenced.fenced_for_block = fenced.fenced_for_grid =
        past_of(thread, {key_of_thread(block_, thread), ++now_});
  }
  const auto write = [&](Flags& flags, Clock clock, const Clock& common) {
    clock.join(common);
    if (clock.empty() && !unlocks) return;
    Flag& flag = flags[signal.address];
    flag.clock.join(clock);
    flag.is_lock |= unlocks;
  };
  write(flags_, fenced.fenced_for_block, common_.fenced_for_block);
  if (signal.space == Space::global && !signal.ordering.within_block)
    write(grid_flags_, fenced.fenced_for_grid, common_.fenced_for_grid);
}

}  // namespace cudacpu
