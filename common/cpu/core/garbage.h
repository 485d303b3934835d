// Values that CUDA leaves undefined. One is followed until it matters, since reading it is
// harmless.
#pragma once

#include <array>

#include "cpu/core/launch.h"

namespace cudacpu {

struct GarbageSource {
  enum Kind : std::uint8_t { none, global, shared, absent_lane, variable };

  const std::string* line = nullptr;  // that first read it
  Address address = 0;  // or the number of the absent lane, or the hash of the variable's name
  std::uint64_t block = 0;
  std::uint16_t thread = 0;
  std::uint8_t element_bytes = 0;
  Kind kind = none;
  bool computed = false;  // the value is made from the garbage, and no mere copy of it
};

// The garbage among what one instruction loads or stores. The engine fills it in before a store,
// and an observer does for a load.
struct Cargo {
  void add(int lane, unsigned undefined_bytes, const GarbageSource& source) {
    lanes |= Lanes{1} << lane;
    bytes[lane] = undefined_bytes;
    sources[lane] = source;
  }

  Lanes lanes = 0;
  std::array<unsigned, warp_size> bytes = {};  // a bit for each
  std::array<GarbageSource, warp_size> sources = {};
};

struct GarbageUse {
  enum Type { result, branch, address, print };

  Thread thread;
  Type type;
  GarbageSource source;
};

}  // namespace cudacpu
