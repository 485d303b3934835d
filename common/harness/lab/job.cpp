#include "harness/lab/job.h"

#include <utility>

#include "harness/lab/timing.h"

namespace course {

Job::Job(Task& task) : task_(&task), seed_(task.seed()) {}

Job::Job(const Bench& bench, const Row& row, Metric explanation)
    : seed_(bench.seed()), row_(row), explanation_(std::move(explanation)) {}

void Job::run(const AnyOutput& output, const std::vector<DeviceRegion>& inputs,
              const std::function<void()>& launch) {
  if (elements == 0) elements = static_cast<double>(output.size());
  if (bytes == 0) {
    bytes = (output.starts_as ? 2.0 : 1.0) * static_cast<double>(DeviceRegion(output).bytes);
    for (const DeviceRegion input : inputs) bytes += static_cast<double>(input.bytes);
  }
  if (row_) return measure(row_->verify(verifier_of(output)), launch);
  if (second_output != nullptr) second_output->reset();
  task_->expect_right(output, inputs, launch);
  if (second_output != nullptr) task_->expect_elements(*second_output);
  task_->stop_if_failed();
  for (const Operation& kernel : calls_of(task_->trace().value_or(Trace{}), Op::kernel))
    threads += static_cast<double>(kernel.blocks * kernel.threads);
}

Verifier Job::verifier_of(const AnyOutput& first) const {
  if (second_output == nullptr) return first.verifier();
  const auto reset = [&first, second = second_output] {
    first.reset();
    second->reset();
  };
  return {reset, [&first, second = second_output] {
            const std::string mismatch = first.mismatch();
            return mismatch.empty() ? second->mismatch() : mismatch;
          }};
}

void Job::measure(Row& row, const std::function<void()>& launch) {
  if (explanation_) row.explained_by(explanation_(*this));
  speed_ = row.in_unit(flop != 0 ? "TFLOPS" : "GB/s")
               .time([&] { return kernel_ms(launch); },
                     [&](double ms) { return flop != 0 ? flop / ms / 1e9 : bytes / ms / 1e6; });
}

}  // namespace course
