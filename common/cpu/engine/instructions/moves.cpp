// mov, and conversions between address spaces.
#include "cpu/engine/addresses.h"
#include "cpu/engine/instructions/addressing.h"
#include "cpu/engine/instructions/elements.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"
#include "cpu/engine/instructions/special_registers.h"

namespace cudacpu {
namespace {

template <class T>
T append_above(T low, u32 part, u32 position) {
  return low | static_cast<T>(part) << position;
}
template <class T>
u32 part_at(T whole, u32 position) {
  return static_cast<u32>(whole >> position);
}

bool is_in_space(u64 address, u32 space) { return space_of(address) == static_cast<Space>(space); }

// Shared addresses have 32 bits, and nvcc may keep them in registers of 64.
u64 from_shared(u64 address) { return window_of(Space::shared) + address % window_bytes; }

void decode_mov(Emitter& e) {
  const Type type = e.take_type();
  const std::vector<Term>& to = e.operand(0).terms;
  const std::vector<Term>& from = e.operand(1).terms;
  const int parts = static_cast<int>(std::max(to.size(), from.size()));
  require(!to.empty() && !from.empty() && (to.size() == 1 || from.size() == 1) && parts <= 4);
  const Type part{Type::untyped, type.bytes() * 8 / parts};
  if (from.size() > 1) {
    Slot whole = e.constant(0, type);
    for (int i = 0; i < parts; ++i) {
      whole = e.apply(BY_WIDTH(type.bits, append_above), whole,
                      extend(e, part, e.read(from[i], part)), e.constant(i * part.bits));
    }
    e.write(type, whole);
  } else if (to.size() > 1) {
    const Slot whole = e.apply(BY_WIDTH(type.bits, same), e.read(1, type));
    for (int i = 0; i < parts; ++i) {
      e.write(to[i], part, e.apply(BY_WIDTH(type.bits, part_at), whole, e.constant(i * part.bits)));
    }
  } else if (from[0].kind == Term::special_register) {
    const Slot out = e.output(to[0], type);
    const Slot value = read_special_register(e, from[0].name, type, out);
    if (value != out) e.write(type, value);
  } else {
    e.write(type, e.read(1, type));
  }
}

// An address in any other space is its generic address already.
void decode_cvta(Emitter& e) {
  const bool to_space = e.take("to");
  const bool shared = take_space(e) == Space::shared;
  require(e.take_type().bits == 64);
  Slot address = e.read(1, b64);
  if (shared && to_space)
    address = e.apply(lanewise<bit_and<u64>>, address, e.constant(window_bytes - 1, b64));
  if (shared && !to_space) address = e.apply(lanewise<from_shared>, address);
  e.write(b64, address);
}

}  // namespace

bool decode_move(Emitter& e) {
  if (e.opcode() == "mov") {
    decode_mov(e);
  } else if (e.opcode() == "cvta") {
    decode_cvta(e);
  } else if (e.opcode() == "isspacep") {
    require(!e.has("const"));  // constant memory is global memory here
    e.write(pred, e.apply(lanewise<is_in_space>, e.read(1, b64),
                          e.constant(static_cast<u64>(take_space(e)))));
  } else {
    return false;
  }
  return true;
}

}  // namespace cudacpu
