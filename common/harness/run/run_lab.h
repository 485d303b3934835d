// From the command line to the printed result.
#pragma once

#include "harness/lab/lab_spec.h"

namespace course {

// Returns the program's exit code.
int run_lab(const LabSpec& lab, Probe probe, int argc, char** argv);

}  // namespace course
