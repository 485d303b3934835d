// The whole harness, for a build that is one nvcc line.
#pragma once

// NOLINTBEGIN(bugprone-suspicious-include)
#include "harness/lab/add_problem.cpp"
#include "harness/lab/problem.cpp"
#include "harness/lab/verify.cpp"

// The files above loop over every element. Those below are never slow, and get less effort.
#ifdef LABS_CHOOSES_OPTIMISATION
#pragma GCC push_options
#pragma GCC optimize("Og")
#endif

#include "base/json.cpp"
#include "gpu/cupti.cpp"
#include "harness/lab/bench.cpp"
#include "harness/lab/machine.cpp"
#include "harness/lab/misses.cpp"
#include "harness/lab/modelled_run.cpp"
#include "harness/lab/scene.cpp"
#include "harness/lab/task.cpp"
#include "harness/lab/timeline.cpp"
#include "harness/lab/timing.cpp"
#include "harness/lab/weights.cpp"
#include "harness/lab/worker.cpp"
#include "harness/platform/gpu.cpp"
#include "harness/result/cpu_share.cpp"
#include "harness/result/reference.cpp"
#include "harness/result/render_roofline.cpp"
#include "harness/result/render_stable.cpp"
#include "harness/result/render_table.cpp"
#include "harness/result/render_timeline.cpp"
#include "harness/run/child.cpp"
#include "harness/run/command_line.cpp"
#include "harness/run/crash.cpp"
#include "harness/run/one_task.cpp"
#include "harness/run/run_lab.cpp"
#include "harness/run/sealed.cpp"
#include "harness/run/supervisor.cpp"
#include "technique/accesses.cpp"
#include "technique/kernels.cpp"
#include "technique/memory.cpp"
#include "technique/streams.cpp"
#include "technique/timing.cpp"
// NOLINTEND(bugprone-suspicious-include)

#ifdef LABS_CHOOSES_OPTIMISATION
#pragma GCC pop_options
#endif
