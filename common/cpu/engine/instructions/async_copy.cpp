// Asynchronous copies of up to 16 bytes a lane. A copy is complete as soon as it is made, which is
// one of the timings that the manual allows.
#include "cpu/engine/access.h"
#include "cpu/engine/instructions/copies.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"
#include "cpu/engine/instructions/vector_access.h"

namespace cudacpu {
namespace {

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

bool decode_async_copy(Emitter& e) {
  if (e.opcode() != "cp" || !e.take("async")) return false;
  if (e.take("bulk")) {
    decode_bulk_copy(e);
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
