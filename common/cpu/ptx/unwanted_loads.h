// Takes back the loads that nvcc adds to save a branch.
//
// For `if (threadIdx.x == 0) sum += total`, it has every thread load `total`, and then picks the
// new sum or the old. The other threads' loads do no harm, but they would be reported as races.
#pragma once

#include <vector>

#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

// Gives a load of a named variable a guard, if its value matters only where one predicate holds.
// The statements are in flow order.
void guard_unwanted_loads(std::vector<Statement>& statements, std::size_t registers);

}  // namespace cudacpu::ptx
