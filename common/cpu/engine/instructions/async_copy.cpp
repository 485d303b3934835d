// Asynchronous copies, and the barriers in shared memory that wait for them. A copy is complete as
// soon as it is made, which is one of the timings that the manual allows.
#include "cpu/engine/access.h"
#include "cpu/engine/instructions/atomics.h"
#include "cpu/engine/instructions/elements.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"
#include "cpu/engine/instructions/vector_access.h"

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

// A copy of up to 16 bytes is a load and a store of the whole warp. Lanes with less to copy than
// that, by in[4], load zeros.
void load_words(const Step& step) {
  const int count = step.instruction.memory.count;
  Step whole = step;
  for_each_lane(step.lanes, [&](int lane) {
    for (int i = 0; i < count; ++i) step.values<u32>(step.instruction.out[i])[lane] = 0;
    if (step.in<u32>(4)[lane] < count * sizeof(u32)) whole.lanes &= ~(Lanes{1} << lane);
  });
  if (whole.lanes != 0) load_vector<u32>(whole);
}

u32 size_if_partial(u32 bytes, u32 copied) { return copied > 0 && copied < bytes ? bytes : 0; }

void commit_copies(const Step& step) {
  step.warp.grid.tell(&Observer::on_copies_committed, step.thread(0), step.lanes);
}

void await_copies(const Step& step) {
  step.warp.grid.tell(&Observer::on_copies_awaited, step.thread(0), step.lanes,
                      static_cast<unsigned>(step.instruction.immediate));
}

void tie_copies(const Step& step) {
  step.warp.grid.tell(&Observer::on_copies_tied, step.thread(0), step.lanes, step.in<u64>(0));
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

Slot whole_address(Emitter& e, std::size_t operand, Space space) {
  const GenericAddress parts = read_address(e, operand, space);
  return e.apply(lanewise<plus<u64>>, parts.base, e.constant(parts.offset, b64));
}

void tie_copies_to(Emitter& e, std::size_t operand, Space space) {
  const Slot barrier = whole_address(e, operand, space);
  e.act(tie_copies).in[0] = barrier;
}

void decode_bulk_copy(Emitter& e) {
  const bool to_shared = !e.take("bulk_group");
  const bool signals = e.take("mbarrier::complete_tx::bytes");
  require(take_space(e) == Space::shared && e.take("global"));
  take_ordering(e);
  const Slot bytes = e.read(2, b32);
  const std::array<Slot, 5> in = {whole_address(e, 0, to_shared ? Space::shared : Space::global),
                                  whole_address(e, 1, to_shared ? Space::global : Space::shared),
                                  bytes, bytes};
  Instruction& copy = e.act(copy_bytes);
  copy.in = in;
  copy.memory.is_async = signals;
  if (!signals) return;
  tie_copies_to(e, 3, Space::shared);
  complete_bytes(e, read_address(e, 3, Space::shared), widen(e, b32, bytes));
}

void decode_small_copy(Emitter& e) {
  require(take_space(e) == Space::shared && e.take("global"));
  const bool pads = e.operand_count() > (e.take("L2::cache_hint") ? 4 : 3);
  take_ordering(e);
  const u64 size = e.term(2).value;
  require(e.term(2).kind == Term::integer && (size == 4 || size == 8 || size == 16));
  const Slot to = whole_address(e, 0, Space::shared), from = whole_address(e, 1, Space::global);
  const Slot bytes = e.constant(size);
  Slot copied = pads ? e.read(3, b32) : bytes;
  // In place of a size, a predicate may say that the source is to be ignored.
  if (pads && e.is_predicate(e.term(3))) copied = e.apply(lanewise<bit_not<u32>>, copied);

  MemoryOperation operation{{}, sizeof(u32), static_cast<u8>(size / sizeof(u32))};
  operation.is_async = true;
  std::array<Slot, 4> words = {};
  for (int i = 0; i < operation.count; ++i) words[i] = e.temporary();
  Instruction& load = act_at(e, load_words, {from, 0});
  load.in[4] = copied;
  load.out = words;
  load.memory = operation;
  Instruction& store = act_at(e, store_vector<u32>, {to, 0});
  std::copy(words.begin(), words.end(), store.in.begin() + 1);
  store.memory = operation;
  if (copied == bytes) return;
  const Slot partial = e.apply(lanewise<size_if_partial>, bytes, copied);
  Instruction& rest = e.act(copy_bytes);
  rest.in = {to, from, partial, copied};
  rest.memory.is_async = true;
}

}  // namespace

bool decode_async_copy(Emitter& e) {
  if (e.opcode() == "mbarrier") return decode_memory_barrier(e), true;
  if (e.opcode() != "cp" || !e.take("async")) return false;
  if (e.take("bulk")) {
    if (e.take_one({"commit_group", "wait_group", "prefetch"}) < 0)
      return decode_bulk_copy(e), true;
    e.drop_all();
  } else if (e.take("commit_group")) {
    e.act(commit_copies);
  } else if (e.take("wait_group")) {
    e.act(await_copies).immediate = e.term(0).value;
  } else if (e.take("wait_all")) {
    e.act(commit_copies);
    e.act(await_copies);
  } else if (e.take("mbarrier") && e.take("arrive")) {
    const Space space = take_space(e);
    tie_copies_to(e, 0, space);
    // Without .noinc the barrier first expects one arrival more, so nothing is left to do.
    const GenericAddress barrier = read_address(e, 0, space);
    if (e.take("noinc")) change_barrier(e, barrier, e.constant(1, b64), e.constant(0, b64));
    e.take_type();
  } else {
    decode_small_copy(e);
  }
  return true;
}

}  // namespace cudacpu
