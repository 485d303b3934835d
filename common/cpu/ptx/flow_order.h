// Orders a function's code so that running the lanes that are furthest behind makes them rejoin.
#pragma once

#include <vector>

#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

// The same statements, with jumps added where needed. Every jump then goes forward, except one at
// the end of each loop, and all that follows a loop stands after that jump. nvcc's own order makes
// no such promise.
std::vector<Statement> in_flow_order(const std::vector<Statement>& statements);

}  // namespace cudacpu::ptx
