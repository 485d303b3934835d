#include "cpu/engine/instructions/elements.h"

#include "cpu/engine/instructions/float_formats.h"
#include "cpu/engine/instructions/operations.h"

namespace cudacpu {
namespace {

template <class T>
T between_0_and_1(T x) {
  return x > 1 ? 1 : x > 0 ? x : 0;
}
template <class T>
T not_negative(T x) {
  return x <= 0 ? 0 : x;
}

}  // namespace

FloatRules::FloatRules(Emitter& e)
    : flushes(e.take("ftz")), saturates(e.take("sat")), rectifies(e.take("relu")) {
  constexpr int modes[] = {FE_TONEAREST, FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  rounding = modes[e.take_one({"rn", "rz", "rm", "rp"}) + 1];
}

Slot read_element(Emitter& e, std::size_t operand, Type type, int element, bool flush) {
  Slot value = e.read(operand, type);
  if (element == 1) value = e.apply(lanewise<shift_right<u32>>, value, e.constant(16));
  if (!type.is_float()) return extend(e, type, value);
  if (type.kind == Type::brain_float) return e.apply(lanewise<from_brain_float>, value);
  if (type.bits == 16) {
    return e.apply(lanewise<from_half>,
                   flush ? e.apply(lanewise<flush_subnormal_half>, value) : value);
  }
  return flush && type.bits == 32 ? e.apply(lanewise<flush_subnormal>, value) : value;
}

Slot finish_float(Emitter& e, Type type, Slot value, const FloatRules& rules) {
  if (rules.saturates) value = e.apply(BY_FLOAT(type, between_0_and_1), value);
  if (rules.rectifies) value = e.apply(BY_FLOAT(type, not_negative), value);
  if (type.kind == Type::brain_float)
    return e.round_by(rules.rounding, e.apply(lanewise<to_brain_float>, value));
  if (type.bits == 16) value = e.round_by(rules.rounding, e.apply(lanewise<to_half>, value));
  if (!rules.flushes || type.bits == 64) return value;
  return e.apply(type.bits == 16 ? lanewise<flush_subnormal_half> : lanewise<flush_subnormal>,
                 value);
}

void write_elements(Emitter& e, Type type, const std::function<Slot(int element)>& compute) {
  const Slot low = compute(0);
  e.write(type, type.count == 1 ? low : e.apply(lanewise<join_halves>, low, compute(1)));
}

Slot extend(Emitter& e, Type type, Slot value) {
  if (type.bits >= 32) return value;
  if (!type.is_signed())
    return e.apply(lanewise<bit_and<u32>>, value, e.constant((1 << type.bits) - 1));
  return e.apply(type.bits == 8 ? lanewise<convert<s32, s8>> : lanewise<convert<s32, s16>>, value);
}

Slot widen(Emitter& e, Type type, Slot value) {
  if (type.bits == 64) return value;
  return e.apply(type.is_signed() ? lanewise<convert<s64, s32>> : lanewise<convert<u64, u32>>,
                 value);
}

}  // namespace cudacpu
