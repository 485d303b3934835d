// What the warps of one block share: memory and barriers.
#pragma once

#include <array>
#include <vector>

#include "cpu/engine/grid_state.h"

namespace cudacpu {

constexpr unsigned named_barriers = 16;

struct Barrier {
  int arrived_warps = 0;
  int expected_warps = 0;  // 0: all that have not exited
  u32 votes = 0;
  u32 openings = 0;
  u32 votes_at_opening = 0;
  u32 waiting_warps = 0;  // a bit for each
};

struct BlockState {
  BlockState(const GridState& grid, unsigned seat) : grid(grid), seat(seat) {}

  const GridState& grid;
  const unsigned seat;
  u64 number = 0;
  Extent index;
  std::vector<std::byte> shared;
  std::array<Barrier, named_barriers + 8> barriers;  // then one for each warpgroup
  int live_warps = 0;
  int idle_rounds = 0;                // in which its warps did nothing but wait on barrier objects
  bool polled_global_memory = false;  // so it may be waiting for another block

  void arrive(Barrier& barrier, u32 threads) {
    ++barrier.arrived_warps;
    barrier.expected_warps = static_cast<int>(threads / warp_size);
    ++arrivals_;
    open_if_full(barrier);
  }

  void count_exit() {
    --live_warps;
    if (arrivals_ == 0) return;
    for (Barrier& barrier : barriers) open_if_full(barrier);
  }

  void reset_barriers() {
    if (std::exchange(arrivals_, 0) != 0) barriers = {};
  }

 private:
  void open_if_full(Barrier& barrier) const {
    const int needed = barrier.expected_warps != 0 ? barrier.expected_warps : live_warps;
    if (barrier.arrived_warps == 0 || barrier.arrived_warps < needed) return;
    if (const auto named = static_cast<unsigned>(&barrier - barriers.data());
        named < named_barriers) {
      grid.tell(&Observer::on_opening, seat, named, barrier.waiting_warps,
                __builtin_popcount(barrier.waiting_warps) == live_warps);
    }
    barrier = {0, 0, 0, barrier.openings + 1, barrier.votes};
  }

  u64 arrivals_ = 0;
};

}  // namespace cudacpu
