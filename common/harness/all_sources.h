// The whole harness, for a build that is one nvcc line.
#pragma once

// NOLINTBEGIN(bugprone-suspicious-include)
#include "harness/add_problem.cpp"
#include "harness/bench.cpp"
#include "harness/child.cpp"
#include "harness/json.cpp"
#include "harness/machine.cpp"
#include "harness/options.cpp"
#include "harness/platform_gpu.cpp"
#include "harness/reference.cpp"
#include "harness/render_stable.cpp"
#include "harness/render_table.cpp"
#include "harness/render_timeline.cpp"
#include "harness/run_lab.cpp"
#include "harness/scene.cpp"
#include "harness/supervisor.cpp"
#include "harness/task.cpp"
#include "harness/timeline.cpp"
#include "harness/verify.cpp"
#include "harness/worker.cpp"
#include "trace/cupti.cpp"
#include "trace/technique_memory.cpp"
#include "trace/technique_streams.cpp"
#include "trace/technique_timing.cpp"
// NOLINTEND(bugprone-suspicious-include)
