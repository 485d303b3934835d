// The check behind every load and store of the program. It is on the hot path, so a verdict is
// cached for a window of addresses around the access.
#pragma once

#include "queue.h"

namespace cudacpu {

struct Window {
  std::uint64_t epoch;
  Address begin;
  Address end;
  std::uint64_t*
      marks;  // one bit for each byte of the page, while a kernel's footprint is recorded
};

constexpr int window_bits = 10;
inline thread_local Window windows[access_kinds][1 << window_bits];

inline Window& window_for(Address address, Access access) {
  return windows[access][(address / page_bytes * 0x9E3779B97F4A7C15U) >> (64 - window_bits)];
}

void check_access_in_full(Range range, Access access, const void* instruction);

template <std::size_t bytes>
[[gnu::always_inline]] inline void check_access(const void* pointer, Access access,
                                                const void* instruction) {
  const Address address = address_of(pointer);
  const Window& window = window_for(address, access);
  if (window.epoch != epoch.load(std::memory_order_relaxed) || address < window.begin ||
      address > window.end - bytes) {
    return check_access_in_full({address, address + bytes}, access, instruction);
  }
  if (window.marks == nullptr) return;
  std::uint64_t* words = window.marks + address % page_bytes / 64;
  constexpr std::uint64_t bits = (std::uint64_t{1} << bytes) - 1;
  words[0] |= bits << address % 64;
  if (address % 64 + bytes > 64) words[1] |= bits >> (64 - address % 64);
}

// Between these two, accesses to CUDA's buffers are collected instead of compared with the queue.
void begin_recording();
Footprint end_recording();

}  // namespace cudacpu
