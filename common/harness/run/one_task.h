// --task: one task in this very process, where a debugger can follow it.
#pragma once

#include "harness/lab/lab_spec.h"
#include "harness/lab/options.h"

namespace course {

void run_one_task(const LabSpec& lab, Probe probe, const Options& options);

}  // namespace course
