// An observer's leave to touch some memory in one way without telling it each time.
#pragma once

#include "cpu/core/touched_bytes.h"
#include "cpu/engine/addresses.h"

namespace cudacpu {

struct Shortcut {
  Range bytes;  // empty while it is closed
  Access kind = reading;
  Address to_host = 0;
  TouchedBytes* touched = nullptr;   // to add each access to; a store may not find its bytes there
  const ByteSet* written = nullptr;  // if not null, it is only for these bytes
  Address to_offset = 0;             // added to an address, gives its place in `written`
};

class Shortcuts {
 public:
  // Two memories may share a place, so the one found there may be for other bytes.
  Shortcut& at(Address address) {
    if (space_of(address) == Space::shared) return of_arrays_[zone_of(address) % of_arrays_.size()];
    return of_buffers_[address / (2 * reach_of_an_index) % of_buffers_.size()];
  }

  void close_shared_memory() {
    for (Shortcut& shortcut : of_arrays_) shortcut.bytes = {};
  }

 private:
  std::array<Shortcut, 32> of_buffers_;
  std::array<Shortcut, 8> of_arrays_;
};

}  // namespace cudacpu
