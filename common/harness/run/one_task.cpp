#include "harness/run/one_task.h"

#include <iostream>

#include "harness/lab/machine.h"
#include "harness/lab/task.h"

namespace course {

// The task's output goes straight to the terminal, where no check can read it. So there is no
// verdict.
void run_one_task(const LabSpec& lab, Probe probe, const Options& options) {
  open_device(options.device, probe);
  const TaskSpec& spec = lab.tasks.at(options.task - 1);
  Result result;
  TaskResult outcome{options.task, spec.id, spec.title, spec.stretch};
  Worker worker{options, result, lab.repeats, [](const std::string&) {},
                [] { return std::string(); }};
  Task::run(worker, spec, outcome);
  std::cout << "Task " << options.task
            << (outcome.status == ResultStatus::todo ? " is still to do, at " + outcome.where
                                                     : " has run; scripts/lab check judges it")
            << ".\n";
}

}  // namespace course
