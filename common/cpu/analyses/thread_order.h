// Which accesses of one thread come before those of another, by CUDA's rules.
//
// Each block has a time, which moves on whenever its threads synchronise. Barriers and __syncwarp
// need only a number for the block or the warp. Fences pass vector clocks through flags.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "cpu/analyses/clock.h"
#include "cpu/core/observer.h"

namespace cudacpu {

// A thread at the time of an access.
struct Moment {
  std::uint64_t block;
  unsigned thread;
  Time time;
};

// A clock has entries for whole blocks, for whole warps and for threads.
inline std::uint64_t key_of_block(std::uint64_t block) { return block << 11; }
inline std::uint64_t key_of_warp(std::uint64_t block, unsigned warp) {
  return block << 11 | (1 + warp);
}
inline std::uint64_t key_of_thread(std::uint64_t block, unsigned thread) {
  return block << 11 | 1024 | thread;
}

// Those of `lanes` whose accesses at `time` the clock knows of.
Lanes lanes_known(const Clock& clock, std::uint64_t block, unsigned warp, Lanes lanes, Time time);

// Who gets a lock first is chance, so a lock orders only what both threads did while holding it.
// A flag that was polled with no fence orders all but a load that the SM's cache may answer.
enum class Order { none, by_lock, but_for_the_cache, certain };

struct Knowledge {
  void join(const Knowledge& other);
  bool is_same_as(const Knowledge& other) const;

  Clock known;
  Clock polled;            // known from the next fence on
  Clock fenced_for_block;  // what the next flag that is set passes on
  Clock fenced_for_grid;
};

// By flag: what a thread that reads it comes to know.
struct Flag {
  Clock clock;
  bool is_lock = false;
};
using Flags = std::unordered_map<Address, Flag>;

class BlockOrder {
 public:
  explicit BlockOrder(Flags& grid_flags) : grid_flags_(grid_flags) {}

  void start(std::uint64_t block);
  Time now() const { return now_; }

  // A quick test: whether all of `warp` knows of what another warp, or itself, did at `time`.
  bool all_know(unsigned warp, std::uint64_t block, unsigned other_warp, Time time) const {
    return all_know_of_block(block, time) ||
           (block == block_ && warp == other_warp && time < warps_[warp].synced);
  }

  // The same for all of this block, and whatever any thread of `block` did at `time`.
  bool all_know_of_block(std::uint64_t block, Time time) const {
    return time < (block == block_ ? barrier_time_ : common_.known.at(key_of_block(block)));
  }

  // A shuffle or vote orders no memory, but the loads before it are over.
  bool has_met_since(unsigned warp, Time time) const { return time < warps_[warp].met; }

  Order order(const Moment& earlier, unsigned thread) const;
  bool holds_lock(unsigned thread) const;

  // The thread has read what an earlier holder of its lock wrote, so it may know that it came
  // later.
  void learn_from_lock(unsigned thread);

  void note_global_access(unsigned warp) { unfenced_warps_ |= 1U << warp; }
  void arrive(unsigned warp, unsigned barrier);
  void open(unsigned barrier, std::uint32_t waiting_warps, bool whole_block);
  void meet(const Meeting& meeting);
  void fence(unsigned warp, Lanes lanes, bool within_block);

  // Whether it gives up a lock.
  bool signal(const Signal& signal);

 private:
  struct WarpTimes {
    Time synced = 0;
    Time met = 0;
    // After __syncwarp of a part of the warp: by lane, how far it knows each other lane.
    std::vector<std::array<Time, warp_size>> by_lane = {};
  };

  struct ThreadState {
    Knowledge knowledge;
    std::map<Address, std::uint64_t> locks;  // with the value that each has when it is free
    bool fenced_since_locking = false;
    Clock locked_in_block;  // these two wait for a fence
    Clock locked_in_grid;
    Clock from_lock;
  };

  ThreadState& state_of(unsigned thread);
  Clock past_of(unsigned thread, const Clock& own) const;
  Knowledge pooled(unsigned warp, Lanes lanes) const;
  void sync_lanes(unsigned warp, Lanes lanes);
  void acquire(const Signal& signal);
  void publish(const Signal& signal, bool unlocks);

  Flags& grid_flags_;
  Flags flags_;
  std::uint64_t block_ = 0;
  Time now_ = 1;
  Time barrier_time_ = 0;
  std::uint32_t unfenced_warps_ = 0;  // with an access since their last fence for the grid
  std::array<WarpTimes, 32> warps_;
  Knowledge common_;                  // to all its threads
  std::vector<ThreadState> threads_;  // as far as any has signalled
  std::map<unsigned, Knowledge> at_barrier_;
};

}  // namespace cudacpu
