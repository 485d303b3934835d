// The checks that only task 5 needs.
#pragma once

#include "jobs.h"

namespace {
using namespace course;

// Tiles before `running` have posted running totals, and the others only their own. Tile `late`
// posts while the look-back is under way.
struct Board {
  int tile, running, late;
};

void try_board(Task& task, Board board) {
  const auto total_of_tile = random_whole<int>(task.seed() + board.tile, -900000, 700000);
  std::vector<Status> statuses;
  std::vector<int> before{0};
  for (int tile = 0; tile <= board.tile; ++tile) {
    before.push_back(before.back() + total_of_tile(tile));
    statuses.push_back(tile < board.running ? Status{before.back(), running_total}
                                            : Status{total_of_tile(tile), own_total});
  }
  const Status late = std::exchange(statuses[board.late], {0, not_yet});
  const InputArray<Slot> slots(statuses.size(), [&](size_t tile) {
    Slot slot{};
    std::memcpy(&slot.status, &statuses[tile], sizeof slot.status);
    return slot;
  });
  OutputArray<int> sums(32, [&](size_t) { return before[board.tile]; });
  sums.name =
      text("the lanes' results of look_back for tile ", board.tile, " (",
           board.running == 0 ? "there is no running total"
                              : text("the nearest running total is tile ", board.running - 1, "'s"),
           board.late == board.tile ? "" : text(", and tile ", board.late, " posts late"), ")");
  sums.reset();
  launch_try_look_back(slots.data(), board.tile, board.late, late, sums.data());
  task.expect_match("look_back", sums.mismatch(),
                    "wait for each status, add them up as far back as the nearest running total "
                    "or tile 0, and give every lane the sum");
  task.stop_if_failed();
}

// In a whole scan it is chance how far a tile has to look, and on the CPU backend it is never far.
void looks_back(Task& task, const Work& /*work*/) {
  for (const Board board : {Board{0, 0, 0},
                            {1, 1, 1},
                            {9, 6, 9},
                            {5, 0, 5},
                            {50, 19, 50},
                            {50, 18, 50},
                            {99, 4, 99},
                            {70, 0, 70},
                            {9, 3, 6},
                            {60, 11, 10}})
    try_board(task, board);
}

// Bytes, and not sectors, since a tile that waits loads the same status many times.
Technique reads_in_one_pass(size_t n) {
  return {"one_pass", [=](const Trace& trace) -> Verdict {
            size_t read = 0;
            for (const Operation& launch : calls_of(trace, Op::kernel)) {
              if (launch.effects != nullptr) read += bytes_in(launch.effects->read);
              if (read <= 6 * n) continue;
              return Flaw{"one kernel that reads the values", "a second kernel reads as much again",
                          "let each block keep its tile while it looks back for its offset",
                          launch.site};
            }
            return {};
          }};
}

}  // namespace
