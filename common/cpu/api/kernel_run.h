// Has the engine run a launch, with the analyses watching.
#pragma once

#include "cpu/api/runtime.h"

namespace cudacpu {

void run_kernel(Operation& operation, GridRequest request, const LoadedKernel& kernel);

}  // namespace cudacpu
