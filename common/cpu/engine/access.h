// Finds the bytes behind a warp's addresses, checks them, and tells the observers.
#pragma once

#include <array>

#include "cpu/engine/warp.h"

namespace cudacpu {

inline Range shared_array_bytes(const GridRequest& request, std::size_t zone) {
  const Address begin = request.kernel->shared_arrays[zone].begin;
  return {begin, begin + (zone == dynamic_shared_zone
                              ? request.launch.dynamic_shared_bytes
                              : request.kernel->shared_arrays[zone].variable->bytes)};
}

// The lanes that touch neither the element of the lane before, nor the next one.
[[gnu::always_inline]] inline Lanes lanes_that_jump(const u64* addresses, u64 bytes) {
  // Loading the neighbours from one lane earlier would stall on the stores that have just been
  // made.
  typedef u64 Four __attribute__((vector_size(32), may_alias));
  Four lanes = {}, before = {};
#pragma GCC unroll 8
  for (int lane = 0; lane < warp_size; lane += 4) {
    const Four own = *reinterpret_cast<const Four*>(addresses + lane);
    const Four steps = own - Four{before[3], own[0], own[1], own[2]};
    lanes |= reinterpret_cast<Four>((steps & ~bytes) == 0) & Four{1, 2, 4, 8} << lane;
    before = own;
  }
  return ~static_cast<Lanes>(lanes[0] | lanes[1] | lanes[2] | lanes[3]);
}

// Calls visit(first_lane, end_lane) for each run of the step's lanes, until that returns false.
template <class Visit>
[[gnu::always_inline]] inline bool for_each_run(const Step& step, std::size_t bytes, Visit visit) {
  const Lanes found = step.lanes & (lanes_that_jump(step.in<u64>(0), bytes) | ~(step.lanes << 1));
  // They are nearly always what they were last time. Taken from there, they let the processor go on
  // to the memory before it has worked them out.
  volatile Lanes& remembered = step.warp.grid.recent_starts[step.recent_place()];
  if (__builtin_expect(remembered != found, 0)) remembered = found;
  const Lanes all_starts = remembered;
  const u64 stops = all_starts | ~u64{step.lanes};
  for (Lanes starts = all_starts; starts != 0; starts &= starts - 1) {
    const int first = first_of(starts);
    if (!visit(first, first + 1 + __builtin_ctzll(stops >> (first + 1)))) return false;
  }
  return true;
}

// Calls move(run) for each run of an access that no observer needs to hear of. Returns null if it
// is no such access, and Reach has to start over. What was loaded by then is loaded again, and a
// store that gets here ends in a doubt.
template <class Move>
[[gnu::always_inline]] inline const Shortcut* take_shortcut(const Step& step, Access kind,
                                                            std::size_t bytes, Move move) {
  Warp& warp = step.warp;
  const Instruction& instruction = step.instruction;
  if (warp.grid.worker == nullptr || instruction.needs_observers) return nullptr;
  const u64* bases = step.in<u64>(0);
  const u64 offset = instruction.immediate;
  const Shortcut& found = warp.grid.worker->shortcuts.at(bases[first_of(step.lanes)] + offset);
  const Shortcut shortcut = found;
  if (shortcut.kind != kind || shortcut.bytes.end == 0 || warp.garbage.cargo.lanes != 0)
    return nullptr;
  if (kind == writing) warp.changed_memory = true;
  const auto take_run = [&](int first, int end) __attribute__((always_inline)) {
    const Range range{bases[first] + offset, bases[end - 1] + offset + bytes};
    if (!shortcut.bytes.holds(range) || (range.begin & (bytes - 1)) != 0) return false;
    if (shortcut.written != nullptr && !shortcut.written->holds({range.begin + shortcut.to_offset,
                                                                 range.end + shortcut.to_offset}))
      return false;
    const bool again = shortcut.touched != nullptr && shortcut.touched->add(range);
    if (kind == writing && (again || range.size() != (end - first) * bytes)) return false;
    move(Run{range.begin, range.end, first, end, Space::global, nullptr, shortcut.to_host});
    return true;
  };
  return for_each_run(step, bytes, take_run) ? &found : nullptr;
}

class Reach {
 public:
  // Each active lane touches `bytes` at its value in in[0], plus the instruction's offset.
  Reach(const Step& step, Access kind, std::size_t bytes);

  const Run* begin() const { return runs_.data(); }
  const Run* end() const { return runs_.data() + count_; }

 private:
  void add_lane_by_lane(const Step& step, Access kind, int first, int end);

  const u64* bases_;
  u64 offset_;
  std::size_t bytes_;
  int count_ = 0;
  std::array<Run, warp_size> runs_;
};

// Calls visit(lane, pointer), in the order of the lanes.
template <class Visit>
[[gnu::always_inline]] inline void for_each_lane_of(const Step& step, const Run& run, Visit visit) {
  const u64* bases = step.in<u64>(0);
  const Address to_host = step.instruction.immediate + run.to_host;
  for (int lane = run.first_lane, end = run.end_lane; lane < end; ++lane)
    visit(lane, pointer_to(bases[lane] + to_host));
}

// Whether the lanes all stay inside their own stacks. No observer hears of such an access.
inline bool stays_on_stacks(const Step& step, std::size_t bytes) {
  const u64* bases = step.in<u64>(0);
  const u64 to_offset = step.instruction.immediate - stack_begin;
  const u64 size = step.frame.stack + step.frame.routine->stack_bytes - stack_begin;
  if (bases[first_of(step.lanes)] + to_offset >= size || size < bytes) return false;
  Lanes astray = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    const u64 offset = bases[lane] + to_offset;
    if (offset > size - bytes || (offset & (bytes - 1)) != 0) astray |= lane_bit<Lanes>[lane];
  }
  return (astray & step.lanes) == 0 && !step.warp.garbage.is_active();
}

// Calls move(run) for each run of a load or a store, by a shortcut if there is one.
template <class Move>
[[gnu::always_inline]] inline void transfer(const Step& step, Access kind, std::size_t bytes,
                                            Move move) {
  if (take_shortcut(step, kind, bytes, move) != nullptr) return;
  if (!stays_on_stacks(step, bytes)) {
    for (const Run& run : Reach(step, kind, bytes)) move(run);
    return;
  }
  for_each_lane(step.lanes, [&](int lane) {
    const Address address = step.in<u64>(0)[lane] + step.instruction.immediate;
    move(Run{address, address + bytes, lane, lane + 1, Space::local, nullptr,
             step.warp.stack_to_host(lane)});
  });
}

// The bytes behind an address in shared memory, with no word to the observers. Null if it has none.
const std::byte* peek_at_shared(const Step& step, Range bytes);

// Reaches for one lane and any number of bytes.
std::byte* reach_one(const Step& step, int lane, Access kind, Address address, std::size_t bytes,
                     std::size_t alignment = 1);

}  // namespace cudacpu
