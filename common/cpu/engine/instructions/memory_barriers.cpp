// The instructions on barrier objects.
#include "cpu/engine/instructions/atomics.h"
#include "cpu/engine/instructions/copies.h"
#include "cpu/engine/instructions/elements.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"
#include "cpu/engine/instructions/vector_access.h"

namespace cudacpu {
namespace {

u64 settled(MemoryBarrier barrier) {
  if (barrier.pending == 0 && barrier.bytes_to_come == 0) {
    barrier.phase ^= 1;
    barrier.pending = barrier.expected;
  }
  return same_bits<u64>(barrier);
}

u64 initialised(u64 count) {
  MemoryBarrier barrier{};
  barrier.expected = barrier.pending = static_cast<s64>(count);
  return same_bits<u64>(barrier);
}

template <bool for_good>
u64 after_arrival(u64 old, u64 arrivals, u64 bytes) {
  auto barrier = same_bits<MemoryBarrier>(old);
  if (for_good) barrier.expected -= static_cast<s64>(arrivals);
  barrier.pending -= static_cast<s64>(arrivals);
  barrier.bytes_to_come += static_cast<s64>(bytes);
  return settled(barrier);
}

u64 unchanged(u64 old, u64 /*unused*/, u64 /*unused*/) { return old; }
bool phase_is_over(u64 barrier, u64 phase) { return ((barrier ^ phase) & 1) != 0; }

// in[0] is the barrier object, in[1] the phase, and in[2] the object's address.
void note_wait(const Step& step) {
  Warp& warp = step.warp;
  warp.failed_wait.reset();
  for_each_lane(step.lanes, [&](int lane) {
    const u64 barrier = step.in<u64>(0)[lane];
    if (!phase_is_over(barrier, step.in<u64>(1)[lane])) {
      if (!warp.failed_wait)
        warp.failed_wait = {step.thread(lane), same_bits<MemoryBarrier>(barrier)};
    } else if (lane == first_of(step.lanes)) {
      warp.grid.tell(&Observer::on_phase_seen, step.thread(lane), step.in<u64>(2)[lane]);
    }
  });
}

void tie_copies(const Step& step) {
  step.warp.grid.tell(&Observer::on_copies_tied, step.thread(0), step.lanes, step.in<u64>(0));
}

Slot read_count(Emitter& e, std::size_t operand) { return widen(e, b32, e.read(operand, b32)); }

// Arriving releases what the thread has done, and waiting acquires it.
void update_barrier(Emitter& e, AtomicUpdate update, GenericAddress address, Slot arrivals,
                    Slot bytes, Slot old_value) {
  Instruction& instruction = add_atomic(e, 8, update, address, arrivals, bytes, old_value);
  const bool waits = update == unchanged;
  instruction.polls = waits;
  instruction.memory.ordering = {Ordering::atomic, true, waits, !waits, false, waits};
  instruction.memory.is_of_barrier = true;
}

}  // namespace

void change_barrier(Emitter& e, GenericAddress address, Slot arrivals, Slot bytes) {
  update_barrier(e, after_arrival<false>, address, arrivals, bytes, e.temporary());
}

void complete_bytes(Emitter& e, GenericAddress address, Slot bytes) {
  change_barrier(e, address, e.constant(0, b64),
                 e.apply(lanewise<minus<u64>>, e.constant(0, b64), bytes));
}

void tie_copies_to(Emitter& e, std::size_t operand, Space space) {
  const Slot barrier = whole_address(e, operand, space);
  e.act(tie_copies).in[0] = barrier;
}

bool decode_memory_barrier(Emitter& e) {
  if (e.opcode() != "mbarrier") return false;
  const Space space = take_space(e);
  take_ordering(e);
  e.take_type();
  const Slot zero = e.constant(0, b64);
  if (const int arrival = e.take_one({"arrive", "arrive_drop"}); arrival >= 0) {
    e.take("noComplete");
    const bool expects = e.take("expect_tx");
    const Slot arrivals = !expects && e.operand_count() > 2 ? read_count(e, 2) : e.constant(1, b64);
    update_barrier(e, arrival == 0 ? after_arrival<false> : after_arrival<true>,
                   read_address(e, 1, space), arrivals, expects ? read_count(e, 2) : zero,
                   e.output(e.term(0), b64));
  } else if (e.take_one({"test_wait", "try_wait"}) >= 0) {
    const Slot phase = e.take("parity") ? read_count(e, 2) : e.read(2, b64);
    const Slot now = e.temporary();
    update_barrier(e, unchanged, read_address(e, 1, space), zero, zero, now);
    const Slot barrier = whole_address(e, 1, space);
    e.act(note_wait).in = {now, phase, barrier};
    e.write(pred, e.apply(lanewise<phase_is_over>, now, phase));
  } else if (e.take("init")) {
    // A plain store, so other threads may use the object only after a barrier.
    const Slot state = e.apply(lanewise<initialised>, read_count(e, 1));
    Instruction& store = act_at(e, store_vector<u64>, read_address(e, 0, space));
    store.in[1] = state;
    store.memory = {{}, sizeof(u64)};
    store.memory.is_of_barrier = true;
  } else if (e.take("expect_tx")) {
    change_barrier(e, read_address(e, 0, space), zero, read_count(e, 1));
  } else if (e.take("complete_tx")) {
    complete_bytes(e, read_address(e, 0, space), read_count(e, 1));
  } else {
    require(e.take("inval"));
  }
  return true;
}

}  // namespace cudacpu
