// Why a worker ended early, as a failed check.
#pragma once

#include <vector>

#include "harness/result/result.h"
#include "harness/run/child.h"

namespace course {

// The id says why. `findings` are the worker's last ones. With `meets_errors`, a CUDA call of its
// task was meant to fail.
Check describe_crash(const Child::Ending& ending, const std::vector<Check>& findings,
                     bool meets_errors);

}  // namespace course
