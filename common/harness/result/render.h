// The ways to print a result.
#pragma once

#include <string>

#include "harness/result/result.h"

namespace course {

// On a terminal, unless NO_COLOR is set.
bool colour_wanted();

std::string render_table(const Result& result, bool colour);
std::string render_timelines(const Result& result);
std::string render_rooflines(const Result& result);

// Only what a right program always prints. `scripts/lab diff` reads this and the table back.
std::string render_stable(const Result& result);

// Chrome's trace event format, which Perfetto opens.
std::string render_perfetto(const Result& result);

}  // namespace course
