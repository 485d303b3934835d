// The three arrays of c = a + b, which most labs compute.
#pragma once

#include <cstddef>

struct Arrays {
  float* a;
  float* b;
  float* c;

  // The same arrays from element `first` on.
  Arrays from(std::size_t first) const { return {a + first, b + first, c + first}; }
};

// How many blocks give each of n elements a thread. Rounds up, so the last block may be partial.
inline unsigned blocks_for(std::size_t n, std::size_t threads_per_block) {
  return static_cast<unsigned>((n + threads_per_block - 1) / threads_per_block);
}
