// Generic addresses. Global memory has its addresses in this process. Each other space has a window
// of 4 GiB, at addresses that no process can have.
#pragma once

#include "cpu/core/observer.h"

namespace cudacpu {

constexpr Address window_bytes = Address{1} << 32;
constexpr Address first_window = Address{0xff0000} << 32;

constexpr Address window_of(Space space) {
  return space == Space::global ? 0 : first_window + static_cast<Address>(space) * window_bytes;
}

inline Space space_of(Address address) {
  const Address window = (address - first_window) / window_bytes;
  return window <= static_cast<Address>(Space::parameters) ? static_cast<Space>(window)
                                                           : Space::global;
}

// Clear of their windows' edges, so that a negative index stays in the window.
constexpr Address stack_begin = window_of(Space::local) + (1 << 20);
constexpr Address parameters_begin = window_of(Space::parameters) + (1 << 20);
constexpr Address functions_begin = window_of(Space::parameters) + window_bytes;

// Each shared array starts in the middle of a zone of its own, so an overrun reaches no neighbour.
constexpr Address shared_zone_bytes = 1 << 20;
constexpr std::size_t most_shared_zones = window_bytes / shared_zone_bytes;
constexpr Address true_shared_bytes = 1 << 18;  // of zone 0: see shared_layout.h
constexpr std::size_t dynamic_shared_zone = 1;
constexpr std::size_t reserved_shared_zone = 2;  // cooperative groups keep their scratch here

constexpr std::size_t zone_of(Address shared) { return shared % window_bytes / shared_zone_bytes; }

constexpr Address shared_array_in(std::size_t zone) {
  return window_of(Space::shared) + zone * shared_zone_bytes + shared_zone_bytes / 2;
}

}  // namespace cudacpu
