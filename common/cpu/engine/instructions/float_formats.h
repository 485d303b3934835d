// Where a GPU's floats differ from this processor's: NaN, subnormals, and the two 16-bit formats.
#pragma once

#include <cfenv>
#include <cmath>

#include "cpu/engine/lanes.h"

namespace cudacpu {

// A float result that is not a number always has the same bits.
inline float canonical(float x) {
  const u32 nan = to_lane(std::isnan(x));  // masks vectorise where a choice does not
  return same_bits<float>((same_bits<u32>(x) | nan) ^ nan << 31);
}
inline double canonical(double x) { return x; }

template <class T>
T zero_below(T x, T smallest_normal) {
  return std::fabs(x) < smallest_normal ? std::copysign(T{0}, x) : x;
}

inline float flush_subnormal(float x) { return zero_below(x, 0x1p-126F); }

inline u32 flush_subnormal_half(u32 half) { return (half & 0x7c00) == 0 ? half & 0x8000 : half; }

inline double from_half(u32 half) {
  const u32 shifted = (half & 0x7fff) << 13;
  const u32 finite = same_bits<u32>(same_bits<float>(shifted) * 0x1p112F);
  return same_bits<float>((half & 0x8000) << 16 |
                          ((half & 0x7c00) == 0x7c00 ? shifted | 0x7f800000 : finite));
}

inline double from_brain_float(u32 bits) { return same_bits<float>(bits << 16); }

// Rounds in the current mode to a narrow format, and gives the result as a float.
inline float rounded_to(double x, int fraction_bits, int least_exponent, double largest) {
  if (!std::isfinite(x) || x == 0) return static_cast<float>(x);
  const int exponent = std::min(std::max(std::ilogb(x), least_exponent), 200);
  // Beside this number, x has no room for more bits than the format keeps.
  const double large = std::copysign(std::ldexp(1.0, exponent + 52 - fraction_bits), x);
  const double size = std::fabs((x + large) - large);
  if (size <= largest) return static_cast<float>(std::copysign(size, x));
  const int mode = std::fegetround();
  const bool overflows = mode == FE_TONEAREST || mode == (x > 0 ? FE_UPWARD : FE_DOWNWARD);
  return static_cast<float>(std::copysign(overflows ? HUGE_VAL : largest, x));
}

inline u32 to_half(double x) {
  if (std::isnan(x)) return 0x7fff;
  const u32 bits = same_bits<u32>(rounded_to(x, 10, -14, 65504) * 0x1p-112F);
  return (bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff);
}

inline u32 to_brain_float(double x) {
  return std::isnan(x) ? 0x7fff : same_bits<u32>(rounded_to(x, 7, -126, 0x1.fep127)) >> 16;
}

// a + b with an odd last bit if it is not exact, so that rounding it again does no harm.
inline double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  const double lost = (a - (sum - b_part)) + (b - b_part);
  const auto bits = same_bits<u64>(sum);
  if (!std::isfinite(sum) || lost == 0 || bits % 2 == 1) return sum;
  return same_bits<double>((lost > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

}  // namespace cudacpu
