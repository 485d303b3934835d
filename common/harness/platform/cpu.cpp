#include <utility>

#include "base/stop.h"
#include "cudacpu/control.h"
#include "harness/platform/platform.h"
#include "harness/platform/profile.h"

int cudacpu::exit_code_for_unsupported() { return course::exit_unsupported; }
bool cudacpu::is_a_lab() { return true; }

namespace course::platform {
namespace {
Trace cpu_trace;
bool is_with_data = true;
std::function<void(const std::string&)> range_listener;
}  // namespace

bool is_gpu() { return false; }

std::string why_no_tracing() { return ""; }
void start_trace(bool close) { cudacpu::record_into(&cpu_trace, close); }

Trace stop_trace() {
  cudacpu::record_into(nullptr);
  return std::exchange(cpu_trace, {});
}

void keep_busy(void* /*stream*/, double ms) { cudacpu::let_time_pass(ms); }

void on_other_device(const std::string& settings, const std::function<void()>& work) {
  cudacpu::with_settings(settings, work);
}

void limit_kernels_to(int seconds) { cudacpu::limit_kernels_to(seconds); }

std::optional<bool> reaches_far(const std::vector<Memory>& arrays, std::size_t bytes_each,
                                std::size_t far_offset,
                                const std::function<void(const std::vector<void*>&)>& work) {
  return cudacpu::reaches_far(arrays, bytes_each, far_offset, work);
}

void hold_findings() { cudacpu::hold_findings(); }
void ignore_findings() { cudacpu::ignore_findings(); }

std::vector<Finding> take_held_findings() { return cudacpu::take_findings(); }

void send_last_findings_to(const std::function<void(const Finding&)>& receiver) {
  cudacpu::send_last_findings_to(receiver);
}

std::optional<PageCounts> take_page_counts() {
  const cudacpu::PageTraffic traffic = cudacpu::take_page_traffic();
  return PageCounts{traffic.faulted_to_device + traffic.faulted_to_host, traffic.prefetched,
                    traffic.evicted, traffic.faulted_to_device};
}

std::optional<Counts> counted(const std::function<void()>& work) {
  struct Counting {
    Counting() { cudacpu::count_into(&counts); }
    ~Counting() { cudacpu::count_into(nullptr); }  // an open task throws
    Counts counts;
  } counting;
  work();
  return counting.counts;
}

std::optional<Author> author_of(const void* address) { return cudacpu::author_of(address); }

void blame_garbage() { cudacpu::blame_garbage(); }

void imitate_card() { cudacpu::imitate_card(); }

std::string model_full_size() {
  is_with_data = false;
  return cudacpu::start_without_data();
}

void fill_without_data(void* buffer, std::size_t bytes, const void* pattern,
                       std::size_t pattern_bytes) {
  cudacpu::fill_without_data(buffer, bytes, pattern, pattern_bytes);
}

std::string modelled_card() { return cudacpu::modelled_card(); }
bool has_data() { return is_with_data; }
double modelled_bytes_stored() { return is_with_data ? 0 : cudacpu::modelled_bytes_stored(); }
double host_clock_ms() { return is_with_data ? real_clock_ms() : cudacpu::modelled_ms(); }

bool watch_pinned_writes(const WriteListener& listener, const std::function<void()>& work) {
  cudacpu::watch_pinned_writes(listener, work);
  return true;
}

void push_range(const std::string& name) {
  if (range_listener) range_listener(name);
}

void pop_range() {
  if (range_listener) range_listener("");
}

void pause_profile(bool is_paused) { cudacpu::pause_profile(is_paused); }
void mark_profile(const std::string& json) { cudacpu::mark_profile(json); }

void listen_to_ranges(const std::function<void(const std::string&)>& listener) {
  range_listener = listener;
}

}  // namespace course::platform
