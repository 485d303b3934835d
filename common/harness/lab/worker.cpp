#include "harness/lab/worker.h"

#include "cuda_check.h"
#include "harness/platform/platform.h"

namespace course {

std::string Worker::why_no_tracing() const {
  return options.under_sanitizer ? "tracing is off under the sanitizer"
                                 : platform::why_no_tracing();
}

std::optional<Trace> Worker::traced(const std::function<void()>& work, bool close) const {
  if (!why_no_tracing().empty()) {
    work();
    return std::nullopt;
  }
  CUDA_CHECK(cudaDeviceSynchronize());
  platform::start_trace(close);
  try {
    work();
  } catch (...) {
    platform::stop_trace();
    throw;
  }
  return platform::stop_trace();
}

}  // namespace course
