// Integer arithmetic. It wraps, so all that does not depend on the sign is done unsigned.
#include <algorithm>
#include <limits>

#include "cpu/engine/instructions/elements.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"
#include "cpu/engine/warp.h"

namespace cudacpu {
namespace {

template <class T>
using Unsigned = std::make_unsigned_t<T>;

template <class T>
T times(T a, T b) {
  return a * b;
}
template <class T>
T times_plus(T a, T b, T c) {
  return a * b + c;
}

template <class T>
u64 wide_product(T a, T b) {
  return static_cast<u64>(a) * static_cast<u64>(b);
}

template <class T>
T high_product(T a, T b) {
  if constexpr (sizeof(T) == 4) return static_cast<T>(wide_product(a, b) >> 32);
  return static_cast<T>(static_cast<__uint128_t>(a) * static_cast<__uint128_t>(b) >> 64);
}

template <class T>
u64 product_of_24_bits(T a, T b) {
  const auto low = [](T x) { return static_cast<T>(static_cast<u32>(x) << 8) >> 8; };
  return wide_product(low(a), low(b));
}

template <class T>
Unsigned<T> distance(T a, T b) {
  return static_cast<Unsigned<T>>(larger(a, b)) - static_cast<Unsigned<T>>(smaller(a, b));
}

// Dividing by zero gives all ones, as on an H100, and the lowest number over -1 wraps.
template <class T>
T quotient(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  if (std::is_signed_v<T> && b == static_cast<T>(-1))
    return static_cast<T>(-static_cast<Unsigned<T>>(a));
  return a / b;
}

template <class T>
T remainder_of(T a, T b) {
  if (b == 0) return a;
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : a % b;
}

s32 clamp_to_32_bits(s64 a) {
  return static_cast<s32>(
      std::clamp<s64>(a, std::numeric_limits<s32>::min(), std::numeric_limits<s32>::max()));
}

template <class T>
T sum_with_carry(T a, T b, bool carry) {
  return a + b + carry;
}
template <class T>
T difference_with_borrow(T a, T b, bool borrow) {
  return a - b - borrow;
}
template <class T>
bool carry_of(T a, T b, bool carry) {
  return carry ? a >= ~b : a > ~b;
}
template <class T>
bool borrow_of(T a, T b, bool borrow) {
  return borrow ? a <= b : a < b;
}

template <class T>
void watch_divisor(const Step& step) {
  for (Lanes lanes = step.lanes; lanes != 0; lanes &= lanes - 1) {
    if (step.in<T>(0)[first_of(lanes)] != 0) continue;
    return step.warp.grid.tell({step.thread(first_of(lanes)), Incident::division_by_zero});
  }
}

// a + b or a - b, with whatever .sat, .cc and an opcode that ends in c ask for.
void write_sum(Emitter& e, Type type, Slot a, Slot b, bool subtracts) {
  const LaneFunction plain = subtracts ? BY_WIDTH(type.bits, minus) : BY_WIDTH(type.bits, plus);
  if (e.take("sat")) {
    require(type.is_signed() && type.bits == 32);
    const Slot exact = e.apply(subtracts ? lanewise<minus<u64>> : lanewise<plus<u64>>,
                               widen(e, type, a), widen(e, type, b));
    return e.write(type, e.apply(lanewise<clamp_to_32_bits>, exact));
  }
  const bool takes_carry = e.opcode().back() == 'c';
  const bool gives_carry = e.take("cc");
  if (!takes_carry && !gives_carry) return e.write(type, e.apply(plain, a, b));
  const Slot carry = takes_carry ? e.read(e.carry(), pred) : e.constant(0);
  const Slot sum = e.apply(
      subtracts ? BY_WIDTH(type.bits, difference_with_borrow) : BY_WIDTH(type.bits, sum_with_carry),
      a, b, carry);
  if (gives_carry) {
    e.write(e.carry(), pred,
            e.apply(subtracts ? BY_WIDTH(type.bits, borrow_of) : BY_WIDTH(type.bits, carry_of), a,
                    b, carry));
  }
  e.write(type, sum);
}

void decode_product(Emitter& e, Type type) {
  enum Part { low, high, whole };
  const int part = e.take_one({"lo", "hi", "wide"});
  require(part >= 0 && type.count == 1 && (part != whole || type.bits < 64));
  const Slot a = read_element(e, 1, type);
  const Slot b = read_element(e, 2, type);
  const Type result{type.kind, part == whole ? 2 * type.bits : type.bits};
  if (e.opcode() == "mad" && part == low && !e.has("cc")) {
    return e.write(type, e.apply(BY_WIDTH(type.bits, times_plus), a, b, e.read(3, type)));
  }
  Slot product = 0;
  if (e.is({"mul24", "mad24"})) {
    require(type.bits == 32 && part != whole);
    product = e.apply(
        type.is_signed() ? lanewise<product_of_24_bits<s32>> : lanewise<product_of_24_bits<u32>>, a,
        b);
    product = e.apply(lanewise<convert<u32, u64>>, e.apply(lanewise<shift_right<u64>>, product,
                                                           e.constant(part == high ? 16 : 0)));
  } else if (part == low || type.bits == 16) {
    product = e.apply(BY_WIDTH(type.bits, times), a, b);
    if (part == high) product = e.apply(lanewise<shift_right<u32>>, product, e.constant(16));
  } else if (part == high) {
    product = e.apply(BY_INTEGER(type, high_product), a, b);
  } else {
    product =
        e.apply(type.is_signed() ? lanewise<wide_product<s32>> : lanewise<wide_product<u32>>, a, b);
  }
  if (e.is({"mul", "mul24"})) return e.write(result, product);
  write_sum(e, result, product, e.read(3, result), false);
}

void decode_division(Emitter& e, Type type) {
  const Slot a = read_element(e, 1, type);
  const Slot b = read_element(e, 2, type);
  e.act(type.bits == 64 ? watch_divisor<u64> : watch_divisor<u32>).in[0] = b;
  e.write(type,
          e.apply(e.opcode() == "div" ? BY_INTEGER(type, quotient) : BY_INTEGER(type, remainder_of),
                  a, b));
}

// Element `number` of several packed in an operand, extended to 32 bits.
Slot packed_element(Emitter& e, std::size_t operand, Type element, int number) {
  const Slot shifted =
      e.apply(lanewise<shift_right<u32>>, e.read(operand, b32), e.constant(number * element.bits));
  return extend(e, element, shifted);
}

void decode_dot_product(Emitter& e) {
  const int terms = e.opcode() == "dp4a" ? 4 : 2;
  const int first_of_b = e.take_one({"lo", "hi"}) == 1 ? 2 : 0;
  const Type a{e.take_type().kind, 32 / terms};
  const Type b{e.take_type().kind, 8};
  Slot sum = e.read(3, b32);
  for (int i = 0; i < terms; ++i) {
    sum = e.apply(lanewise<times_plus<u32>>, packed_element(e, 1, a, i),
                  packed_element(e, 2, b, first_of_b + i), sum);
  }
  e.write(b32, sum);
}

// vabsdiff4, the one video instruction that nvcc still emits for this card.
void decode_byte_distances(Emitter& e) {
  const bool sums = e.take("add");
  e.take_type();
  const Type a{e.take_type().kind, 8};
  const Type b{e.take_type().kind, 8};
  Slot result = sums ? e.read(3, b32) : e.constant(0);
  for (int i = 0; i < 4; ++i) {
    const Slot apart =
        e.apply(lanewise<distance<s32>>, packed_element(e, 1, a, i), packed_element(e, 2, b, i));
    const Slot term = sums ? apart : extend(e, {Type::untyped, 8}, apart);
    result = e.apply(lanewise<times_plus<u32>>, term, e.constant(sums ? 1 : 1U << 8 * i), result);
  }
  e.write(b32, result);
}

void decode_by_element(Emitter& e, Type type, LaneFunction operation) {
  const bool rectifies = e.take("relu");
  write_elements(e, type, [&](int element) {
    const Slot result =
        e.apply(operation, read_element(e, 1, type, element), read_element(e, 2, type, element));
    return rectifies ? e.apply(lanewise<larger<s32>>, result, e.constant(0)) : result;
  });
}

}  // namespace

bool decode_integer(Emitter& e) {
  if (e.is({"dp4a", "dp2a"})) return decode_dot_product(e), true;
  if (e.opcode() == "vabsdiff4") return decode_byte_distances(e), true;
  const Type type = e.take_type();
  if (e.is({"min", "max"})) {
    decode_by_element(e, type,
                      e.opcode() == "min" ? BY_INTEGER(type, smaller) : BY_INTEGER(type, larger));
  } else if (type.count == 2) {
    require(e.opcode() == "add");
    decode_by_element(e, type, lanewise<plus<u32>>);
  } else if (e.is({"add", "addc", "sub", "subc"})) {
    write_sum(e, type, e.read(1, type), e.read(2, type), e.opcode()[0] == 's');
  } else if (e.is({"mul", "mad", "madc", "mul24", "mad24"})) {
    decode_product(e, type);
  } else if (e.is({"div", "rem"})) {
    decode_division(e, type);
  } else if (e.opcode() == "neg") {
    e.write(type, e.apply(BY_WIDTH(type.bits, minus), e.constant(0, type), e.read(1, type)));
  } else if (e.opcode() == "abs") {
    e.write(type,
            e.apply(BY_INTEGER(type, distance), read_element(e, 1, type), e.constant(0, type)));
  } else if (e.opcode() == "sad") {
    const Slot apart =
        e.apply(BY_INTEGER(type, distance), read_element(e, 1, type), read_element(e, 2, type));
    write_sum(e, type, apart, e.read(3, type), false);
  } else {
    return false;
  }
  return true;
}

}  // namespace cudacpu
