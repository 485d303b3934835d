#include "harness/run/supervisor.h"

#include <unistd.h>

#include "base/stop.h"
#include "harness/lab/bench.h"
#include "harness/lab/findings.h"
#include "harness/lab/modelled_run.h"
#include "harness/lab/task.h"
#include "harness/platform/profile.h"
#include "harness/run/crash.h"

namespace course {
namespace {

// What a worker tells the supervisor. A message without an activity carries the result so far.
struct Message {
  std::string activity;
  int exit_code = 0;  // with `activity` as the reason
  bool out_of_memory = false;
  Result result = {};
  std::vector<Check> last_findings = {};  // from a worker that is about to end
  std::vector<Check> failures = {};       // of the task that is running

  template <class Self, class Visit>
  static void fields(Self& self, Visit visit) {
    LABS_FIELD(activity), LABS_FIELD(exit_code), LABS_FIELD(out_of_memory), LABS_FIELD(result);
    LABS_FIELD(last_findings), LABS_FIELD(failures);
  }
};

int patience_seconds(bool measuring) {
  const char* setting = std::getenv("LABS_TASK_SECONDS");
  const auto seconds = static_cast<int>(setting == nullptr ? 0 : std::strtol(setting, nullptr, 10));
  return seconds > 0 ? seconds : measuring ? 900 : 60;
}

std::size_t usual_size(const LabSpec& lab) {
  return platform::is_gpu() ? lab.gpu_size : lab.cpu_size;
}

void choose_size(const LabSpec& lab, const Options& options, Result& result) {
  const std::size_t host_room = available_host_bytes() / 10 * 8;
  const std::size_t device_room = free_device_bytes() / 10 * 9;
  const std::size_t most =
      std::min(device_room, host_room / std::max<std::size_t>(lab.host_bytes_per_element, 1));
  if (options.size > most) {
    throw Stop{exit_bad_usage,
               text("--size ", size_text(options.size), " does not fit: with ",
                    memory_text(static_cast<double>(device_room)), " to spare on the device and ",
                    memory_text(static_cast<double>(host_room)),
                    " on the host, it must be at most ", most)};
  }
  const std::size_t usual = usual_size(lab);
  result.size = options.size != 0 ? options.size : usual;
  while (result.size > std::max<std::size_t>(most, 1)) result.size /= 2;
  if (options.size == 0 && result.size != usual) {
    result.notices.push_back(text("The size shrank from ", size_text(usual), " to ",
                                  size_text(result.size), " to fit this machine's free memory."));
  }
}

class Supervisor {
 public:
  Supervisor(const LabSpec& lab, Probe probe, const Options& options)
      : lab_(lab), probe_(probe), options_(options) {
    result_.lab = lab.name;
    result_.title = lab.title;
    result_.backend = platform::is_gpu() ? "gpu" : "cpu";
    result_.seed = options.seed;
    for (const TaskSpec& task : lab.tasks) {
      result_.tasks.push_back(
          {static_cast<int>(result_.tasks.size()) + 1, task.id, task.title, task.stretch});
      steps_.push_back({Phase::traced, &task});
    }
    if (!options.stable && !options.checks_only) plan_sections();
    const bool has_races = !options.stable && !options.under_sanitizer && !is_only_profiling();
    for (std::size_t i = 0; i < lab.tasks.size() && has_races; ++i) {
      if (lab.tasks[i].race == nullptr) continue;
      steps_.push_back({platform::is_gpu() ? Phase::timed : Phase::modelled, nullptr,
                        lab.tasks[i].race, static_cast<int>(i) + 1});
    }
  }

  Result run() {
    while (next_ < steps_.size()) {
      if (is_wanted(steps_[next_])) {
        run_one_worker();
      } else {
        ++next_;
      }
    }
    return result_;
  }

 private:
  // Neither tracing nor modelling can be undone, so each phase gets a process of its own.
  enum class Phase { traced, timed, modelled };

  struct Step {
    Phase phase;
    const TaskSpec* task;
    Section section = nullptr;
    int racing_task = 0;
  };

  bool is_modelled(Section section) const {
    const std::vector<Section>& modelled = lab_.modelled_sections;
    return !platform::is_gpu() && std::count(modelled.begin(), modelled.end(), section) != 0;
  }

  void plan_sections() {
    for (const Section section : lab_.traced_sections) {
      if (!is_modelled(section)) steps_.push_back({Phase::traced, nullptr, section});
    }
    for (const Section section : lab_.sections) {
      if (!is_modelled(section) || !is_only_profiling())
        steps_.push_back({Phase::timed, nullptr, section});
    }
    for (const Section section : lab_.modelled_sections) {
      if (is_modelled(section)) steps_.push_back({Phase::modelled, nullptr, section});
    }
  }

  // A task races only if it works, and its check has not judged the gain already.
  bool is_wanted(const Step& step) const {
    const auto is_its_contest = [&](const Contest& contest) {
      return contest.task == step.racing_task;
    };
    return step.racing_task == 0 ||
           (result_.tasks[step.racing_task - 1].works &&
            std::none_of(result_.races.begin(), result_.races.end(), is_its_contest));
  }

  void run_one_worker() {
    Message last;
    std::vector<Check> last_findings, failures;
    const auto receive = [&](const std::string& line) {
      Message message;
      try {
        from_json(Json::parse(line), message);
      } catch (const std::runtime_error&) {
        message.activity = "an unreadable message";
      }
      if (!message.last_findings.empty()) return last_findings.push_back(message.last_findings[0]);
      if (!message.failures.empty()) return failures.push_back(message.failures[0]);
      last = std::move(message);
      if (last.activity.empty()) {
        accept(last.result);
        failures.clear();
      }
      show_progress(last.activity);
    };
    const Child::Ending ending = Child::run([&](Child& child) { work(child); }, receive,
                                            patience_seconds(steps_[next_].phase == Phase::timed));
    show_progress("");
    if (last.exit_code != 0) throw Stop{last.exit_code, last.activity};
    if (!opened_)
      throw Stop{exit_cannot_run, "CUDA " + ending.how + " while starting\n" + ending.output};
    if (last.out_of_memory && steps_[next_].phase != Phase::modelled)
      return start_again_smaller(last.activity);
    if (last.activity.empty() || next_ == steps_.size()) return;
    const TaskSpec* task = steps_[next_].task;
    const bool meets_errors = task != nullptr && lab_.tasks_that_meet_errors.count(task->id) != 0;
    for (Check& finding : last_findings) {
      if (task != nullptr) finding.next_step = task->next_step_on(finding.id, finding.next_step);
    }
    blame_step(describe_crash(ending, last_findings, meets_errors), ending, last.activity);
    keep_earlier_failures(failures, !last_findings.empty());
  }

  // The crash is the last check so far. A finding names its cause and stays ahead; without one,
  // what failed before the crash is the likelier cause.
  void keep_earlier_failures(const std::vector<Check>& failures, bool crash_has_finding) {
    std::vector<Check>& checks = result_.checks;
    for (const Check& failure : failures) {
      const auto has_its_id = [&](const Check& check) { return check.id == failure.id; };
      if (std::none_of(checks.begin(), checks.end(), has_its_id))
        checks.insert(crash_has_finding ? checks.end() : checks.end() - 1, failure);
    }
  }

  void accept(const Result& result) {
    result_ = result;
    if (opened_) ++next_;
    opened_ = true;
  }

  void show_progress(const std::string& activity) const {
    if (isatty(STDERR_FILENO) == 0) return;
    const std::string line = text("[", next_ + 1, "/", steps_.size(), "] ", activity);
    std::fprintf(stderr, "\r%-72.72s\r", activity.empty() ? "" : line.c_str());
  }

  void blame_step(Check check, const Child::Ending& ending, const std::string& activity) {
    const Step& step = steps_[next_++];
    // Without its data, right code may fail too, so this is no failed check.
    if (step.phase == Phase::modelled) {
      const std::string cause = text("at the full size, without data, ", check.message, ".");
      if (step.racing_task != 0)
        return result_.races.push_back({step.racing_task, "", false, {}, {}, cause});
      return result_.notices.push_back(
          text("Some figures are not modelled: in \"", activity, "\" ", cause));
    }
    if (step.task == nullptr) {
      check.id = text("measure.step_", next_);
      check.expected += " in \"" + activity + "\"";
    } else {
      TaskResult& task = result_.tasks[next_ - 1];
      task.status = ResultStatus::fail;
      task.printed = check.where.empty() ? ending.output : "";
      check.id = task.id + "." + check.id;
      check.task = task.number;
    }
    result_.checks.push_back(check);
  }

  // A section's needs show only as it allocates, and no call reports a cap on pinned memory.
  void start_again_smaller(const std::string& lack) {
    if (options_.size != 0) throw Stop{exit_bad_usage, "--size does not fit: " + lack};
    if (result_.size <= 1024) throw Stop{exit_cannot_run, "cannot run: " + lack};
    result_.size /= 2;
    result_.measurements.clear();
    result_.timelines.clear();
    result_.meanings.clear();
    result_.rooflines.clear();
    result_.notices = {text("The size shrank from ", size_text(usual_size(lab_)), " to ",
                            size_text(result_.size), ": ", lack, ".")};
    next_ = lab_.tasks.size();
  }

  // From here on, the code runs in the worker.
  void work(const Child& child) {
    const auto send = [&](const Message& message) { child.send(to_json(message).dump()); };
    Worker worker{options_,
                  result_,
                  options_.repeats != 0 ? options_.repeats : lab_.repeats,
                  [&](const std::string& activity) { send({activity}); },
                  [&] { return child.take_output(); },
                  [&](const Check& failure) { send({"", 0, false, {}, {}, {failure}}); }};
    try {
      platform::hold_findings();
      platform::pause_profile(true);  // a profile is of the table, and not of the checks
      platform::send_last_findings_to(
          [&](const Finding& finding) { send({"", 0, false, {}, {platform::as_check(finding)}}); });
      if (!opened_) {
        result_.device = open_device(options_.device, probe_);
        choose_size(lab_, options_, result_);
        send({"", 0, false, result_});
      }
      const Phase phase = steps_[next_].phase;
      if (phase == Phase::timed && !lab_.modelled_sections.empty()) platform::imitate_card();
      if (phase == Phase::traced && lab_.kernel_seconds_in_checks != 0)
        platform::limit_kernels_to(lab_.kernel_seconds_in_checks);
      // Whatever follows a failure gets a new process, since CUDA may be broken for good.
      for (std::size_t i = next_; i < steps_.size() && steps_[i].phase == phase; ++i) {
        const bool healthy = !is_wanted(steps_[i]) || run_step(worker, i);
        send({"", 0, false, result_});
        if (!healthy) break;
      }
    } catch (const Stop& stop) {
      send({stop.message, stop.exit_code});
    } catch (const OpenTask& open) {
      send({text("measuring reached the TODO() at ", file_name(open.file), ":", open.line,
                 "; a row in main.cu that calls it must say .needs(\"its task\")"),
            exit_bad_usage});
    } catch (const OutOfMemory& lack) {
      send({text("there was no room for ", memory_text(static_cast<double>(lack.bytes)),
                 " more of ", name_of(lack.memory), " memory"),
            0, true});
    }
  }

  bool run_step(Worker& worker, std::size_t index) {
    const Step& step = steps_[index];
    const std::string name = step.task == nullptr ? "measuring" : step.task->title;
    worker.show_progress(name);
    CUDA_CHECK(cudaSetDevice(options_.device));
    platform::push_range(name);
    if (step.task != nullptr) {
      Task::run(worker, *step.task, result_.tasks[index]);
    } else if (step.phase == Phase::modelled) {
      run_modelled(worker, lab_.gpu_size, step.section, step.racing_task == 0);
      worker.take_output();
    } else {
      run_section(worker, step.section, !is_modelled(step.section));
      worker.take_output();
      for (Check finding : platform::take_findings()) {
        finding.id = "measure." + finding.id;
        result_.checks.push_back(finding);
      }
    }
    platform::pop_range();
    return step.task == nullptr || result_.tasks[index].status != ResultStatus::fail;
  }

  const LabSpec& lab_;
  Probe probe_;
  const Options& options_;
  std::vector<Step> steps_;  // the tasks come first, so a task's step and result share an index
  std::size_t next_ = 0;
  bool opened_ = false;
  Result result_;
};

}  // namespace

Result supervise(const LabSpec& lab, Probe probe, const Options& options) {
  return Supervisor(lab, probe, options).run();
}

}  // namespace course
