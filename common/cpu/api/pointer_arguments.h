// Finds the buffers that a launch's arguments point to.
#pragma once

#include "cpu/api/modules.h"
#include "cpu/engine/grid.h"

namespace cudacpu {

// Fills in the launch's pointers, members and inputs.
void note_pointer_arguments(GridRequest& request, const LoadedKernel& kernel);

}  // namespace cudacpu
