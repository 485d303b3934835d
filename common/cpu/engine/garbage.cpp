#include "cpu/engine/garbage.h"

#include "cpu/engine/instructions/operations.h"
#include "cpu/engine/warp.h"

namespace cudacpu {
namespace {

Address stack_key(int lane, Address address) { return address * warp_size + lane; }

Lanes garbage_in(const Frame& frame, Slot slot) {
  return frame.garbage_lanes.empty() ? 0 : frame.garbage_lanes[slot / sizeof(RegisterRow)];
}

RegisterGarbage& garbage_of(Frame& frame, Slot slot) { return frame.garbage[slot]; }

void clear_garbage(Frame& frame, Slot slot, Lanes lanes) {
  if (!frame.garbage_lanes.empty()) frame.garbage_lanes[slot / sizeof(RegisterRow)] &= ~lanes;
}

void put_garbage(Frame& frame, Slot slot, int lane, u64 bits, int lane_bytes,
                 const GarbageSource& source) {
  if (bits == 0 || slot == 0) return;
  frame.garbage_lanes.resize(frame.rows.size());
  frame.garbage_lanes[slot / sizeof(RegisterRow)] |= lane_bit<Lanes>[lane];
  RegisterGarbage& garbage = garbage_of(frame, slot);
  garbage.lane_bytes = lane_bytes;
  garbage.bits[lane] = bits;
  garbage.sources[lane] = source;
}

void use_register(const Step& step, Slot slot, Lanes lanes, GarbageUse::Type type) {
  lanes &= garbage_in(step.frame, slot);
  if (lanes == 0) return;
  const int lane = first_of(lanes);
  step.warp.grid.tell(
      &Observer::on_garbage_use,
      GarbageUse{step.thread(lane), type, garbage_of(step.frame, slot).sources[lane]});
  clear_garbage(step.frame, slot, lanes);
}

u64 lane_value(const std::byte* lanes, int lane, int lane_bytes) {
  u64 value = 0;
  std::memcpy(&value, lanes + lane * lane_bytes, lane_bytes);
  return value;
}

bool is_whole_bytes(u64 bits) { return (bits & 0x0101010101010101U) * 0xff == bits; }

// Runs the instruction with every undefined bit of its operands set to `bit`.
int try_with(const Step& step, bool bit, std::byte* results) {
  Frame& frame = step.frame;
  const Instruction& instruction = step.instruction;
  alignas(64) std::byte operands[5][warp_size * sizeof(u64)] = {};  // the first stays unused
  std::array<Slot, 4> slots = {};
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Slot slot = instruction.in[i];
    slots[i] = (i + 1) * sizeof operands[0];
    std::memcpy(operands[i + 1], frame.registers() + slot,
                std::min(sizeof operands[0], frame.rows.size() * sizeof(RegisterRow) - slot));
    for_each_lane(garbage_in(frame, slot), [&](int lane) {
      const RegisterGarbage& garbage = garbage_of(frame, slot);
      u64 value = lane_value(operands[i + 1], lane, garbage.lane_bytes);
      value = bit ? value | garbage.bits[lane] : value & ~garbage.bits[lane];
      std::memcpy(operands[i + 1] + lane * garbage.lane_bytes, &value, garbage.lane_bytes);
    });
  }
  return instruction.function(operands[0], slots.data(), results);
}

// Arithmetic spoils its whole result. An instruction that only moves, masks or chooses bits spoils
// those that change with the garbage.
void follow_computation(const Step& step) {
  Frame& frame = step.frame;
  const Instruction& instruction = step.instruction;
  Lanes spoilt = 0;
  for (const Slot slot : instruction.in) spoilt |= garbage_in(frame, slot) & step.lanes;
  if (spoilt == 0) return clear_garbage(frame, instruction.out[0], step.lanes);
  alignas(64) std::byte low[warp_size * sizeof(u64)];
  alignas(64) std::byte high[sizeof low];
  const int bytes = try_with(step, false, low);
  if (instruction.moves_bits) try_with(step, true, high);
  const bool chooses = instruction.function == lanewise<choose<u32>> ||
                       instruction.function == lanewise<choose<u64>>;
  clear_garbage(frame, instruction.out[0], step.lanes & ~spoilt);
  for_each_lane(spoilt, [&](int lane) {
    const auto is_spoilt = [&](Slot slot) { return has_lane(garbage_in(frame, slot), lane); };
    Slot from = *std::find_if(instruction.in.begin(), instruction.in.end(), is_spoilt);
    bool computes = !instruction.moves_bits;
    if (chooses) {
      computes = is_spoilt(instruction.in[2]);
      from = instruction.in[computes ? 2 : step.in<u32>(2)[lane] != 0 ? 0 : 1];
    }
    GarbageSource source = garbage_of(frame, from).sources[lane];
    const u64 bits = computes ? ~u64{0} >> (64 - 8 * bytes)
                              : lane_value(low, lane, bytes) ^ lane_value(high, lane, bytes);
    // nvcc multiplies and divides by shifting, too.
    source.computed |= computes || (instruction.shifts && !is_whole_bytes(bits));
    clear_garbage(frame, instruction.out[0], lane_bit<Lanes>[lane]);
    put_garbage(frame, instruction.out[0], lane, bits, bytes, source);
  });
}

}  // namespace

void GarbageTracker::reset() {
  if (!std::exchange(is_active_, false)) return;
  offered_.lanes = 0;
  on_stack_.clear();
}

void GarbageTracker::prepare(const Step& unguarded) {
  Frame& frame = unguarded.frame;
  const Instruction& instruction = unguarded.instruction;
  Step step = unguarded;
  if (instruction.guard != 0) {
    // A library may look at what lies past its data, and know that it changes nothing.
    if (!instruction.in_library)
      use_register(step, instruction.guard, step.lanes, GarbageUse::branch);
    step.lanes &= true_lanes(step.values<u32>(instruction.guard)) ^ instruction.guard_flip;
  }
  if (instruction.function != nullptr) return follow_computation(step);
  if (const int bytes = instruction.memory.element_bytes) {
    use_register(step, instruction.in[0], step.lanes, GarbageUse::address);
    load_cargo(step, cargo, 1, instruction.memory.count, bytes);
  } else if (instruction.update != nullptr) {
    use_register(step, instruction.in[0], step.lanes, GarbageUse::address);
  } else if (instruction.kind == Instruction::collective) {
    offered_.lanes &= ~step.lanes;
    load_cargo(step, offered_, 1, 1, sizeof(u32));
  }
  for (const Slot slot : instruction.out) clear_garbage(frame, slot, step.lanes);
}

// A byte that is only partly undefined counts as written, as when one bit-field is set.
void GarbageTracker::load_cargo(const Step& step, Cargo& into, int first_operand, int count,
                                int bytes) const {
  for (int i = 0; i < count; ++i) {
    const Slot slot = step.instruction.in[first_operand + i];
    for_each_lane(garbage_in(step.frame, slot) & step.lanes, [&](int lane) {
      const RegisterGarbage& garbage = garbage_of(step.frame, slot);
      const bool computed = garbage.sources[lane].computed;
      unsigned undefined = 0;
      for (int byte = 0; byte < bytes; ++byte) {
        const auto bits = static_cast<u8>(garbage.bits[lane] >> 8 * byte);
        if (computed ? bits != 0 : bits == 0xff) undefined |= 1U << (i * bytes + byte);
      }
      if (undefined == 0) return;
      const bool has_some = has_lane(into.lanes, lane);
      into.add(lane, undefined | (has_some ? into.bytes[lane] : 0),
               has_some && !computed ? into.sources[lane] : garbage.sources[lane]);
    });
  }
}

void GarbageTracker::unload(const Step& step) {
  const Instruction& instruction = step.instruction;
  const int bytes = instruction.memory.element_bytes != 0 ? instruction.memory.element_bytes : 4;
  is_active_ = true;
  for_each_lane(std::exchange(cargo.lanes, 0), [&](int lane) {
    for (int i = 0; i < instruction.memory.count; ++i) {
      u64 bits = 0;
      for (int byte = 0; byte < bytes; ++byte) {
        if ((cargo.bytes[lane] >> (i * bytes + byte) & 1) != 0) bits |= u64{0xff} << 8 * byte;
      }
      put_garbage(step.frame, instruction.out[i], lane, bits, std::max(bytes, 4),
                  cargo.sources[lane]);
    }
  });
}

void GarbageTracker::touch_stack(Access kind, const Run& run) {
  const int lane = run.first_lane;
  const unsigned stored = has_lane(cargo.lanes, lane) ? cargo.bytes[lane] : 0;
  if (stored == 0 && on_stack_.empty()) return;
  unsigned loaded = 0;
  for (std::size_t byte = 0; byte < std::min<std::size_t>(run.bytes().size(), 32); ++byte) {
    const Address key = stack_key(lane, run.begin + byte);
    if (kind == reading) {
      const auto found = on_stack_.find(key);
      if (found != on_stack_.end()) cargo.add(lane, loaded |= 1U << byte, found->second);
    } else if ((stored >> byte & 1) != 0) {
      on_stack_[key] = cargo.sources[lane];
    } else {
      on_stack_.erase(key);
    }
  }
}

void GarbageTracker::copy_on_stack(int lane, Address to, Address from, std::size_t bytes) {
  clear_on_stack(lane, to, bytes);
  for (std::size_t byte = 0; byte < bytes && !on_stack_.empty(); ++byte) {
    const auto found = on_stack_.find(stack_key(lane, from + byte));
    if (found != on_stack_.end()) on_stack_.emplace(stack_key(lane, to + byte), found->second);
  }
}

void GarbageTracker::clear_on_stack(int lane, Address begin, std::size_t bytes) {
  for (std::size_t byte = 0; byte < bytes && !on_stack_.empty(); ++byte)
    on_stack_.erase(stack_key(lane, begin + byte));
}

void GarbageTracker::shuffle(const Step& step, int lane, int source, bool source_is_there) {
  if (source_is_there) {
    if (has_lane(offered_.lanes, source))
      cargo.add(lane, offered_.bytes[source], offered_.sources[source]);
  } else if (const Thread taker = step.thread(lane); taker.line != nullptr) {
    cargo.add(lane, 0xf,
              {taker.line, static_cast<Address>(source), taker.block,
               static_cast<u16>(taker.number), 0, GarbageSource::absent_lane, true});
  }
}

void GarbageTracker::spoil(const Step& step, int lane, Lanes spoilt, u64 bits) const {
  GarbageSource source = offered_.sources[first_of(spoilt)];
  source.computed = true;
  put_garbage(step.frame, step.instruction.out[0], lane, bits, sizeof(u32), source);
}

const GarbageSource* GarbageTracker::source_of(const Step& step, Slot slot, int lane,
                                               u32 bits) const {
  if (!is_active_ || !has_lane(garbage_in(step.frame, slot), lane)) return nullptr;
  const RegisterGarbage& garbage = garbage_of(step.frame, slot);
  return (garbage.bits[lane] & bits) != 0 ? &garbage.sources[lane] : nullptr;
}

void GarbageTracker::add(const Step& step, Slot slot, int lane, u32 bits,
                         const GarbageSource& source) const {
  const bool has_some = has_lane(garbage_in(step.frame, slot), lane);
  put_garbage(step.frame, slot, lane,
              bits | (has_some ? garbage_of(step.frame, slot).bits[lane] : 0), sizeof(u32), source);
}

void GarbageTracker::clear(const Step& step, Slot slot) const {
  clear_garbage(step.frame, slot, step.lanes);
}

void GarbageTracker::use_cargo(const Step& step, GarbageUse::Type type) {
  if (cargo.lanes == 0) return;
  const int lane = first_of(std::exchange(cargo.lanes, 0));
  step.warp.grid.tell(&Observer::on_garbage_use,
                      GarbageUse{step.thread(lane), type, cargo.sources[lane]});
}

}  // namespace cudacpu
