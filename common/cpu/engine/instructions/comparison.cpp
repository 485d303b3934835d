// Comparing and selecting.
#include <cmath>

#include "cpu/engine/instructions/elements.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"

#define BY_NUMBER(type, name) ((type).is_float() ? BY_FLOAT(type, name) : BY_INTEGER(type, name))

namespace cudacpu {
namespace {

template <class T>
bool less(T a, T b) {
  return a < b;
}
template <class T>
bool at_most(T a, T b) {
  return a <= b;
}
template <class T>
bool less_or_greater(T a, T b) {
  return a < b || b < a;
}
template <class T>
bool both_numbers(T a, T b) {
  return !std::isunordered(a, b);
}

// `classes` has a bit for each of the FP_ constants that counts.
template <class T>
bool is_of_class(T a, u32 classes) {
  return (classes >> std::fpclassify(a) & 1) != 0;
}

// In the order of the names in take_relation. Each has its opposite six places on.
enum Relation { eq, ne, lt, le, gt, ge, neu, equ, geu, gtu, leu, ltu, lo, ls, hi, hs, num, nan };

int take_relation(Emitter& e) {
  const int relation = e.take_one({"eq", "ne", "lt", "le", "gt", "ge", "neu", "equ", "geu", "gtu",
                                   "leu", "ltu", "lo", "ls", "hi", "hs", "num", "nan"});
  require(relation >= 0);
  return relation >= lo && relation <= hs ? relation - lo + lt : relation;
}

Slot compare(Emitter& e, int relation, Type type, Slot a, Slot b) {
  switch (relation) {
    case eq:
      return e.apply(type.is_float() ? BY_FLOAT(type, equal) : BY_WIDTH(type.bits, equal), a, b);
    case ne:
      return e.apply(
          type.is_float() ? BY_FLOAT(type, less_or_greater) : BY_WIDTH(type.bits, unequal), a, b);
    case lt: return e.apply(BY_NUMBER(type, less), a, b);
    case le: return e.apply(BY_NUMBER(type, at_most), a, b);
    case gt: return e.apply(BY_NUMBER(type, less), b, a);
    case ge: return e.apply(BY_NUMBER(type, at_most), b, a);
    case num: return e.apply(BY_FLOAT(type, both_numbers), a, b);
    default:
      return e.apply(lanewise<bit_not<u32>>,
                     compare(e, relation == nan ? num : relation - neu, type, a, b));
  }
}

u32 bits_of_true(Type type) {
  if (!type.is_float()) return ~0U;
  return type.bits == 32 ? 0x3f800000 : type.kind == Type::brain_float ? 0x3f80 : 0x3c00;
}

void decode_set(Emitter& e) {
  const int relation = take_relation(e);
  const int joiner = e.take_one({"and", "or", "xor"});
  const bool flushes = e.take("ftz");
  const Type result = e.opcode() == "set" ? e.take_type() : pred;
  const Type type = e.take_type();
  const auto test = [&](int element) {
    return compare(e, relation, type, read_element(e, 1, type, element, flushes),
                   read_element(e, 2, type, element, flushes));
  };
  const auto joined = [&](Slot truth) {
    constexpr LaneFunction joiners[] = {lanewise<bit_and<u32>>, lanewise<bit_or<u32>>,
                                        lanewise<bit_xor<u32>>};
    return joiner < 0 ? truth : e.apply(joiners[joiner], truth, e.read(3, pred));
  };
  if (e.opcode() == "set") {
    return write_elements(e, {result.kind, type.count == 2 ? 16 : result.bits, type.count},
                          [&](int element) {
                            return e.apply(lanewise<bit_and<u32>>, joined(test(element)),
                                           e.constant(bits_of_true(result)));
                          });
  }
  const Slot first = test(0);
  if (e.operand(0).terms.size() == 1) return e.write(pred, joined(first));
  const Slot second = joined(type.count == 2 ? test(1) : e.apply(lanewise<bit_not<u32>>, first));
  e.write(pred, joined(first));
  e.write(e.term(0, 1), pred, second);
}

void decode_class_test(Emitter& e) {
  constexpr u32 finite = 1 << FP_NORMAL | 1 << FP_SUBNORMAL | 1 << FP_ZERO;
  constexpr u32 classes[] = {finite,
                             1 << FP_INFINITE,
                             finite | 1 << FP_INFINITE,
                             1 << FP_NAN,
                             1 << FP_NORMAL | 1 << FP_ZERO,
                             1 << FP_SUBNORMAL};
  const int asked =
      e.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  require(asked >= 0);
  const Type type = e.take_type();
  e.write(pred, e.apply(BY_FLOAT(type, is_of_class), read_element(e, 1, type),
                        e.constant(classes[asked])));
}

void decode_selection(Emitter& e) {
  const Type type = e.take_type();
  Slot condition = 0;
  if (e.opcode() == "selp") {
    condition = e.read(3, pred);
  } else {
    const Type sign = e.take_type();
    condition =
        compare(e, ge, sign, read_element(e, 3, sign, 0, e.take("ftz")), e.constant(0, b64));
  }
  e.write(type, e.apply(BY_WIDTH(type.bits, choose), e.read(1, type), e.read(2, type), condition));
}

}  // namespace

bool decode_comparison(Emitter& e) {
  if (e.is({"setp", "set"})) {
    decode_set(e);
  } else if (e.is({"selp", "slct"})) {
    decode_selection(e);
  } else if (e.opcode() == "testp") {
    decode_class_test(e);
  } else {
    return false;
  }
  return true;
}

}  // namespace cudacpu
