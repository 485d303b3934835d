#include "harness/lab/task.h"

#include <algorithm>
#include <cmath>

#include "harness/lab/findings.h"
#include "harness/lab/misses.h"
#include "harness/lab/timeline.h"

namespace course {
namespace {

struct Skipped {
  std::string reason;
};
struct StoppedEarly {};

constexpr const char* find_its_author =
    "work out which thread or copy handles that element, and what it does";

bool any_is(const std::vector<Check>& checks, ResultStatus status) {
  return std::any_of(checks.begin(), checks.end(),
                     [&](const Check& check) { return check.status == status; });
}

std::string shape_text(const std::array<unsigned, 3>& sides, bool is_flat) {
  return text(sides[0], is_flat ? "" : text(" x ", sides[1]),
              sides[2] > 1 ? text(" x ", sides[2]) : "");
}

// No thread is to blame for an element that none wrote, so this tells what did run.
std::string advice_on_gap(const std::optional<Trace>& trace) {
  const Trace kernels = calls_of(trace.value_or(Trace{}), Op::kernel);
  if (kernels.empty()) return "work out which launch or copy should write that element";
  const Operation& first = kernels.front();
  const bool is_flat = first.grid[0] == first.blocks && first.block[0] == first.threads;
  return text(kernels.size() > 1 ? "the first launch" : "the launch", ", at ",
              file_name(first.site.line()), ", has ", shape_text(first.grid, is_flat),
              " blocks of ", shape_text(first.block, is_flat), " threads. ",
              is_flat || first.grid[0] == first.grid[1]
                  ? ""
                  : "Are the grid's x and y the right way round? ",
              "Does the grid round up? If that is the shape you mean, check the guard, any early "
              "return, and the pointers and the "
              "count that the kernel is given");
}

// The factor between a wrong figure and the right one often names the slip.
std::string kind_of_miss(double got, double want) {
  const auto is_near = [](double a, double b) { return std::fabs(a - b) <= 1e-4 * std::fabs(b); };
  if (got == std::floor(want) && got != want) return ": is a division done in whole numbers?";
  if (got <= 0 || want <= 0) return got < 0 ? ": does an int overflow?" : "";
  const double factor = std::max(got / want, want / got);
  if (is_near(factor, 1.073741824)) return ": 10^9 and 2^30 are mixed up";
  if (is_near(factor, 1.048576)) return ": 10^6 and 2^20 are mixed up";
  if (is_near(factor, 1000)) return ": it is off by 1000, so check the units";
  if (is_near(factor, 1e9 / 3)) return ": in C++, 10^9 is an exclusive or; write 1e9";
  if (factor < 1.05 && got < want && got == std::floor(got))
    return ": is a division done in whole numbers?";
  if (factor < 1.5 || !is_near(factor, std::round(factor))) return "";
  return text(", which is ", rounded(std::round(factor)), " times too ",
              got > want ? "large" : "small");
}

// The line may be in a given helper, and then the mistake is in the call of that.
Check failure(const std::string& id, const Flaw& flaw) {
  const std::vector<std::string> lines = flaw.site.lines();
  Check check{id, 0, ResultStatus::fail, flaw.observed, flaw.expected, "", flaw.next_step};
  if (!lines.empty()) check.where = lines[0];
  const auto file_of = [](const std::string& line) { return line.substr(0, line.rfind(':')); };
  if (lines.size() > 1 && lines[1] != lines[0] && file_of(lines[1]) == file_of(lines[0]))
    check.message += "; that line is called from " + file_name(lines[1]);
  return check;
}

}  // namespace

void Task::run(Worker& worker, const TaskSpec& spec, TaskResult& outcome) {
  Task task(worker, outcome);
  try {
    const int only = worker.options.only_task;
    if (only != 0 && only != outcome.number)
      throw Skipped{text("--only-task ", only, " was given")};
    spec.check(task);
    outcome.works = true;
  } catch (const OpenTask& open) {
    outcome.where = text(file_name(open.file), ":", open.line);
    task.checks_ = {{spec.id, outcome.number, ResultStatus::todo, spec.title, "", outcome.where}};
    outcome.facts.clear();
  } catch (const Skipped& skipped) {
    task.checks_ = {{spec.id, outcome.number, ResultStatus::skip, skipped.reason}};
  } catch (const OutOfMemory& lack) {
    task.checks_ = {
        {spec.id, outcome.number, ResultStatus::skip,
         text("no room for ", lack.bytes, " bytes of ", name_of(lack.memory), " memory")}};
  } catch (const StoppedEarly&) {
    outcome.works = false;
  } catch (const std::exception& error) {
    task.expect("runs", false,
                {"no exception", text("it threw: ", error.what()), "find the cause"});
  }
  task.check_clean_finish(spec);
  task.conclude();
}

void Task::check_clean_finish(const TaskSpec& spec) {
  const cudaError_t waited = cudaDeviceSynchronize();
  const cudaError_t left = cudaGetLastError();
  const std::vector<Check> findings = platform::take_findings();
  if (!findings.empty()) {
    Check finding = findings.front();
    finding.next_step = spec.next_step_on(finding.id, finding.next_step);
    if (finding.id == "race" && !advice_on_race_.empty()) finding.next_step = advice_on_race_;
    finding.id = "runs";
    file(finding);
    // It names a line and a cause, and the other failures mostly follow from it.
    for (std::size_t i = checks_.size() - 1; i > 0; --i) {
      if (checks_[i].id == outcome_.id + ".runs") std::swap(checks_[i], checks_[i - 1]);
    }
  }
  const cudaError_t error = waited != cudaSuccess ? waited : left;
  if (!outcome_.works && error == cudaSuccess) return;
  expect("runs", error == cudaSuccess,
         {"no CUDA error left behind",
          text(cudaGetErrorName(error), " (", cudaGetErrorString(error), ")"),
          "check every call with CUDA_CHECK, and every launch with CUDA_CHECK_LAUNCH"});
}

void Task::conclude() {
  outcome_.status = ResultStatus::pass;
  for (const ResultStatus status : {ResultStatus::skip, ResultStatus::todo, ResultStatus::fail}) {
    if (any_is(checks_, status)) outcome_.status = status;
  }
  outcome_.right_answer =
      outcome_.works && std::all_of(checks_.begin(), checks_.end(), [&](const Check& check) {
        return check.status != ResultStatus::fail || checks_on_technique_.count(check.id) != 0;
      });
  outcome_.works = outcome_.works && outcome_.status != ResultStatus::fail;
  outcome_.printed = end_of_output(peek_output());
  std::string summary = text(seed(), worker_.result.lab, outcome_.id, outcome_.works);
  for (const Fact& fact : outcome_.facts) summary += fact.name + fact.value;
  outcome_.digest = checksum(summary.data(), summary.size());
  worker_.result.checks.insert(worker_.result.checks.end(), checks_.begin(), checks_.end());
}

void Task::file(Check check) {
  check.id = outcome_.id + "." + check.id;
  check.task = outcome_.number;
  check.where = file_name(check.where);
  if (check.status == ResultStatus::fail && !other_device_.empty())
    check.expected += ", on a stand-in for " + other_device_;
  const auto same = std::find_if(checks_.begin(), checks_.end(),
                                 [&](const Check& other) { return other.id == check.id; });
  if (same == checks_.end()) {
    checks_.push_back(check);
  } else if (same->status == ResultStatus::pass) {
    *same = check;
  } else {
    return;
  }
  if (check.status == ResultStatus::fail) worker_.report_failure(check);
}

int Task::random(int which, int least, int most) const {
  return least + static_cast<int>(mix(seed(), outcome_.number * 1000 + which) % (most - least + 1));
}

bool Task::expect(const std::string& id, bool holds, const Flaw& flaw) {
  file(holds ? Check{id, 0, ResultStatus::pass} : failure(id, flaw));
  return holds;
}

bool Task::expect_near(const std::string& id, double got, double want,
                       const std::string& next_step) {
  return expect(id, std::fabs(got - want) <= 1e-5 * std::fabs(want),
                {text(want), text("got ", got, kind_of_miss(got, want)), next_step});
}

bool Task::expect_match(const std::string& id, const std::string& mismatch) {
  return expect_match(id, mismatch, "");
}

bool Task::expect_match(const std::string& id, const std::string& mismatch,
                        const std::string& next_step) {
  return file_mismatch(id, mismatch, next_step, false);
}

bool Task::file_mismatch(const std::string& id, const std::string& mismatch,
                         const std::string& next_step, bool advice_explains_nan) {
  const auto [is_unwritten, is_nan, author] = take_wrong_value();
  if (mismatch.empty()) return expect(id, true, {});
  platform::blame_garbage();
  Check check = failure(id, {"every element right", mismatch, next_step});
  if (next_step.empty()) check.next_step = is_unwritten ? advice_on_gap(trace_) : find_its_author;
  if (author) {
    check.where = author->line;
    check.message +=
        text("; ", author->description, author->is_atomic ? " was the last to update" : " stored",
             " the first, at ", file_name(author->line));
    std::string first_step = next_step.empty() ? "" : next_step + ". Then ";
    if (is_nan && !advice_explains_nan) {
      first_step = author->adds || author->is_atomic
                       ? "a += is not enough, since the output starts as NaN: add up in a variable "
                         "that starts at 0. Or "
                       : "it worked with a NaN, which here marks an element that nothing has "
                         "filled. To find which, ";
    }
    check.next_step = text(first_step, "see how that thread got its value: scripts/lab debug ",
                           worker_.result.lab, " ", outcome_.number, " ", author->flags);
  }
  file(check);
  return false;
}

void Task::forget_output_of(const std::function<void()>& work) {
  const std::size_t kept = peek_output().size();
  work();
  peek_output();
  outcome_.printed.resize(kept);
}

void Task::expect_right(const AnyOutput& output, const std::vector<DeviceRegion>& inputs,
                        const std::function<void()>& work) {
  output.reset();
  watch([&] { count(work); });
  if (expect_elements(output))
    require_technique({kernels_produce(output, static_cast<bool>(output.starts_as), inputs)});
  stop_if_failed();
}

bool Task::expect_elements(const AnyOutput& output) {
  const std::string mismatch = output.mismatch();
  std::string advice = !mismatch.empty() && output.diagnose ? output.diagnose() : "";
  if (advice.empty() && output.starts_as)
    advice = "look for values that are left out, added twice, overwritten or cut short on the way";
  return file_mismatch("result", mismatch, advice, output.may_overflow);
}

bool Task::expect_solved(const AddProblem& problem) {
  if (!expect_match("result", problem.mismatch())) return false;
  if (problem.tolerance == 0)
    fact(text("checksum of ", problem.size(), " sums"), problem.checksum());
  return true;
}

bool Task::require(const std::string& id, bool holds, const Flaw& flaw) {
  return holds || expect(id, false, flaw);
}

bool Task::require_technique(std::initializer_list<Technique> techniques) {
  for (const Technique& technique : techniques) {
    if (const Verdict flaw = trace_ ? technique.judge(*trace_) : Verdict{})
      return expect(technique.id, false, *flaw);
  }
  return true;
}

void Task::require_from_kernels(const void* output, std::size_t bytes,
                                const std::vector<const void*>& inputs) {
  if (!has_failed()) require_technique({kernels_compute(output, bytes, inputs)});
}

void Task::require_from_kernels(const AddProblem& problem) {
  const Arrays v = problem.arrays();
  require_from_kernels(v.c, problem.bytes(), {v.a, v.b});
}

bool Task::on_other_device(const std::string& description, const std::string& settings,
                           const std::function<void()>& checks) {
  if (has_failed() || platform::is_gpu()) return false;
  other_device_ = description;
  platform::on_other_device(settings, checks);
  other_device_.clear();
  return true;
}

void Task::watch(const std::function<void()>& work) { trace_of(work, false); }
void Task::watch_closely(const std::function<void()>& work) { trace_of(work, true); }

void Task::keep_watching(const std::function<void()>& work) {
  const Trace before = trace_.value_or(Trace{});
  watch(work);
  if (trace_) trace_->insert(trace_->begin(), before.begin(), before.end());
}

void Task::trace_of(const std::function<void()>& work, bool close) {
  trace_ = worker_.traced(work, close);
  if (trace_ && !options().trace.empty()) {
    const Timeline timeline =
        timeline_of(text("task ", outcome_.number, ": ", outcome_.title), *trace_);
    if (!timeline.spans.empty()) worker_.result.timelines.push_back(timeline);
  }
}

template <class Techniques, class Evidence>
void Task::expect_each(Techniques techniques, const Evidence& evidence,
                       const std::string& why_missing) {
  for (const auto& technique : techniques) {
    if (evidence) {
      checks_on_technique_.insert(outcome_.id + "." + technique.id);
      const Verdict flaw = technique.judge(*evidence);
      expect(technique.id, !flaw, flaw.value_or(Flaw{}));
    } else {
      file({technique.id, 0, ResultStatus::skip, why_missing});
    }
  }
}

void Task::expect_technique(std::initializer_list<Technique> techniques) {
  expect_each(techniques, trace_, worker_.why_no_tracing());
}

void Task::expect_accesses(std::initializer_list<AccessTechnique> techniques) {
  expect_each(techniques, counts_, "only the CPU backend counts accesses: add --backend cpu");
}

void Task::judge_gain(bool has_gain, const std::string& reason) {
  worker_.result.races.push_back({outcome_.number, "technique", has_gain, {}, {}, reason});
}

void Task::fact(const std::string& name, const std::string& value) {
  outcome_.facts.push_back({name, value});
}

void Task::skip_if(const std::string& reason) const {
  if (!reason.empty()) throw Skipped{reason};
}

bool Task::has_failed() const { return any_is(checks_, ResultStatus::fail); }

void Task::stop_if_failed() const {
  if (has_failed()) throw StoppedEarly{};
}

}  // namespace course
