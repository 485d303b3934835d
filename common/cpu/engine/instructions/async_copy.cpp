// Asynchronous copies, and the barriers in shared memory that wait for them. A copy is complete as
// soon as it is made, which is one of the timings that the manual allows.
#include "cpu/engine/access.h"
#include "cpu/engine/instructions/atomics.h"
#include "cpu/engine/instructions/elements.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"

namespace cudacpu {
namespace {

// From the address in in[1] to that in in[0], in[2] bytes. Those past the first in[3] are zeros.
void copy_bytes(const Step& step) {
  for_each_lane(step.lanes, [&](int lane) {
    const u32 bytes = step.in<u32>(2)[lane];
    const u32 copied = smaller(bytes, step.in<u32>(3)[lane]);
    if (bytes == 0) return;
    const u32 alignment = smaller(bytes, 16U);
    const std::byte* from =
        copied > 0 ? reach_one(step, lane, reading, step.in<u64>(1)[lane], copied, alignment)
                   : nullptr;
    std::byte* to = reach_one(step, lane, writing, step.in<u64>(0)[lane], bytes, alignment);
    if (copied > 0) std::memmove(to, from, copied);
    std::memset(to + copied, 0, bytes - copied);
  });
}

// The manual leaves the 64 bits of an mbarrier opaque.
struct MemoryBarrier {
  u64 phase : 1;
  u64 expected : 21;
  u64 pending : 21;
  u64 bytes_to_come : 21;
};

u64 settled(MemoryBarrier barrier) {
  if (barrier.pending == 0 && barrier.bytes_to_come == 0) {
    barrier.phase ^= 1;
    barrier.pending = barrier.expected;
  }
  return same_bits<u64>(barrier);
}

u64 initialised(u64 /*old*/, u64 count, u64 /*unused*/) {
  MemoryBarrier barrier{};
  barrier.expected = barrier.pending = count;
  return same_bits<u64>(barrier);
}

template <bool for_good>
u64 after_arrival(u64 old, u64 arrivals, u64 bytes) {
  auto barrier = same_bits<MemoryBarrier>(old);
  if (for_good) barrier.expected -= arrivals;
  barrier.pending -= arrivals;
  barrier.bytes_to_come += bytes;
  return settled(barrier);
}

u64 unchanged(u64 old, u64 /*unused*/, u64 /*unused*/) { return old; }
bool phase_is_over(u64 barrier, u64 phase) { return ((barrier ^ phase) & 1) != 0; }

Slot read_count(Emitter& e, std::size_t operand) { return widen(e, b32, e.read(operand, b32)); }

// Arriving releases what the thread has done, and waiting acquires it.
void update_barrier(Emitter& e, AtomicUpdate update, GenericAddress address, Slot arrivals,
                    Slot bytes, Slot old_value) {
  Instruction& instruction = add_atomic(e, 8, update, address, arrivals, bytes, old_value);
  const bool waits = update == unchanged;
  instruction.polls = waits;
  instruction.memory.ordering = {Ordering::atomic, true, waits, !waits, false, waits};
  instruction.memory.overwrites = update == initialised;
}

void change_barrier(Emitter& e, GenericAddress address, Slot arrivals, Slot bytes) {
  update_barrier(e, after_arrival<false>, address, arrivals, bytes, e.temporary());
}

void complete_bytes(Emitter& e, GenericAddress address, Slot bytes) {
  change_barrier(e, address, e.constant(0, b64),
                 e.apply(lanewise<minus<u64>>, e.constant(0, b64), bytes));
}

void decode_memory_barrier(Emitter& e) {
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
    e.write(pred, e.apply(lanewise<phase_is_over>, now, phase));
  } else if (e.take("init")) {
    update_barrier(e, initialised, read_address(e, 0, space), read_count(e, 1), zero,
                   e.temporary());
  } else if (e.take("expect_tx")) {
    change_barrier(e, read_address(e, 0, space), zero, read_count(e, 1));
  } else if (e.take("complete_tx")) {
    complete_bytes(e, read_address(e, 0, space), read_count(e, 1));
  } else {
    require(e.take("inval"));
  }
}

void decode_copy(Emitter& e) {
  const bool bulk = e.take("bulk");
  const bool to_shared = !e.take("bulk_group");
  const bool signals = e.take("mbarrier::complete_tx::bytes");
  require(take_space(e) == Space::shared && e.take("global"));
  const bool hinted = e.take("L2::cache_hint");
  take_ordering(e);
  const auto address = [&](std::size_t operand, bool shared) {
    const GenericAddress parts = read_address(e, operand, shared ? Space::shared : Space::global);
    return e.apply(lanewise<plus<u64>>, parts.base, e.constant(parts.offset, b64));
  };
  const Slot bytes = e.read(2, b32);
  const bool pads = !bulk && e.operand_count() > (hinted ? 4 : 3);
  Slot copied = pads ? e.read(3, b32) : bytes;
  // In place of a size, a predicate may say that the source is to be ignored.
  if (pads && e.is_predicate(e.term(3))) copied = e.apply(lanewise<bit_not<u32>>, copied);
  const std::array<Slot, 5> in = {address(0, to_shared), address(1, !to_shared), bytes, copied};
  e.act(copy_bytes).in = in;
  if (signals) complete_bytes(e, read_address(e, 3, Space::shared), widen(e, b32, bytes));
}

}  // namespace

bool decode_async_copy(Emitter& e) {
  if (e.opcode() == "mbarrier") return decode_memory_barrier(e), true;
  if (e.opcode() != "cp" || !e.take("async")) return false;
  if (e.take_one({"commit_group", "wait_group", "wait_all", "prefetch"}) >= 0) {
    e.drop_all();
  } else if (e.take("mbarrier") && e.take("arrive")) {
    // Without .noinc the barrier first expects one arrival more, so nothing is left to do.
    const GenericAddress barrier = read_address(e, 0, take_space(e));
    if (e.take("noinc")) change_barrier(e, barrier, e.constant(1, b64), e.constant(0, b64));
    e.take_type();
  } else {
    decode_copy(e);
  }
  return true;
}

}  // namespace cudacpu
