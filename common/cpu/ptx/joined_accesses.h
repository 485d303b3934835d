// Models how ptxas turns neighbouring loads or stores of shared memory into one wide access. It
// does so within straight code, for one base register, where it can prove the alignment.
#pragma once

#include <functional>
#include <vector>

#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

struct Joining {
  int bytes = 0;          // of the wide access, for its first part
  bool absorbed = false;  // for the other parts
};

// By statement. `offset_of` gives a variable's place in shared memory.
std::vector<Joining> joined_accesses(const std::vector<Statement>& statements,
                                     std::size_t registers,
                                     const std::function<std::size_t(std::size_t)>& offset_of);

}  // namespace cudacpu::ptx
