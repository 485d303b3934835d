#include "cudacpu/control.h"

#include "cpu/api/runtime.h"

namespace cudacpu {

void hold_findings() { runtime().findings.hold(); }
void ignore_findings() { runtime().findings.ignore(); }

void send_last_findings_to(const std::function<void(const Finding&)>& receiver) {
  const RuntimeLock lock;
  runtime().findings.receiver_at_exit = receiver;
}

std::vector<Finding> take_findings() {
  const RuntimeLock lock;
  runtime().errors.report_unread();
  return runtime().findings.take_held();
}

void record_into(course::Trace* trace) {
  const RuntimeLock lock;
  runtime().trace = trace;
}

void count_into(course::Counts* counts) {
  const RuntimeLock lock;
  runtime().profile.collected = counts;
}

PageTraffic take_page_traffic() {
  const RuntimeLock lock;
  return std::exchange(runtime().pages.traffic, {});
}

// See cudacpu/prelude.h.
extern "C" cudaError_t cudacpu_unread(cudaError_t result) {
  const RuntimeLock lock;
  runtime().errors.note_discarded();
  return result;
}

// Each call of the toolkit's that is not written here ends up in this one.
extern "C" [[noreturn]] void cudacpu_unsupported(const char* name) {
  const RuntimeLock lock;
  const std::string call = name;
  const auto mentions = [&](const char* word) { return call.find(word) != std::string::npos; };
  const bool for_textures = mentions("Texture") || mentions("Channel") || mentions("Array");
  runtime().stop_at_unsupported(for_textures ? "textures (" + call + ")" : call);
}

}  // namespace cudacpu
