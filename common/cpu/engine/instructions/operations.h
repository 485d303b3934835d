// The operations on one lane's values that several families build on.
#pragma once

#include "cpu/engine/lanes.h"

// The instance of a template for a type that is known only when decoding.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a template
#define BY_WIDTH(bits, name) ((bits) == 64 ? lanewise<name<u64>> : lanewise<name<u32>>)
#define BY_INTEGER(type, name)                       \
  (!(type).is_signed() ? BY_WIDTH((type).bits, name) \
   : (type).bits == 64 ? lanewise<name<s64>>         \
                       : lanewise<name<s32>>)
// Halves are computed as doubles.
#define BY_FLOAT(type, name) ((type).bits == 32 ? lanewise<name<float>> : lanewise<name<double>>)
// NOLINTEND(bugprone-macro-parentheses)

namespace cudacpu {

template <class T>
constexpr u32 width = 8 * sizeof(T);

template <class T>
T same(T a) {
  return a;
}

template <class To, class From>
To convert(From a) {
  return static_cast<To>(a);  // NOLINT(bugprone-signed-char-misuse): extends the sign
}

template <class T>
T plus(T a, T b) {
  return a + b;
}
template <class T>
T minus(T a, T b) {
  return a - b;
}
template <class T>
T smaller(T a, T b) {
  return b < a ? b : a;
}
template <class T>
T larger(T a, T b) {
  return a < b ? b : a;
}
template <class T>
T bit_not(T a) {
  return ~a;
}
template <class T>
T bit_and(T a, T b) {
  return a & b;
}
template <class T>
T bit_or(T a, T b) {
  return a | b;
}
template <class T>
T bit_xor(T a, T b) {
  return a ^ b;
}
template <class T>
bool equal(T a, T b) {
  return a == b;
}
template <class T>
bool unequal(T a, T b) {
  return a != b;
}
template <class T>
T choose(T a, T b, bool first) {
  return first ? a : b;
}
template <class T>
T shift_left(T a, u32 by) {
  return by < width<T> ? a << by : 0;
}

template <class T>
T shift_right(T a, u32 by) {
  if constexpr (std::is_signed_v<T>) return a >> smaller(by, width<T> - 1);
  return by < width<T> ? a >> by : 0;
}

inline u32 join_halves(u32 low, u32 high) { return (low & 0xffff) | high << 16; }

}  // namespace cudacpu
