#include "harness/lab/worker.h"

#include "base/stop.h"
#include "cuda_check.h"
#include "harness/platform/platform.h"

namespace course {

int Worker::number_of(const std::string& task_id) const {
  std::string known;
  for (const TaskResult& task : result.tasks) {
    if (task.id == task_id) return task.number;
    known += " " + task.id;
  }
  throw Stop{exit_bad_usage, "main.cu names a task '" + task_id + "', but lab.tasks has:" + known};
}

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
