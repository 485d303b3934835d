// A barrier object in shared memory, which PTX calls an mbarrier.
#pragma once

#include <vector>

#include "cpu/engine/lanes.h"

namespace cudacpu {

// The manual leaves its 64 bits opaque.
struct MemoryBarrier {
  u64 phase : 1;
  s64 expected : 21;
  s64 pending : 21;
  s64 bytes_to_come : 21;
};

struct FailedWait {
  Thread thread;
  MemoryBarrier barrier;
};

// For a block in which nothing else goes on. Blames the wait that is likeliest to be the cause.
Incident endless_wait_among(const std::vector<FailedWait>& waits);

}  // namespace cudacpu
