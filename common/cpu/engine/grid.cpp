#include "cpu/engine/grid.h"

#include <algorithm>
#include <cmath>
#include <list>

#include "base/text.h"
#include "cpu/engine/addresses.h"
#include "cpu/engine/warp.h"

namespace cudacpu {
namespace {

// Blocks may wait for each other only while all fit on the card. This is an H100's room.
constexpr std::size_t most_resident_warps = 132 * 64;

// A loop that waits on a barrier object may give up by itself, so it gets some thousand tries.
constexpr int most_idle_rounds = 8192;

class Block {
 public:
  Block(GridState& grid, int warps, unsigned seat) : grid_(grid), state_(grid, seat) {
    warps_.reserve(warps);
    for (int number = 0; number < warps; ++number) warps_.emplace_back(grid, state_, number);
    state_.shared.resize(grid.request.kernel->shared_arrays[dynamic_shared_zone].offset +
                         grid.request.launch.dynamic_shared_bytes);
  }

  void start(u64 number) {
    state_.number = number;
    state_.index = grid_.request.launch.grid.position_of(number);
    state_.live_warps = static_cast<int>(warps_.size());
    state_.reset_barriers();
    state_.idle_rounds = 0;
    // These bytes read as NaN or -1, so a kernel that counts on zeros shows it.
    std::fill(state_.shared.begin(), state_.shared.end(), std::byte{0xff});
    for (Warp& warp : warps_) warp.start();
    grid_.tell(&Observer::on_block_start,
               Thread{&grid_.request.launch, number, 0, state_.seat, nullptr},
               state_.shared.size());
  }

  // Whether it has finished. If not, it seems to wait for another block, or it `gives_way` where
  // a barrier opens after a look at a flag.
  bool run(bool gives_way = false) {
    state_.polled_global_memory = false;
    while (state_.live_warps > 0) {
      Progress most = Progress::none;
      for (Warp& warp : warps_) {
        const Progress made = warp.run();
        if (made == Progress::some || (made == Progress::spun && !warp.failed_wait))
          state_.idle_rounds = 0;
        most = std::max(most, made);
        if (gives_way && state_.polled_global_memory && made == Progress::some &&
            warp.is_at_open_barrier())
          return false;
      }
      if (most == Progress::none) fail_as_deadlocked();
      if (++state_.idle_rounds > most_idle_rounds) fail_at_barrier_object();
      if (most == Progress::spun && state_.polled_global_memory) return false;
    }
    grid_.time_limit.count_finished_block();
    --grid_.unfinished_blocks;
    return true;
  }

 private:
  [[noreturn]] void fail_as_deadlocked() {
    const auto stuck =
        std::find_if(warps_.begin(), warps_.end(), [](Warp& warp) { return warp.live() != 0; });
    grid_.fail(stuck->endless_wait());
  }

  [[noreturn]] void fail_at_barrier_object() {
    std::vector<FailedWait> waits;
    for (const Warp& warp : warps_) {
      if (warp.failed_wait) waits.push_back(*warp.failed_wait);
    }
    grid_.fail(endless_wait_among(waits));
  }

  GridState& grid_;
  BlockState state_;
  std::vector<Warp> warps_;
};

// Returns how many warps a block has.
int number_threads(GridState& grid) {
  const Extent block = grid.request.launch.block;
  const int warps = (static_cast<int>(block.volume()) + warp_size - 1) / warp_size;
  const auto threads = static_cast<std::size_t>(warps) * warp_size;
  for (std::vector<u32>& along : grid.thread_index) along.resize(threads);
  Extent position{0, 0, 0};
  for (std::size_t thread = 0; thread < threads; ++thread) {
    grid.thread_index[0][thread] = position.x;
    grid.thread_index[1][thread] = position.y;
    grid.thread_index[2][thread] = position.z;
    // Counting on, since divisions would be a twentieth of a tiny launch.
    if (++position.x < block.x) continue;
    position.x = 0;
    if (++position.y < block.y) continue;
    position.y = 0;
    ++position.z;
  }
  return warps;
}

// Neighbours swap places, so that a program which counts on block order shows it.
u64 block_at(u64 place, u64 blocks) { return (place ^ 1) < blocks ? place ^ 1 : place; }

// Runs some of the blocks from `started` on, evenly spread and up to the last, and ends the kernel.
[[noreturn]] void give_up_after_a_spread(GridState& grid, Block& block, u64 started, u64 blocks) {
  constexpr double fewest = 2, most = 256;
  const double minutes = grid.time_limit.seconds_needed() / 60;
  const double affordable = grid.chip.patience.seconds / 4 / grid.time_limit.seconds_a_block();
  const u64 left = blocks - started - 1;  // neighbours have swapped, so one more may have run
  // A block that takes data from another by a flag cannot run without that one.
  const u64 count =
      grid.signals() ? 0 : std::min(left, static_cast<u64>(std::clamp(affordable, fewest, most)));
  for (u64 i = 0; i < count; ++i) {
    block.start(blocks - 1 - i * (left / count));
    if (!block.run()) break;
  }
  grid.tell(&Observer::on_kernel_end);
  const u64 checked = grid.time_limit.finished();
  grid.fail({Thread{&grid.request.launch, 0, 0, 0, nullptr}, Incident::too_long,
             course::text("would need about ", std::llround(std::max(minutes, 1.0)),
                          " min of processor time here, so only ", checked, " of its ", blocks,
                          " blocks were checked: the first ones",
                          count == 0 ? "" : course::text(", and ", count, " spread over the rest"),
                          ". The other ", blocks - checked,
                          " were not run, nor was the rest of the program")});
}

// One block runs to its end before the next starts, unless it has to wait for another.
void run_blocks(GridState& grid, u64 first, u64 blocks) {
  const int warps = number_threads(grid);
  grid.unfinished_blocks = blocks;
  unsigned seats = 0;
  std::vector<std::unique_ptr<Block>> spare;
  std::list<std::unique_ptr<Block>> waiting;
  u64 started = 0;
  // All blocks must see a barrier of the grid open before one arrives at the next. Or the others
  // would learn of its work in between from the same counter, which would hide races with that.
  const auto finishes = [&](Block& block) {
    return block.run(started == blocks && !waiting.empty());
  };
  while (started < blocks || !waiting.empty()) {
    const bool has_room =
        grid.request.launch.is_cooperative() || (waiting.size() + 1) * warps <= most_resident_warps;
    if (started < blocks && has_room) {
      if (spare.empty()) spare.push_back(std::make_unique<Block>(grid, warps, seats++));
      if (grid.is_too_long) give_up_after_a_spread(grid, *spare.back(), started, blocks);
      spare.back()->start(first + block_at(started, blocks));
      ++started;
      if (!finishes(*spare.back())) {
        waiting.push_back(std::move(spare.back()));
        spare.pop_back();
        continue;
      }
    }
    for (std::size_t turns = waiting.size(); turns > 0; --turns) {
      std::unique_ptr<Block> block = std::move(waiting.front());
      waiting.pop_front();
      if (finishes(*block)) {
        spare.push_back(std::move(block));
      } else {
        waiting.push_back(std::move(block));
      }
    }
  }
}

}  // namespace

GridOutcome run_grid(Chip& chip, const GridRequest& request,
                     const std::vector<Observer*>& observers) {
  const auto [first, end] =
      request.only_blocks.value_or(std::pair<u64, u64>(0, request.launch.grid.volume()));
  const u64 blocks = end - first;
  if (first == 0 && !chip.hollow_flags.empty()) chip.hollow_flags.clear();
  GridOutcome outcome;
  GridState grid{chip, request, observers, {chip.patience, blocks}, outcome};
  grid.access_observers.reserve(observers.size());
  for (Observer* observer : observers) {
    if (observer->watches_accesses()) grid.access_observers.push_back(observer);
    if (observer->watches_instructions()) grid.instruction_observers.push_back(observer);
  }
  try {
    run_blocks(grid, first, blocks);
  } catch (const KernelStop& stop) {
    outcome.fault = stop.fault;
  }
  grid.tell(&Observer::on_kernel_end);
  return outcome;
}

void run_chunks(Chip& chip, const GridRequest& request, Worker& worker, Observer& observer,
                GridOutcome& outcome) {
  const auto blocks = static_cast<u64>(request.launch.grid.volume());
  const std::vector<Observer*> observers = {&observer};
  GridState grid{chip, request, observers, {chip.patience, blocks}, outcome, &worker, observers};
  const int warps = number_threads(grid);
  try {
    for (; worker.claim(); worker.finish()) {
      // What an unset register or stack holds must not depend on which worker has the chunk.
      grid.callees.clear();
      Block block(grid, warps, 0);
      for (u64 place = worker.chunk.begin; place < worker.chunk.end; ++place) {
        block.start(block_at(place, blocks));
        if (!block.run()) throw Doubt{};
      }
    }
  } catch (const KernelStop&) {
    worker.crew.dismiss_from(worker.chunk.end);
  } catch (const Dismissal&) {  // NOLINT(bugprone-empty-catch): another worker has the news
  }
  observer.on_kernel_end();
}

}  // namespace cudacpu
