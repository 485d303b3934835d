#include <utility>

#include "cudacpu/control.h"
#include "harness/platform/platform.h"

namespace course::platform {
namespace {
Trace cpu_trace;
}

bool is_gpu() { return false; }

std::string why_no_tracing() { return ""; }
void start_trace() { cudacpu::record_into(&cpu_trace); }

Trace stop_trace() {
  cudacpu::record_into(nullptr);
  return std::exchange(cpu_trace, {});
}

void hold_findings() { cudacpu::hold_findings(); }
void ignore_findings() { cudacpu::ignore_findings(); }

std::vector<Finding> take_held_findings() {
  std::vector<Finding> findings;
  for (const cudacpu::Finding& finding : cudacpu::take_findings()) {
    findings.push_back({finding.kind, finding.where, finding.what, finding.fix});
  }
  return findings;
}

std::optional<PageCounts> take_page_counts() {
  const cudacpu::PageTraffic traffic = cudacpu::take_page_traffic();
  return PageCounts{traffic.faulted_to_device + traffic.faulted_to_host, traffic.prefetched,
                    traffic.evicted};
}

void push_range(const std::string& /*name*/) {}
void pop_range() {}

}  // namespace course::platform
