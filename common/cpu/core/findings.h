// Explaining a mistake: where, what, and how to fix it.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/call_site.h"
#include "trace/finding.h"

namespace cudacpu {

using course::CallSite;
using course::Finding;

enum class Kind {
  host_race,
  stream_race,
  exit_with_work_queued,
  race,
  unwritten,
  divergent_barrier,
  wrong_mask,
  out_of_bounds,
  use_after_free,
  misaligned,
  null_pointer,
  failed_assert,
  deadlock,
  device_pointer_on_host,
  host_pointer_on_device,
  device_variable_on_host,
  wrong_direction,
  wrong_device,
  wrong_argument,
  wrong_free,
  double_free,
  leak,
  bad_handle,
  unchecked_error,
  cuda_error,
  crash,
  limit,
  unsupported,
};

// A finding that has no place yet.
struct UnplacedFinding {
  Kind kind;
  std::string what;
  std::string fix;
  std::string related_role = {};  // such as "it was allocated"
  CallSite related = {};
};

// A line of device code, or failing that, a call on the host.
struct Place {
  Place(const CallSite& site, const std::string* line = nullptr) : site(site), line(line) {}

  CallSite site;
  const std::string* line;  // FILE:LINE
};

class FindingLog {
 public:
  // Reads LABS_CPU_ALLOW, the kinds that are to pass.
  FindingLog();

  // Prints the finding once for its line. The program goes on, as on a GPU, but will exit with 1.
  void report(const Place& place, const UnplacedFinding& explanation);

  // For a mistake that would crash a real program, or that this backend cannot run past.
  [[noreturn]] void report_and_exit(const Place& place, const UnplacedFinding& explanation);

  // Whether memory may be unwritten only because of an earlier mistake, or a failed copy or launch.
  void note_failed_work() { may_explain_garbage_ = true; }
  bool may_explain_garbage() const { return may_explain_garbage_; }

  // A lab may compute on garbage where no result matters. So this is a finding only once
  // blame_suspect() says that a result was wrong.
  void suspect(const Place& place, const UnplacedFinding& explanation);
  void blame_suspect();

  // False if either line is known to race already: one mistake makes many pairs.
  bool note_racing_lines(const std::string* first, const std::string* second);

  // Whether there was any finding. Prints the ones still held back.
  bool flush();

  void hold() { holding_ = true; }
  bool is_holding() const { return holding_; }
  void ignore() { ignoring_ = true; }
  std::vector<Finding> take_held();

  // Gets the findings that are still held when the program ends, in place of standard error.
  std::function<void(const Finding&)> receiver_at_exit;

  // Runs before each finding, to report what may be its cause.
  std::function<void()> report_causes = [] {};

 private:
  void add(const Place& place, const UnplacedFinding& explanation);

  bool holding_ = false;
  bool ignoring_ = false;
  bool may_explain_garbage_ = false;
  std::set<Kind> allowed_;
  std::set<const std::string*> racing_lines_;
  std::vector<Finding> held_;
  std::optional<std::pair<Place, UnplacedFinding>> suspect_;
  std::set<std::tuple<Kind, const std::string*, CallSite>> seen_places_;
  std::set<std::pair<Kind, std::string>> seen_lines_;
};

// See cudacpu/control.h.
int exit_code_for_unsupported();

std::string bytes_text(std::size_t bytes);

// `what` is valid CUDA, and no mistake.
UnplacedFinding explain_unsupported(const std::string& what);

}  // namespace cudacpu
