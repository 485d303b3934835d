// One warp's request to memory, and the wavefronts that it takes by an H100's rules.
#pragma once

#include "cpu/core/observer.h"

namespace cudacpu {

constexpr std::size_t bank_bytes = 4;
constexpr std::size_t banks = 32;

// The lanes of one instruction that go to one kind of memory.
struct Request {
  // Of the aligned units of `unit` bytes, a power of two, those in which these lanes' accesses
  // begin.
  std::size_t different(Lanes among, std::size_t unit, std::array<Address, warp_size>& units) const;

  std::size_t different(std::size_t unit) const;

  int most_lanes_at_one_address() const;

  Lanes lanes = 0;
  std::size_t bytes = 0;
  bool is_of_matrix = false;
  bool is_dense = false;  // each lane takes the next element, which is common and quick to count
  std::array<Address, warp_size> addresses;
};

Request request_to(Space space, const WarpAccess& access);

// Whether ptxas has made it a part of a wider access nearby.
bool is_absorbed(const WarpAccess& access);

struct Wavefronts {
  std::size_t used = 0, ideal = 0;
};

Wavefronts wavefronts_of(const Request& request, const WarpAccess& access);

}  // namespace cudacpu
