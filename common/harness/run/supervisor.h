// Runs a lab's steps in worker processes, so that a crash costs only the step that caused it.
#pragma once

#include "harness/lab/lab_spec.h"
#include "harness/lab/options.h"
#include "harness/result/result.h"

namespace course {

// The calling process never starts CUDA, which is what makes forking safe. Throws Stop.
Result supervise(const LabSpec& lab, Probe probe, const Options& options);

}  // namespace course
