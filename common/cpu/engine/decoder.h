// From a parsed function to instructions that a warp can run.
#pragma once

#include "cpu/engine/program.h"

namespace cudacpu {

// A statement that is not supported becomes an instruction that says so when a thread reaches it.
// The function may gain registers.
Routine decode(Program& program, ptx::Function& function);

}  // namespace cudacpu
