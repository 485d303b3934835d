// Which path runs, and the loop that runs it.
#include "cpu/engine/warp.h"

#include <algorithm>

namespace cudacpu {
namespace {

// A polling loop gives way after 16 idle rounds, or after this many that changed memory. One on
// a barrier object does so at once, or its rounds would swell the kernel's counts.
constexpr int full_patience = 1 << 16;
constexpr int cost_of_an_idle_round = full_patience / 16;

[[gnu::noinline]] void compute_some_lanes(const Instruction& instruction, std::byte* registers,
                                          Lanes lanes) {
  alignas(64) u64 results[warp_size];
  instruction.function(registers, instruction.in.data(), results);
  void* out = registers + instruction.out[0];
  if (instruction.lane_bytes == 8) {
    copy_lanes(static_cast<u64*>(out), results, lanes);
  } else {
    copy_lanes(static_cast<u32*>(out), reinterpret_cast<const u32*>(results), lanes);
  }
}

[[gnu::always_inline]] inline void compute(const Instruction& instruction, std::byte* registers,
                                           Lanes lanes, Lanes lanes_that_matter) {
  if (lanes == lanes_that_matter || instruction.lane_bytes == 0) {
    instruction.function(registers, instruction.in.data(), registers + instruction.out[0]);
  } else {
    compute_some_lanes(instruction, registers, lanes);
  }
}

}  // namespace

void Warp::start() {
  const int threads = static_cast<int>(grid.request.launch.block.volume()) - number * warp_size;
  live_ = threads >= warp_size ? all_lanes : (Lanes{1} << threads) - 1;
  patience_ = full_patience;
  garbage.reset();
  is_watched_ = !grid.instruction_observers.empty();
}

Progress Warp::run() {
  failed_wait.reset();
  if (live_ == 0 || (barrier_ != nullptr && !pass_barrier())) return Progress::none;
  // The frame opens only now, so that warps without a barrier all reuse one set of registers.
  if (frames_.empty()) {
    Frame& frame = open_frame(grid.routine(grid.request.kernel->number), nullptr, live_);
    const Instruction* first = frame.routine->code.data();
    keep_to_time_limit({*this, frame, *first, live_});
    follow(first, live_, frame);
  }
  while (live_ != 0) {
    if (paths_.size() == 1 && paths_[0].state == Path::at_barrier) {
      arrive_at_barrier();
      return Progress::some;
    }
    if (follow_next_path() || complete_a_collective(false)) continue;
    bool spun = false;
    for (Path& path : paths_) {
      if (path.state != Path::spinning) continue;
      path.state = Path::ready;
      spun = true;
    }
    if (spun) return Progress::spun;
    if (complete_a_collective(true)) continue;
    arrive_at_barrier();
    return Progress::some;
  }
  block.count_exit();
  return Progress::some;
}

bool Warp::follow_next_path() {
  const auto order = [](const Path& p) {
    return std::pair(-p.frame->depth, p.next - p.frame->routine->code.data());
  };
  const Path* first = nullptr;
  for (const Path& other : paths_) {
    if (other.state == Path::ready && (first == nullptr || order(other) < order(*first)))
      first = &other;
  }
  if (first == nullptr) return false;
  const Instruction* const next = first->next;
  Frame* const frame = first->frame;
  Lanes lanes = 0;
  for (Path& other : paths_) {
    if (other.state == Path::ready && other.next == next && other.frame == frame)
      lanes |= std::exchange(other.lanes, 0);
  }
  lanes == live_ ? paths_.clear() : remove_empty_paths();
  follow(next, lanes, *frame);
  return true;
}

const Instruction* Warp::first_rejoin(const Frame& frame) const {
  const std::vector<Instruction>& code = frame.routine->code;
  const Instruction* first = code.data() + code.size();
  for (const Path& other : paths_) {
    if (other.state == Path::ready && other.frame == &frame) first = std::min(first, other.next);
  }
  return first;
}

void Warp::remove_empty_paths() {
  const auto is_empty = [](const Path& path) { return path.lanes == 0; };
  paths_.erase(std::remove_if(paths_.begin(), paths_.end(), is_empty), paths_.end());
}

void Warp::follow(const Instruction* next, Lanes active, Frame& frame) {
  std::byte* const registers = frame.registers();
  const Instruction* const code = frame.routine->code.data();
  const Instruction* rejoin = first_rejoin(frame);
  while (next < rejoin) {
    const Instruction& instruction = *next++;
    if (__builtin_expect(static_cast<long>(is_watched_), 0) != 0)
      watch({*this, frame, instruction, active});
    Lanes lanes = active;
    if (instruction.guard != 0) {
      lanes &= true_lanes(reinterpret_cast<u32*>(registers + instruction.guard)) ^
               instruction.guard_flip;
      if (lanes == 0) continue;
    }
    if (instruction.kind == Instruction::compute) {
      compute(instruction, registers, lanes, frame.lanes);
      continue;
    }
    const Step step{*this, frame, instruction, lanes};
    switch (instruction.kind) {
      case Instruction::act: take_effect(step); continue;
      case Instruction::jump: {
        const Instruction* const target = code + instruction.immediate;
        if (target >= next && lanes != active) {
          set_aside({target, lanes, &frame});
          rejoin = std::min(rejoin, target);
          active &= ~lanes;
          continue;
        }
        if (lanes != active) {
          set_aside({next, active & ~lanes, &frame});
          rejoin = next;
          active = lanes;
        }
        if (target < next && should_yield(step))
          return set_aside({target, lanes, &frame, Path::spinning});
        next = target;
        continue;
      }
      case Instruction::compute_rounded:
        std::fesetround(static_cast<int>(instruction.immediate));
        compute(instruction, registers, lanes, frame.lanes);
        std::fesetround(FE_TONEAREST);
        continue;
      case Instruction::arrive:
        block.arrive(announce_arrival(step), step.in<u32>(1)[first_of(lanes)]);
        continue;
      case Instruction::collective:
        if (meet(step)) continue;
        set_aside({&instruction, lanes, &frame, Path::at_collective});
        complete_a_collective(false);
        break;
      case Instruction::barrier: set_aside({&instruction, lanes, &frame, Path::at_barrier}); break;
      case Instruction::call: call(step); break;
      case Instruction::leave: leave(step); break;
      default: exit(step);
    }
    return set_aside({next, active & ~lanes, &frame});
  }
  set_aside({next, active, &frame});
}

[[gnu::noinline]] void Warp::watch(const Step& step) {
  if (step.instruction.effort != nullptr) {
    for (Observer* observer : grid.instruction_observers)
      observer->on_instruction(step.thread(0), step.lanes, *step.instruction.effort);
  }
  if (garbage.is_active()) garbage.prepare(step);
}

bool Warp::should_yield(const Step& step) {
  keep_to_time_limit(step);
  if (!std::exchange(polled, false)) return false;
  if (changed_memory) block.idle_rounds = 0;
  patience_ -= std::exchange(changed_memory, false) ? 1 : cost_of_an_idle_round;
  if (patience_ > 0 && !failed_wait) return false;
  patience_ = full_patience;
  return true;
}

void Warp::keep_to_time_limit(const Step& step) {
  if (grid.time_limit.is_due()) check_time_limit(step);
}

[[gnu::noinline]] void Warp::check_time_limit(const Step& step) {
  std::optional<u64> blocks_left = grid.unfinished_blocks;
  if (grid.worker == nullptr || grid.worker->is_first) grid.outcome.was_brief = false;
  if (Worker* worker = grid.worker) {
    worker->check_in();
    blocks_left = worker->is_first ? std::optional(worker->crew.unclaimed()) : std::nullopt;
  }
  const auto incident = grid.time_limit.check(step.thread(first_of(step.lanes)), blocks_left);
  if (!incident) return;
  if (incident->type != Incident::too_long || grid.worker != nullptr) grid.fail(*incident);
  grid.is_too_long = true;
}

}  // namespace cudacpu
