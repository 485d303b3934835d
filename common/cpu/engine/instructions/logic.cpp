// Logic, shifts and work on single bits.
#include "cpu/engine/instructions/elements.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"

namespace cudacpu {
namespace {

constexpr u32 not_found = ~0U;

template <class T>
T low_bits(u32 count) {
  return shift_left<T>(1, count) - 1;
}
template <class T>
T logical_not(T a) {
  return a == 0 ? 1 : 0;
}
template <class T>
u32 ones(T a) {
  return __builtin_popcountll(a);
}
template <class T>
u32 leading_zeros(T a) {
  return a == 0 ? width<T> : __builtin_clzll(a) - (64 - width<T>);
}

template <class T>
T reversed(T a) {
  u64 bits = __builtin_bswap64(a);
  bits = (bits & 0x0f0f0f0f0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f0f0f0f0f);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  return static_cast<T>(bits >> (64 - width<T>));
}

// The highest bit that is not a sign bit: its position, or how far it is from the top.
template <class T>
u32 highest_bit(T a, bool from_top) {
  const u32 zeros =
      leading_zeros<std::make_unsigned_t<T>>(larger<T>(a, std::is_signed_v<T> ? ~a : a));
  return zeros == width<T> ? not_found : from_top ? zeros : width<T> - 1 - zeros;
}

template <class T>
T bit_field(T a, u32 position, u32 length) {
  using U = std::make_unsigned_t<T>;
  length &= 0xff;
  const U mask = low_bits<U>(length);
  const U field = static_cast<U>(shift_right(a, position & 0xff)) & mask;
  const bool negative = std::is_signed_v<T> && field > mask / 2;
  return static_cast<T>(negative ? field | ~mask : field);
}

template <class T>
T with_bit_field(T field, T into, u32 position, u32 length) {
  const T mask = shift_left(low_bits<T>(length & 0xff), position & 0xff);
  return (into & ~mask) | (shift_left(field, position & 0xff) & mask);
}

u32 bit_mask(u32 position, u32 length) { return shift_left(low_bits<u32>(length), position); }

// The position of the nth set bit from `base`, upwards or downwards.
u32 nth_set_bit(u32 mask, u32 base, s32 n) {
  if (n == 0) return base < 32 && has_lane(mask, static_cast<int>(base)) ? base : not_found;
  const s32 direction = n > 0 ? 1 : -1;
  for (u32 at = base; at < 32; at += direction) {
    if (has_lane(mask, static_cast<int>(at))) n -= direction;
    if (n == 0) return at;
  }
  return not_found;
}

u32 funnel_left(u32 low, u32 high, u32 by) { return ((u64{high} << 32 | low) << by) >> 32; }
u32 funnel_right(u32 low, u32 high, u32 by) { return (u64{high} << 32 | low) >> by; }

u32 by_truth_table(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (int row = 0; row < 8; ++row) {
    const u32 matching =
        ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
    result |= matching & -(table >> row & 1);
  }
  return result;
}

// Each four bits of `selectors` pick one of eight bytes, or only its sign.
u32 permuted(u32 low, u32 high, u32 selectors) {
  u32 result = 0;
  for (int i = 0; i < 4; ++i, selectors >>= 4) {
    const u32 byte = ((selectors & 4) != 0 ? high : low) >> (selectors & 3) * 8 & 0xff;
    result |= ((selectors & 8) != 0 ? byte / 0x80 * 0xff : byte) << 8 * i;
  }
  return result;
}

// A number of bits, which the instruction either limits to 32 or takes modulo 32.
Slot read_amount(Emitter& e, std::size_t operand, bool clamps) {
  return e.apply(clamps ? lanewise<smaller<u32>> : lanewise<bit_and<u32>>, e.read(operand, b32),
                 e.constant(clamps ? 32 : 31));
}

bool decode_with_amount(Emitter& e) {
  if (!e.is({"shf", "bmsk", "szext"})) return false;
  const Type type = e.take_type();
  const bool clamps = e.take_one({"wrap", "clamp"}) == 1;
  require(type.bits == 32);
  if (e.opcode() == "shf") {
    const LaneFunction funnel =
        e.take_one({"r", "l"}) == 1 ? lanewise<funnel_left> : lanewise<funnel_right>;
    e.write(type, e.apply(funnel, e.read(1, type), e.read(2, type), read_amount(e, 3, clamps)));
  } else if (e.opcode() == "bmsk") {
    e.write(type,
            e.apply(lanewise<bit_mask>, read_amount(e, 1, clamps), read_amount(e, 2, clamps)));
  } else {
    e.write(type, e.apply(BY_INTEGER(type, bit_field), e.read(1, type), e.constant(0),
                          read_amount(e, 2, clamps)));
  }
  return true;
}

bool decode_count(Emitter& e) {
  if (!e.is({"popc", "clz", "bfind"})) return false;
  const Type type = e.take_type();
  const LaneFunction count = e.opcode() == "popc"  ? BY_WIDTH(type.bits, ones)
                             : e.opcode() == "clz" ? BY_WIDTH(type.bits, leading_zeros)
                                                   : BY_INTEGER(type, highest_bit);
  e.write(b32, e.apply(count, e.read(1, type), e.constant(e.take("shiftamt") ? 1 : 0)));
  return true;
}

}  // namespace

bool decode_logic(Emitter& e) {
  if (decode_with_amount(e) || decode_count(e)) return true;
  if (!e.is({"and", "or", "xor", "not", "cnot", "shl", "shr", "brev", "bfe", "bfi", "fns", "lop3",
             "prmt"}))
    return false;
  const Type type = e.take_type();
  const int bits = type.bits;
  const auto of_type = [&](std::size_t operand) { return e.read(operand, type); };
  const auto number = [&](std::size_t operand) { return e.read(operand, b32); };
  const std::string_view name = e.opcode();
  Slot result = 0;
  if (name == "and") result = e.apply(BY_WIDTH(bits, bit_and), of_type(1), of_type(2));
  if (name == "or") result = e.apply(BY_WIDTH(bits, bit_or), of_type(1), of_type(2));
  if (name == "xor") result = e.apply(BY_WIDTH(bits, bit_xor), of_type(1), of_type(2));
  if (name == "not") result = e.apply(BY_WIDTH(bits, bit_not), of_type(1));
  if (name == "cnot") result = e.apply(BY_WIDTH(bits, logical_not), read_element(e, 1, type));
  if (name == "shl") result = e.apply(BY_WIDTH(bits, shift_left), of_type(1), number(2));
  if (name == "shr")
    result = e.apply(BY_INTEGER(type, shift_right), read_element(e, 1, type), number(2));
  if (name == "brev") result = e.apply(BY_WIDTH(bits, reversed), of_type(1));
  if (name == "bfe")
    result = e.apply(BY_INTEGER(type, bit_field), of_type(1), number(2), number(3));
  if (name == "bfi")
    result = e.apply(BY_WIDTH(bits, with_bit_field), of_type(1), of_type(2), number(3), number(4));
  if (name == "fns") result = e.apply(lanewise<nth_set_bit>, number(1), number(2), number(3));
  if (name == "lop3")
    result = e.apply(lanewise<by_truth_table>, number(1), number(2), number(3), number(4));
  if (name == "prmt") result = e.apply(lanewise<permuted>, number(1), number(2), number(3));
  e.write(type, result);
  return true;
}

}  // namespace cudacpu
