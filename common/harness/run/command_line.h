// The command line that every lab shares.
#pragma once

#include <string>
#include <vector>

#include "harness/lab/lab_spec.h"
#include "harness/lab/options.h"

namespace course {

// Throws Stop.
Options parse_options(const LabSpec& lab, const std::vector<std::string>& arguments);

std::string help_text(const LabSpec& lab);

}  // namespace course
