// What the lab drivers ask of the CPU backend beyond the CUDA API.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "trace/trace.h"

namespace cudacpu {

struct Finding {
  std::string kind;
  std::string where;  // FILE:LINE, or empty
  std::string what;
  std::string fix;
};

struct PageTraffic {
  std::size_t faulted_to_device = 0;  // all in bytes
  std::size_t faulted_to_host = 0;
  std::size_t prefetched = 0;
  std::size_t evicted = 0;
};

// From now on findings wait for take_findings() and do not fail the program.
void hold_findings();
std::vector<Finding> take_findings();

// For a program whose faults are deliberate: it behaves as on a GPU, and nothing is said.
void ignore_findings();

// Every call is appended to `trace` until this is called with null.
void record_into(course::Trace* trace);

// What has moved since the last call.
PageTraffic take_page_traffic();

}  // namespace cudacpu
