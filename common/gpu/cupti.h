// Traces a real GPU. CUPTI is loaded at run time, so the labs build and run without it.
#pragma once

#include <string>

#include "trace/trace.h"

namespace course::cupti {

// "" when tracing works.
std::string why_unavailable();

void start();

// Waits for the GPU, so that the trace has its timestamps.
Trace stop();

}  // namespace course::cupti
