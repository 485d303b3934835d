// From a trace to spans on the upload, kernel and download lanes.
#pragma once

#include <string>

#include "harness/result/result.h"
#include "trace/trace.h"

namespace course {

// Measured where the trace has the GPU's timestamps. Otherwise modelled: each piece of work starts
// as early as CUDA's ordering rules and one engine a lane allow, and lasts as long as it is large.
Timeline timeline_of(const std::string& title, const Trace& trace);

// The first call that keeps copies and kernels from running together, with its line; or "".
std::string what_spoils_overlap(const Trace& trace);

}  // namespace course
