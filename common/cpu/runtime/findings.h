// Explaining a mistake: where, what, and how to fix it.
#pragma once

#include <cstddef>
#include <string>

#include "base/call_site.h"

namespace cudacpu {

using course::CallSite;

struct Mistake {
  std::string kind;
  std::string what;
  std::string fix;
  std::string related_role = {};  // such as "it was allocated"
  CallSite related = {};
};

// Prints the mistake once for its line. The program goes on, as on a GPU, but will exit with 1.
void report(const CallSite& site, const Mistake& mistake);

// For a mistake that would crash a real program.
[[noreturn]] void report_and_exit(const CallSite& site, const Mistake& mistake);

// Whether there was any finding. Prints the ones still held back.
bool flush_findings();

std::string bytes_text(std::size_t bytes);

}  // namespace cudacpu
