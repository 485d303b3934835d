// What the lab drivers ask of the CPU backend beyond the CUDA API.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "trace/counts.h"
#include "trace/finding.h"
#include "trace/trace.h"

namespace cudacpu {

using course::Finding;

struct PageTraffic {
  std::size_t faulted_to_device = 0;  // all in bytes
  std::size_t faulted_to_host = 0;
  std::size_t prefetched = 0;
  std::size_t evicted = 0;
};

// From now on findings wait for take_findings() and do not fail the program.
void hold_findings();
std::vector<Finding> take_findings();

// If the program ends while findings are held, they go here and not to standard error.
void send_last_findings_to(const std::function<void(const Finding&)>& receiver);

// For a program whose faults are deliberate: it behaves as on a GPU, and nothing is said.
void ignore_findings();

// What a program exits with at something that this backend cannot run: 1, unless it defines this.
int exit_code_for_unsupported();

// Every call is appended to `trace` until this is called with null.
void record_into(course::Trace* trace);

// Each launch's counts are appended to `counts` until this is called with null.
void count_into(course::Counts* counts);

// What has moved since the last call.
PageTraffic take_page_traffic();

}  // namespace cudacpu
