// Checks one task, at a fixed size, so that its verdicts and facts are the same everywhere.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>

#include "base/text.h"
#include "harness/lab/add_problem.h"
#include "harness/lab/lab_spec.h"
#include "harness/lab/worker.h"
#include "harness/platform/platform.h"
#include "technique/technique.h"

namespace course {

class Task {
 public:
  // Runs the check and files its verdicts, also when the task is open or throws.
  static void run(Worker& worker, const TaskSpec& spec, TaskResult& outcome);

  int device() const { return worker_.options.device; }
  std::uint64_t seed() const { return worker_.options.seed; }
  const Options& options() const { return worker_.options; }

  // A seeded whole number from `least` to `most`; `which` tells a task's numbers apart.
  int random(int which, int least, int most) const;

  // Checks may share an id. The first failure stands.
  bool expect(const std::string& id, bool holds, const Flaw& flaw);
  bool expect_near(const std::string& id, double got, double want, const std::string& next_step);
  bool expect_match(const std::string& id, const std::string& mismatch);
  bool expect_match(const std::string& id, const std::string& mismatch,
                    const std::string& next_step);

  template <class T>
  bool expect_equal(const std::string& id, const T& got, const T& want,
                    const std::string& next_step) {
    return expect(id, got == want, {text(want), text("got ", got), next_step});
  }

  // Resets the output, and runs the student's code, watched and counted. Every element must be
  // right, and come from kernels that read all of `inputs`. Otherwise the task ends here.
  void expect_right(const AnyOutput& output, const std::vector<DeviceRegion>& inputs,
                    const std::function<void()>& work);

  // The comparison alone, with the output's own advice.
  bool expect_elements(const AnyOutput& output);

  // Compares every element, and notes the checksum as a fact.
  bool expect_solved(const AddProblem& problem);

  // Runs the student's code under the tracer. expect_technique then judges what it did.
  void watch(const std::function<void()>& work);
  void expect_technique(std::initializer_list<Technique> techniques);

  // The same, but the trace goes on from the last one.
  void keep_watching(const std::function<void()>& work);

  // On the CPU backend the trace also has each thread's stores and prints, and looks at errors.
  void watch_closely(const std::function<void()>& work);

  // These are listed only when they fail, so the stable text of a right program stays as it is.
  // That suits a check which is added later, or which only one backend can make.
  bool require(const std::string& id, bool holds, const Flaw& flaw);
  bool require_technique(std::initializer_list<Technique> techniques);

  // After a watch: a result that is right must come from kernels that read the inputs.
  void require_from_kernels(const void* output, std::size_t bytes,
                            const std::vector<const void*>& inputs = {});
  void require_from_kernels(const AddProblem& problem);

  // Runs `checks` on a device with other settings, written as in LABS_CPU_DEVICE, to show up a
  // constant. A GPU cannot change, so there they do not run, and this returns false.
  bool on_other_device(const std::string& description, const std::string& settings,
                       const std::function<void()>& checks);

  // Runs the student's code, and counts its kernels' accesses for expect_accesses to judge. A GPU
  // gives no counts, so there those checks are skipped.
  void count(const std::function<void()>& work) { counts_ = platform::counted(work); }
  void expect_accesses(std::initializer_list<AccessTechnique> techniques);
  const std::optional<Counts>& counts() const { return counts_; }

  // For a stretch task whose speed the model cannot see: whether its technique earns the credit.
  void judge_gain(bool has_gain, const std::string& reason);
  const std::optional<Trace>& trace() const { return trace_; }

  // For a task that forbids the usual cure.
  void advise_on_race(const std::string& next_step) { advice_on_race_ = next_step; }

  // Something that every right program computes alike, on every machine.
  void fact(const std::string& name, const std::string& value);

  // All that the task has printed so far.
  const std::string& peek_output() { return outcome_.printed += worker_.take_output(); }

  // For a second run, which would only print the same again.
  void forget_output_of(const std::function<void()>& work);

  // Does nothing when `reason` is empty.
  void skip_if(const std::string& reason) const;

  bool has_failed() const;

  // Ends a task whose further checks would crash on what has failed already.
  void stop_if_failed() const;

 private:
  template <class Techniques, class Evidence>
  void expect_each(Techniques techniques, const Evidence& evidence, const std::string& why_missing);
  Task(Worker& worker, TaskResult& outcome) : worker_(worker), outcome_(outcome) {}

  bool file_mismatch(const std::string& id, const std::string& mismatch,
                     const std::string& next_step, bool advice_explains_nan);
  void trace_of(const std::function<void()>& work, bool close);
  void file(Check check);
  void check_clean_finish(const TaskSpec& spec);
  void conclude();

  Worker& worker_;
  TaskResult& outcome_;
  std::vector<Check> checks_;
  std::set<std::string> checks_on_technique_;
  std::string other_device_, advice_on_race_;
  std::optional<Trace> trace_;
  std::optional<Counts> counts_;
};

}  // namespace course
