// The checks that only tasks 3 and 5 need.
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
  const char* advice =
      board.late != board.tile ? "wait for each status: peek again while its state is not_yet"
      : board.tile - board.running >= 32
          ? "if none of 32 slots has a running total, add them all up and go on to the 32 before "
            "them, as far as tile 0"
          : "add up the statuses as far back as the nearest running total or tile 0, and no "
            "further, and give every lane the sum. Mind that __ffs counts from 1, and lanes from 0";
  task.expect_match("look_back", sums.mismatch(), advice);
  task.stop_if_failed();
}

// In a whole scan it is chance how far a tile has to look, and on the CPU backend it is never far.
void looks_back(Task& task) {
  Job job(task);
  scan_whole(job, launch_scan_tuned, {1});  // an open task ends here
  const Board boards[] = {{0, 0, 0},    {1, 1, 1},   {9, 6, 9},   {5, 0, 5}, {50, 19, 50},
                          {50, 18, 50}, {99, 4, 99}, {70, 0, 70}, {9, 3, 6}, {60, 11, 10}};
  for (const Board board : boards) try_board(task, board);
}

double blocks_of_scan(Task& task, size_t n) {
  Job job(task);
  scan_whole(job, launch_scan_tuned, {n});
  const Trace launches = calls_of(task.trace().value_or(Trace{}), Op::kernel);
  return launches.empty() ? 0 : static_cast<double>(launches.back().blocks);
}

// The first and the last tile may save a post. Only a grid that grows with the array tells how many
// tiles there are.
void posts_twice_with_a_ticket(Task& task, const Work& /*work*/) {
  const double for_more = blocks_of_scan(task, 180000), blocks = blocks_of_scan(task, 130000);
  const double tiles = for_more > blocks ? blocks : 1;
  const auto a_tile = [=](const char* unit, PlainCount count) {
    return CountMetric{
        unit, [=](const LineCounts& counts) { return static_cast<double>(counts.*count) / tiles; }};
  };
  task.expect_accesses(
      {count_at_least("ticket", 1,
                      a_tile("tickets that are used, for each tile", &LineCounts::tickets),
                      "choose the tile by the value that atomicAdd returns, and not by blockIdx.x"),
       count_at_least(
           "decoupled", 2.5, a_tile("tickets and posts a tile", &LineCounts::global_atomics),
           "post a tile's own total before you call look_back, and its running total after"),
       count_at_least("decoupled", 1.5,
                      a_tile("tickets and posts a tile before its look-back",
                             &LineCounts::atomics_before_waiting),
                      "post a tile's own total before you call look_back, or each tile waits for "
                      "all that the one before does")});
}

// Here a tile has always posted before the next one peeks, so garbage on the board would not show.
Technique clears_its_board() {
  using Ranges = std::vector<KernelEffects::Bytes>;
  return {"cleared", [](const Trace& trace) -> Verdict {
            const Trace launches = calls_of(trace, Op::kernel);
            if (launches.empty() || launches.back().effects == nullptr) return {};
            const KernelEffects& scan = *launches.back().effects;
            Ranges only_written = scan.written, left = scan.written;
            for (const auto range : scan.read) only_written = without(only_written, range);
            for (const auto range : only_written) left = without(left, range);
            for (const Operation& earlier : trace) {
              if (earlier.op == Op::memset || earlier.op == Op::copy)
                left = without(left, {earlier.address, earlier.address + earlier.bytes});
              if (earlier.effects == nullptr || earlier.effects.get() == &scan) continue;
              for (const auto range : earlier.effects->written) left = without(left, range);
            }
            // Nobody peeks at the last tile's status.
            if (bytes_in(left) <= sizeof(Status)) return {};
            return Flaw{
                "a board that is cleared before each launch",
                text("the slots of ", bytes_in(left) / sizeof(Status),
                     " tiles are not, so on a GPU a tile may take garbage for a status"),
                "clear sizeof(Slot) bytes for each tile, and the ticket counter, with cudaMemset",
                launches.back().site};
          }};
}

// Its loop over the totals would hardly show in the counts, and yet take most of the time.
Technique has_no_lone_thread() {
  return {"teams", [](const Trace& trace) -> Verdict {
            for (const Operation& launch : calls_of(trace, Op::kernel)) {
              if (launch.blocks * launch.threads > 1) continue;
              return Flaw{"threads that share each pass", "this launch has one thread",
                          "scan the totals with a whole block, or by the same three passes",
                          launch.site};
            }
            return {};
          }};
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
