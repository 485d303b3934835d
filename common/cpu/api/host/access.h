// The check behind every load and store of the host's code. It is on the hot path, so a verdict is
// cached for a window of addresses around the access.
#pragma once

#include "base/bits.h"
#include "cpu/api/runtime.h"

namespace cudacpu {

struct Window {
  std::uint64_t epoch;
  Address begin;
  Address end;
};

constexpr int window_bits = 10;
inline thread_local Window windows[access_kinds][1 << window_bits];

inline Window& window_for(Address address, Access access) {
  return windows[access][course::spread(address / page_bytes) >> (64 - window_bits)];
}

void check_access_in_full(Range range, Access access);

// Atomics never race, but they may carry a callback's signal.
void before_atomic_write(const volatile void* pointer);
void after_atomic_read(const volatile void* pointer);

[[gnu::always_inline]] inline void check_access(const volatile void* pointer, std::size_t bytes,
                                                Access access) {
  const Range range = range_at(pointer, bytes);
  const Window& window = window_for(range.begin, access);
  if (window.epoch != epoch.load(std::memory_order_relaxed) || range.begin < window.begin ||
      range.end > window.end) {
    check_access_in_full(range, access);
  }
}

}  // namespace cudacpu
