#include "harness/run/crash.h"

#include "base/text.h"
#include "harness/platform/platform.h"

namespace course {
namespace {

struct LastWords {
  std::string where, message;
};

// CUDA_CHECK, and most macros that students write, begin them with FILE:LINE.
std::optional<LastWords> last_words_in(const std::string& output) {
  for (const std::string& line : lines_of(output)) {
    const std::size_t colon = line.find(": ");
    const std::string place = file_name(line.substr(0, colon));
    if (colon != std::string::npos && (contains(place, ".cu:") || contains(place, ".h:")))
      return LastWords{place, line.substr(colon + 2)};
  }
  return std::nullopt;
}

}  // namespace

Check describe_crash(const Child::Ending& ending, const std::vector<Check>& findings,
                     bool meets_errors) {
  Check check{ending.killed_by_another ? "killed" : "runs",
              0,
              ResultStatus::fail,
              "the program " + ending.how,
              "the code to run to its end",
              "",
              platform::is_gpu()
                  ? "run it with --backend cpu, which names the line of most mistakes"
                  : "look for a call of exit, a loop without end or a failed call"};
  const std::optional<LastWords> words = last_words_in(ending.output);
  if (!findings.empty()) {
    const Check& first = findings.front();
    if (first.id == "unsupported") check.id = first.id;
    check.where = file_name(first.where);
    check.message = first.message;
    check.next_step = first.next_step;
    if (first.id != "cuda-error") return check;
  } else if (words) {
    check.where = words->where;
    check.message = words->message;
  }
  if (!words && findings.empty() && !platform::is_gpu() && contains(ending.how, "exited"))
    check.next_step =
        "look for a call of exit that runs when nothing has failed, as after an if without braces";
  if (!words || !contains(ending.how, "exited")) return check;
  const bool by_ours = contains(words->message, " failed: cuda");
  check.message =
      text(by_ours ? "CUDA_CHECK" : "your check", " ended the program: ", check.message);
  if (contains(words->message, "no error")) {
    check.next_step = "the call succeeded: exit only when its result is not cudaSuccess";
  } else if (findings.empty() && contains(words->message, "cudaErrorNotReady")) {
    check.next_step =
        "from a query, cudaErrorNotReady is an answer and no failure: test for it before you check "
        "the result";
  } else if (meets_errors) {
    check.next_step =
        "a call is meant to fail in this task, so keep its result in a variable and look at it, "
        "with no check that exits";
  }
  return check;
}

}  // namespace course
