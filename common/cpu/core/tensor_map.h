// What a CUtensorMap holds here. CUDA leaves its 128 bytes opaque.
#pragma once

#include <array>
#include <cstdint>

#include "cpu/core/range.h"

namespace cudacpu {

struct TensorMap {
  static constexpr std::uint64_t filled_mark = 0x70614d726f736e54;
  static constexpr int most_dimensions = 5;

  // The first dimension is the contiguous one.
  struct Dimension {
    std::uint64_t stride_bytes;
    std::uint32_t last;  // the largest coordinate
    std::uint16_t box;   // how many elements a copy takes
    std::uint16_t step;  // from one of those to the next
  };

  std::uint64_t mark;
  Address begin;
  std::array<Dimension, most_dimensions> dimensions;
  std::uint8_t rank;
  std::uint8_t swizzle_bytes;  // 16 for none
  bool rounds_to_tf32;
};

// A swizzle reorders the pieces of 16 bytes in each 128, by the number of those 128.
constexpr Address swizzled(Address address, Address swizzle_bytes, Address first_row = 0) {
  return address ^ (address / 128 - first_row) % (swizzle_bytes / 16) * 16;
}

}  // namespace cudacpu
