// What a run on a GPU takes from a run of the same code on the CPU backend.
#pragma once

#include "harness/result/result.h"

namespace course {

// A count depends on the code alone, so the CPU backend's holds on any GPU.
void take_counts(const Result& on_cpu, Result& result);

// Settles the tasks that the GPU had to skip, for want of counts or of managed memory.
void take_verdicts(const Result& on_cpu, Result& result);

}  // namespace course
