// Values as bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace course {

template <class To, class From>
constexpr To same_bits(From value) {
  return __builtin_bit_cast(To, value);
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// A hash whose upper bits are the best. The factor is odd, so no two keys have the same.
constexpr std::uint64_t spread(std::uint64_t key) { return key * 0x9E3779B97F4A7C15U; }

}  // namespace course
