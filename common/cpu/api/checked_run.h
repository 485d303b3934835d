// Runs a launch with every check: screened on all cores if that can be, and else in order on one.
#pragma once

#include "cpu/api/screening/screened_run.h"

namespace cudacpu {

// `watchers` count or trace besides, and so have to see every access in order.
CheckedRun run_checked(const GridRequest& request, const std::vector<Observer*>& watchers);

}  // namespace cudacpu
