#include "cpu/engine/instructions/atomics.h"

#include "cpu/engine/access.h"
#include "cpu/engine/addresses.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/float_formats.h"
#include "cpu/engine/instructions/operations.h"
#include "cpu/ptx/data_flow.h"

namespace cudacpu {
namespace {

template <class T>
void apply_update(const PendingUpdate& pending) {
  T value = 0;
  std::memcpy(&value, pending.target, sizeof value);
  value = static_cast<T>(pending.update(value, pending.operand, pending.operand));
  std::memcpy(pending.target, &value, sizeof value);
}

// Only in plain global memory, which no load can look at in the meantime.
template <class T>
void defer_update(const Step& step) {
  const Instruction& instruction = step.instruction;
  const u64* bases = step.in<u64>(0);
  const Stored<T>* operands = step.in<Stored<T>>(1);
  std::vector<PendingUpdate>& pending = step.warp.grid.worker->pending;
  for_each_lane(step.lanes, [&](int lane) {
    PendingUpdate& added = pending.emplace_back();
    added.apply = apply_update<T>;
    added.update = instruction.update;
    added.target = pointer_to(bases[lane] + instruction.immediate);
    added.operand = static_cast<T>(operands[lane]);
  });
}

template <class T>
void update_atomically(const Step& step) {
  const Instruction& instruction = step.instruction;
  Stored<T>* results = step.values<Stored<T>>(instruction.out[0]);
  const GridState& grid = step.warp.grid;
  const auto update = [&](int lane, std::byte* at) {
    T old = 0;
    std::memcpy(&old, at, sizeof old);
    const auto operand = [&](int number) {
      return static_cast<T>(step.in<Stored<T>>(number)[lane]);
    };
    const auto updated = static_cast<T>(instruction.update(old, operand(1), operand(2)));
    std::memcpy(at, &updated, sizeof updated);
    step.warp.changed_memory |= updated != old;
    if (grid.signals()) {
      const Address address = step.in<u64>(0)[lane] + instruction.immediate;
      grid.tell(&Observer::on_signal, Signal{step.thread(lane), atomic_update, space_of(address),
                                             address, instruction.memory.ordering, old, updated});
    }
    results[lane] = old;
  };
  // Whether it is deferred must not decide when the warp gives way to another.
  step.warp.changed_memory |= !instruction.memory.ordering.listens;
  const auto nothing_yet = [](const Run&) {};
  const Shortcut* shortcut = take_shortcut(step, atomic_update, sizeof(T), nothing_yet);
  if (shortcut == nullptr) {
    const Reach reach(step, atomic_update, sizeof(T));
    // A worker's first update opens the shortcut.
    shortcut = take_shortcut(step, atomic_update, sizeof(T), nothing_yet);
    if (shortcut == nullptr) {
      if (reach.begin()->space == Space::global) grid.take_turn();
      for (const Run& run : reach) for_each_lane_of(step, run, update);
      return;
    }
  }
  if (shortcut->touched != nullptr) {
    if (grid.worker->may_defer() && instruction.in[1] == instruction.in[2])
      return defer_update<T>(step);
    grid.take_turn();
  }
  const u64* bases = step.in<u64>(0);
  const Address to_host = instruction.immediate + shortcut->to_host;
  for_each_lane(step.lanes, [&](int lane) { update(lane, pointer_to(bases[lane] + to_host)); });
}

template <class T, T (*operation)(T, T)>
u64 combine(u64 old, u64 operand, u64 /*unused*/) {
  return to_lane(operation(from_lane<T>(static_cast<Stored<T>>(old)),
                           from_lane<T>(static_cast<Stored<T>>(operand))));
}

u64 swap_if_equal(u64 old, u64 expected, u64 wanted) { return old == expected ? wanted : old; }
u64 replaced(u64 /*old*/, u64 wanted) { return wanted; }
u32 counted_up(u32 old, u32 limit) { return old >= limit ? 0 : old + 1; }
u32 counted_down(u32 old, u32 limit) { return old == 0 || old > limit ? limit : old - 1; }
float sum_in_shared(float a, float b) { return canonical(a + b); }
float sum_in_global(float a, float b) {
  return flush_subnormal(canonical(flush_subnormal(a) + flush_subnormal(b)));
}

// A single half is a pair whose upper element nobody looks at.
template <double (*from)(u32), u32 (*to)(double)>
u32 sum_of_pairs(u32 a, u32 b) {
  return join_halves(to(from(a) + from(b)), to(from(a >> 16) + from(b >> 16)));
}

AtomicUpdate sum_for(Type type, Space space) {
  if (!type.is_float()) return combine<u64, plus<u64>>;
  if (type.kind == Type::brain_float)
    return combine<u32, sum_of_pairs<from_brain_float, to_brain_float>>;
  if (type.bits == 16) return combine<u32, sum_of_pairs<from_half, to_half>>;
  if (type.bits == 64) return combine<double, plus<double>>;
  return space == Space::shared ? combine<float, sum_in_shared> : combine<float, sum_in_global>;
}

AtomicUpdate take_update(Emitter& e, Type type, Space space) {
  if (e.take("add")) return sum_for(type, space);
  require(!type.is_float());
  if (e.take("min")) {
    return !type.is_signed() ? combine<u64, smaller<u64>>
           : type.bits == 64 ? combine<s64, smaller<s64>>
                             : combine<s32, smaller<s32>>;
  }
  if (e.take("max")) {
    return !type.is_signed() ? combine<u64, larger<u64>>
           : type.bits == 64 ? combine<s64, larger<s64>>
                             : combine<s32, larger<s32>>;
  }
  constexpr AtomicUpdate others[] = {swap_if_equal,
                                     combine<u64, replaced>,
                                     combine<u32, counted_up>,
                                     combine<u32, counted_down>,
                                     combine<u64, bit_and<u64>>,
                                     combine<u64, bit_or<u64>>,
                                     combine<u64, bit_xor<u64>>};
  const int which = e.take_one({"cas", "exch", "inc", "dec", "and", "or", "xor"});
  require(which >= 0);
  return others[which];
}

}  // namespace

Instruction& add_atomic(Emitter& e, int bytes, AtomicUpdate update, GenericAddress address,
                        Slot operand, Slot second_operand, Slot old_value) {
  require(bytes >= 2);
  Instruction& instruction = act_at(e,
                                    bytes == 8   ? update_atomically<u64>
                                    : bytes == 4 ? update_atomically<u32>
                                                 : update_atomically<u16>,
                                    address);
  instruction.update = update;
  instruction.memory = {{Ordering::atomic}, static_cast<u8>(bytes)};
  instruction.in[1] = operand;
  instruction.in[2] = second_operand;
  instruction.out[0] = old_value;
  return instruction;
}

bool decode_atomic(Emitter& e) {
  if (!e.is({"atom", "red"})) return false;
  const bool returns = e.opcode() == "atom";
  const std::size_t first = returns ? 1 : 0;
  const Space space = take_space(e);
  Ordering ordering = take_ordering(e);
  ordering.strength = Ordering::atomic;
  e.take("noftz");
  const int count = 1 << (e.take_one({"v2", "v4"}) + 1);
  const Type type = e.take_type();
  const bool overwrites = e.has("exch");
  ordering.swaps = overwrites || e.has("cas");
  const bool adds = e.has("add") && !type.is_float() && type.bits == 32;
  const AtomicUpdate update = take_update(e, type, space);
  GenericAddress address = read_address(e, first, space);
  // Each element of a vector is an atomic of its own.
  for (int i = 0; i < count; ++i, address.offset += type.bytes()) {
    const Slot operand = e.read(e.term(first + 1, i), type);
    const Slot wanted = update == swap_if_equal ? e.read(first + 2, type) : operand;
    const Slot old_value = returns ? e.output(e.term(0, i), type) : e.temporary();
    // nvcc names a result even where nothing reads it, and then no loop can be waiting for it.
    ordering.listens = returns && e.is_named_elsewhere(e.term(0, i));
    const Term& amount = e.term(first + 1, i);
    Instruction& instruction =
        add_atomic(e, type.bytes(), update, address, operand, wanted, old_value);
    instruction.polls = ordering.listens;
    instruction.memory.ordering = ordering;
    instruction.memory.overwrites = overwrites;
    instruction.memory.has_one_address =
        space != Space::shared && ptx::is_uniform(*e.routine().function, e.term(first, 0));
    instruction.memory.combines_lanes =
        adds && !ordering.listens && amount.kind == Term::integer && amount.value == 1;
  }
  return true;
}

}  // namespace cudacpu
