// The one header that a lab's main.cu includes. See docs/adding-a-lab.md.
#pragma once

// A plain nvcc line compiles the whole harness with the driver, and optimising that for size
// is a quarter quicker than for speed. Kernels and the student's file keep the line's own level.
#if !defined(LABS_HARNESS_IS_LINKED) && defined(__CUDACC__) && defined(__OPTIMIZE__) && \
    !defined(__clang__)
#define LABS_CHOOSES_OPTIMISATION
#pragma nv_diag_suppress 1675  // nvcc does not know the next line, and passes it on
#pragma GCC optimize("Os")
#endif

#include "base/text.h"
#include "harness/lab/add_problem.h"
#include "harness/lab/bench.h"
#include "harness/lab/buffer.h"
#include "harness/lab/lab_spec.h"
#include "harness/lab/managed_arrays.h"
#include "harness/lab/peaks.h"
#include "harness/lab/problem.h"
#include "harness/lab/scene.h"
#include "harness/lab/task.h"
#include "harness/lab/timing.h"
#include "harness/lab/weights.h"
#include "harness/platform/probe_kernel.h"
#include "harness/run/command_line.h"
#include "harness/run/run_lab.h"
#include "lab.h"
#include "technique/technique.h"
#include "technique/timing.h"
#include "trace/replay.h"

// CMake compiles the harness once for all labs. A plain nvcc line gets it from here instead.
// It is all host code, so nvcc's pass for the GPU need not read it.
#if !defined(LABS_HARNESS_IS_LINKED) && !defined(__CUDA_ARCH__)
#include "harness/run/all_sources.h"
#endif

// The build asks for this, so a second main in a student's file is an error and not a silent swap.
extern "C" __attribute__((weak)) void labs_driver() {}  // NOLINT(misc-definitions-in-headers)

namespace course {

inline int run(const LabSpec& lab, int argc, char** argv) {
  return run_lab(lab, launch_probe_kernel, argc, argv);
}

}  // namespace course
