#include "cpu/engine/instructions/addressing.h"

#include "cpu/engine/addresses.h"
#include "cpu/engine/instructions/operations.h"

namespace cudacpu {
namespace {

u64 in_window(u32 address, u32 offset, u64 window) { return window + (address + offset); }

}  // namespace

Space take_space(Emitter& e) {
  if (e.take_one({"shared", "shared::cta", "shared::cluster"}) >= 0) return Space::shared;
  if (e.take("local")) return Space::local;
  if (e.take_one({"param", "param::entry", "param::func"}) >= 0) return Space::parameters;
  e.take_one({"global", "const"});
  return Space::global;
}

Ordering take_ordering(Emitter& e) {
  Ordering ordering;
  ordering.within_block = e.take_one({"cta", "cluster"}) >= 0;
  e.take_one({"gpu", "sys", "gl"});
  e.take_one({"weak", "ca", "cs", "lu", "wb", "wt", "cg", "cv"});
  e.drop({"nc", "mmio", "L1::", "L2::"});
  const bool both = e.take_one({"acq_rel", "sc"}) >= 0;
  ordering.acquires = e.take("acquire") || both;
  ordering.releases = e.take("release") || both;
  if (e.take("volatile")) ordering.strength = Ordering::is_volatile;
  if (e.take("relaxed") || ordering.acquires || ordering.releases)
    ordering.strength = Ordering::atomic;
  return ordering;
}

GenericAddress read_address(Emitter& e, std::size_t operand, Space space) {
  require(e.operand(operand).terms.size() == 1);
  Term base = e.term(operand);
  const u64 offset = std::exchange(base.value, 0);
  const bool is_number = base.kind == Term::in_register || base.kind == Term::integer;
  if (!is_number || space != Space::shared) return {e.read(base, b64), offset};
  return {e.apply(lanewise<in_window>, e.read(base, b32), e.constant(offset),
                  e.constant(window_of(space), b64)),
          0};
}

Slot whole_address(Emitter& e, GenericAddress parts) {
  return e.apply(lanewise<plus<u64>>, parts.base, e.constant(parts.offset, b64));
}

Slot whole_address(Emitter& e, std::size_t operand, Space space) {
  return whole_address(e, read_address(e, operand, space));
}

Instruction& act_at(Emitter& e, Effect effect, GenericAddress address) {
  Instruction& instruction = e.act(effect);
  instruction.in[0] = address.base;
  instruction.immediate = address.offset;
  return instruction;
}

}  // namespace cudacpu
