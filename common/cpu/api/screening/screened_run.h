// Runs a launch on several cores, with checks that can only tell that nothing is wrong.
//
// At the first doubt all that it did is undone, and the caller runs it on one core with the checks
// that explain. So neither the findings nor the results depend on the number of cores.
#pragma once

#include "cpu/engine/grid.h"

namespace cudacpu {

struct CheckedRun {
  GridOutcome outcome;
  Footprint footprint;
};

// `incidents` hears of a kernel that never ends.
std::optional<CheckedRun> run_screened(Chip& chip, const GridRequest& request, FindingLog& log,
                                       Observer& incidents, int cores);

}  // namespace cudacpu
