// Values as bits.
#pragma once

#include <cstddef>

namespace course {

template <class To, class From>
constexpr To same_bits(From value) {
  return __builtin_bit_cast(To, value);
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace course
