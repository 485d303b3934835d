// Models how ptxas turns several accesses to shared memory into one.
#pragma once

#include "cpu/ptx/remainders.h"

namespace cudacpu::ptx {

struct Joining {
  int bytes = 0;               // of the wide access, for its first part
  bool absorbed = false;       // for the other parts
  bool across_rounds = false;  // the parts are this statement, in the rounds of a loop
  bool across_lanes = false;   // an atomic that one lane makes for all
};

// By statement, for statements in flow order.
std::vector<Joining> joined_accesses(const std::vector<Statement>& statements,
                                     std::size_t registers, const OffsetOf& offset_of);

}  // namespace cudacpu::ptx
