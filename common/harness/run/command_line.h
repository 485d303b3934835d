// The command line that every lab shares.
#pragma once

#include <string>
#include <vector>

#include "harness/lab/lab_spec.h"
#include "harness/lab/options.h"

namespace course {

// Throws Stop.
Options parse_options(const LabSpec& lab, const std::vector<std::string>& arguments);

// Those that not every lab takes.
std::vector<std::string> own_flags(const LabSpec& lab);

std::string help_text(const LabSpec& lab);

}  // namespace course
