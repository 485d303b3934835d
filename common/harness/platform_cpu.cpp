#include <utility>

#include "cudacpu/control.h"
#include "harness/platform.h"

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

std::vector<Check> take_findings() {
  std::vector<Check> checks;
  for (const cudacpu::Finding& finding : cudacpu::take_findings()) {
    checks.push_back({finding.kind, 0, "fail", finding.what + " [" + finding.kind + "]",
                      "a program that keeps CUDA's rules", finding.where, finding.fix});
  }
  return checks;
}

std::optional<PageCounts> take_page_counts() {
  const cudacpu::PageTraffic traffic = cudacpu::take_page_traffic();
  return PageCounts{traffic.faulted_to_device + traffic.faulted_to_host, traffic.prefetched,
                    traffic.evicted};
}

void push_range(const std::string& /*name*/) {}
void pop_range() {}

}  // namespace course::platform
