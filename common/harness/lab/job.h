// One run of a lab's job, for a check or for a row of the table. A driver writes the job once, as a
// function that makes its arrays and hands them to Job::run.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/lab/bench.h"
#include "harness/lab/task.h"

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
  explicit Job(Task& task);
  Job(const Bench& bench, const Row& row, Metric explanation = {});

  // For a job with one more result, such as a count. It is reset and compared along with the first.
  const AnyOutput* second_output = nullptr;

  std::uint64_t seed() const { return seed_; }
  Figure speed() const { return speed_; }

  // A check ends its task unless the output is right. A row verifies the launch and times it.
  void run(const AnyOutput& output, const std::vector<DeviceRegion>& inputs,
           const std::function<void()>& launch);

  // As Task::fact. A row has no facts.
  void fact(const std::string& name, const std::string& value) const {
    if (task_ != nullptr) task_->fact(name, value);
  }

 private:
  Verifier verifier_of(const AnyOutput& first) const;
  void measure(Row& row, const std::function<void()>& launch);

  Task* task_ = nullptr;
  std::uint64_t seed_;
  std::optional<Row> row_;
  Metric explanation_;
  Figure speed_;
};

}  // namespace course
