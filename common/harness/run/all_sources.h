// The whole harness, for a build that is one nvcc line.
#pragma once

// NOLINTBEGIN(bugprone-suspicious-include)
#include "base/json.cpp"
#include "gpu/cupti.cpp"
#include "harness/lab/add_problem.cpp"
#include "harness/lab/bench.cpp"
#include "harness/lab/machine.cpp"
#include "harness/lab/scene.cpp"
#include "harness/lab/task.cpp"
#include "harness/lab/timeline.cpp"
#include "harness/lab/verify.cpp"
#include "harness/lab/worker.cpp"
#include "harness/platform/gpu.cpp"
#include "harness/result/reference.cpp"
#include "harness/result/render_stable.cpp"
#include "harness/result/render_table.cpp"
#include "harness/result/render_timeline.cpp"
#include "harness/run/child.cpp"
#include "harness/run/command_line.cpp"
#include "harness/run/run_lab.cpp"
#include "harness/run/supervisor.cpp"
#include "technique/accesses.cpp"
#include "technique/memory.cpp"
#include "technique/streams.cpp"
#include "technique/timing.cpp"
// NOLINTEND(bugprone-suspicious-include)
