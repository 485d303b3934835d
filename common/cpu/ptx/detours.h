// Finds the branches at which a thread goes around a barrier of its block, and carries on.
#pragma once

#include <cstddef>
#include <vector>

#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

struct Detour {
  std::size_t branch;   // these two number statements
  std::size_t barrier;  // which only the other way still leads to
  bool if_taken;
};

// In the order of the branches. A way that only leaves the function is no detour.
std::vector<Detour> detours_in(const std::vector<Statement>& statements);

}  // namespace cudacpu::ptx
