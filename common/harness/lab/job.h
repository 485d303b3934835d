// One run of a lab's job, for a check or for a row of the table. A driver writes the job once, as a
// function that makes its arrays and hands them to Job::run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/lab/bench.h"
#include "harness/lab/task.h"
#include "harness/lab/timing.h"

namespace course {

// How much a job does. Counts and speeds are given in these terms.
struct Work {
  double elements = 0;  // the output's, unless the job sets it
  double bytes = 0;     // each array's once, and twice if it is added to, unless the job sets it
  double flop = 0;      // if the job sets it, its speed is in TFLOPS
  double threads = 0;   // that the launches of a check had
  std::string variant = {};  // the kind of data, in a lab that measures several
};

using Metric = std::function<CountMetric(const Work&)>;

// A count for so many elements of the work.
constexpr auto for_every(double elements, const char* unit,
                         std::uint64_t (*count)(const LineCounts&)) {
  return [=](const Work& work) -> CountMetric {
    return {unit, [count, share = elements / work.elements](const LineCounts& counts) {
              return share * static_cast<double>(count(counts));
            }};
  };
}

class Job : public Work {
 public:
  explicit Job(Task& task) : task_(&task), seed_(task.seed()) {}
  Job(const Bench& bench, const Row& row, Metric explanation = {})
      : seed_(bench.seed()), row_(row), explanation_(std::move(explanation)) {}

  // For a job with one more result, such as a count. It is reset and compared along with the first.
  const AnyOutput* second_output = nullptr;

  std::uint64_t seed() const { return seed_; }
  Figure speed() const { return speed_; }

  // A check ends its task unless the output is right. A row verifies the launch and times it.
  void run(const AnyOutput& output, const std::vector<DeviceRegion>& inputs,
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

  // As Task::fact. A row has no facts.
  void fact(const std::string& name, const std::string& value) const {
    if (task_ != nullptr) task_->fact(name, value);
  }

 private:
  Verifier verifier_of(const AnyOutput& first) const {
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

  void measure(Row& row, const std::function<void()>& launch) {
    if (explanation_) row.explained_by(explanation_(*this));
    speed_ = row.in_unit(flop != 0 ? "TFLOPS" : "GB/s")
                 .time([&] { return kernel_ms(launch); },
                       [&](double ms) { return flop != 0 ? flop / ms / 1e9 : bytes / ms / 1e6; });
  }

  Task* task_ = nullptr;
  std::uint64_t seed_;
  std::optional<Row> row_;
  Metric explanation_;
  Figure speed_;
};

}  // namespace course
