// The one header that a lab's main.cu includes. See docs/adding-a-lab.md.
#pragma once

#include "harness/add_problem.h"
#include "harness/bench.h"
#include "harness/buffer.h"
#include "harness/lab_spec.h"
#include "harness/peaks.h"
#include "harness/probe_kernel.h"
#include "harness/scene.h"
#include "harness/task.h"
#include "harness/text.h"
#include "harness/timing.h"
#include "lab.h"
#include "trace/technique.h"

// CMake compiles the harness once for all labs. A plain nvcc line gets it from here instead.
#ifndef LABS_HARNESS_IS_LINKED
#include "harness/all_sources.h"
#endif

namespace course {

inline int run(const LabSpec& lab, int argc, char** argv) {
  return run_lab(lab, launch_probe_kernel, argc, argv);
}

}  // namespace course
