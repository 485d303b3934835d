// What the driver of a ladder includes, in place of driver.h. See docs/adding-a-lab.md.
#pragma once

#include "driver.h"
#include "harness/lab/ladder.h"

// As in driver.h, for a plain nvcc line.
#if !defined(LABS_HARNESS_IS_LINKED) && !defined(__CUDA_ARCH__)
#include "harness/lab/job.cpp"  // NOLINT(bugprone-suspicious-include)
#endif
