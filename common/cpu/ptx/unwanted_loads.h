// Takes back the loads that nvcc adds to save a branch, or lifts out of a loop.
//
// For `if (threadIdx.x == 0) sum += total`, it has every thread load `total`, and then picks the
// new sum or the old. The other threads' loads do no harm, but they would be reported as races.
#pragma once

#include <map>
#include <vector>

#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

// By load: the statements that work out its guard, which must run just before it.
using GuardSteps = std::map<std::size_t, std::vector<Statement>>;

// Guards a load of a named variable, where a thread can tell beforehand that it will not use the
// value. The statements are in flow order. It may add registers.
GuardSteps guard_unwanted_loads(std::vector<Statement>& statements,
                                std::vector<int>& register_bits);

}  // namespace cudacpu::ptx
