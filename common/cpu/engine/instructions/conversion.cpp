// cvt, between any two types.
#include <limits>

#include "cpu/engine/instructions/elements.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/float_formats.h"
#include "cpu/engine/instructions/operations.h"

namespace cudacpu {
namespace {

template <class T>
T to_nearest(T a) {
  return canonical(std::nearbyint(a));
}
template <class T>
T towards_zero(T a) {
  return canonical(std::trunc(a));
}
template <class T>
T downwards(T a) {
  return canonical(std::floor(a));
}
template <class T>
T upwards(T a) {
  return canonical(std::ceil(a));
}

float narrowed(double a) { return static_cast<float>(a); }
float same_float(float a) { return canonical(a); }

// A compiler's own conversion may subtract, which gives -0 when rounding down. The lowest bit stays
// in the half, so that it rounds as the whole would.
template <class To>
To from_unsigned(u64 a) {
  return a >> 63 == 0 ? static_cast<To>(static_cast<s64>(a))
                      : 2 * static_cast<To>(static_cast<s64>(a >> 1 | (a & 1)));
}

template <class T>
T clamped_to(double whole, T instead_of_nan) {
  constexpr auto lowest = static_cast<double>(std::numeric_limits<T>::min());
  constexpr double beyond = 2 * static_cast<double>(T{1} << (std::numeric_limits<T>::digits - 1));
  if (std::isnan(whole)) return instead_of_nan;
  return whole >= beyond ? std::numeric_limits<T>::max() : static_cast<T>(larger(whole, lowest));
}

// From a double, a NaN keeps its sign and the top of its payload.
u32 with_nan_of(u32 half, double a, u32 fraction_bits) {
  const auto bits = same_bits<u64>(a);
  const u64 fraction = (bits << 12 | u64{1} << 63) >> (64 - fraction_bits);
  return std::isnan(a) ? static_cast<u32>((bits >> 63) << 15 |
                                          0x7fff >> fraction_bits << fraction_bits | fraction)
                       : half;
}

Slot round_to_whole(Emitter& e, Type type, Slot value) {
  const LaneFunction roundings[] = {BY_FLOAT(type, to_nearest), BY_FLOAT(type, towards_zero),
                                    BY_FLOAT(type, downwards), BY_FLOAT(type, upwards)};
  const int rounding = e.take_one({"rni", "rzi", "rmi", "rpi"});
  return rounding < 0 ? value : e.apply(roundings[rounding], value);
}

Slot between_integers(Emitter& e, Type to, Type from, Slot value, bool saturates) {
  if (saturates) {
    value = widen(e, from, value);
    from.bits = 64;
    const u64 highest = ~u64{0} >> (64 - to.bits + (to.is_signed() ? 1 : 0));
    if (from.is_signed())
      value = e.apply(lanewise<larger<s64>>, value, e.constant(to.is_signed() ? ~highest : 0, b64));
    if (!from.is_signed() || to.bits < 64)
      value = e.apply(BY_INTEGER(from, smaller), value, e.constant(highest, b64));
  }
  if (to.bits == 64) return widen(e, from, value);
  return extend(e, to, from.bits == 64 ? e.apply(lanewise<convert<u32, u64>>, value) : value);
}

Slot to_integer(Emitter& e, Type to, Type from, Slot value) {
  value = round_to_whole(e, from, value);
  if (from.bits == 32) value = e.apply(lanewise<convert<double, float>>, value);
  const bool nan_is_top_bit = from.bits == 64 || to.bits == 64;
  const Type computed{to.kind, std::max(to.bits, 32)};
  const u64 top_bit = to.is_signed() ? ~u64{0} << (to.bits - 1) : u64{1} << (to.bits - 1);
  value = e.apply(BY_INTEGER(computed, clamped_to), value,
                  e.constant(nan_is_top_bit ? top_bit : 0, computed));
  return to.bits < 32 ? between_integers(e, to, computed, value, true) : value;
}

LaneFunction integer_to_float(Type to, Type from) {
  if (to.bits == 32) {
    return !from.is_signed() ? lanewise<from_unsigned<float>>
           : from.bits == 64 ? lanewise<convert<float, s64>>
                             : lanewise<convert<float, s32>>;
  }
  return !from.is_signed() ? lanewise<from_unsigned<double>>
         : from.bits == 64 ? lanewise<convert<double, s64>>
                           : lanewise<convert<double, s32>>;
}

Slot to_float(Emitter& e, Type to, Type from, Slot value, FloatRules rules) {
  if (!from.is_float()) {
    if (!from.is_signed()) value = widen(e, from, value);
    value = e.round_by(rules.rounding, e.apply(integer_to_float(to, from), value));
  } else {
    value = round_to_whole(e, from, value);
    if (from.bits == 32) {
      value =
          e.apply(to.bits == 32 ? lanewise<same_float> : lanewise<convert<double, float>>, value);
    } else if (to.bits == 32) {
      value = e.round_by(rules.rounding, e.apply(lanewise<narrowed>, value));
      if (from.bits == 16) value = e.apply(lanewise<same_float>, value);
    }
  }
  rules.flushes = rules.flushes && to.bits == 32;
  const Slot result = finish_float(e, to, value, rules);
  if (to.bits != 16 || !from.is_float() || from.bits != 64) return result;
  return e.apply(lanewise<with_nan_of>, result, value,
                 e.constant(to.kind == Type::brain_float ? 7 : 10));
}

// TF32 is a float without its last 13 bits. `nudge` decides which way a tie or a rest goes.
u32 to_tf32(float x, u32 nudge, u32 ties_to_even) {
  const u32 bits = same_bits<u32>(canonical(x));
  return (std::isnan(x) ? bits : bits + nudge + (bits >> 13 & ties_to_even)) & ~0x1fffU;
}

void decode_to_tf32(Emitter& e) {
  constexpr u32 nudges[] = {0x1000, 0xfff, 0};
  const int rounding = e.take_one({"rna", "rn", "rz"});
  require(rounding >= 0 && e.take("f32"));
  e.write(b32, e.apply(lanewise<to_tf32>, e.read(1, f32), e.constant(nudges[rounding]),
                       e.constant(rounding == 1 ? 1 : 0)));
}

}  // namespace

bool decode_conversion(Emitter& e) {
  if (e.opcode() != "cvt") return false;
  if (e.take("tf32")) return decode_to_tf32(e), true;
  const Type to = e.take_type();
  const Type from = e.take_type();
  require(from.count == 1 && static_cast<int>(e.operand_count()) == 1 + to.count);
  const FloatRules rules(e);
  if (from.kind == Type::brain_float && to.is_float() && to.bits == 32 && !rules.saturates &&
      !rules.flushes) {
    return e.write(to, e.apply(lanewise<shift_left<u32>>, e.read(1, from), e.constant(16))), true;
  }
  write_elements(e, to, [&](int element) {
    // For a pair, the upper element comes first.
    const Slot value =
        read_element(e, to.count - element, from, 0, rules.flushes && from.bits == 32);
    if (to.is_float()) return to_float(e, to, from, value, rules);
    return from.is_float() ? to_integer(e, to, from, value)
                           : between_integers(e, to, from, value, rules.saturates);
  });
  return true;
}

}  // namespace cudacpu
