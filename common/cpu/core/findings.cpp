#include "cpu/core/findings.h"

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "base/stop.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

// Later findings mostly follow from the first few.
constexpr std::size_t most_findings = 10;

// In the order of Kind.
constexpr const char* kind_names[] = {"host-race",
                                      "stream-race",
                                      "exit-with-work-queued",
                                      "race",
                                      "unwritten",
                                      "divergent-barrier",
                                      "wrong-mask",
                                      "out-of-bounds",
                                      "use-after-free",
                                      "misaligned",
                                      "null-pointer",
                                      "assert",
                                      "deadlock",
                                      "device-pointer-on-host",
                                      "host-pointer-on-device",
                                      "device-variable-on-host",
                                      "wrong-direction",
                                      "wrong-device",
                                      "wrong-argument",
                                      "wrong-free",
                                      "double-free",
                                      "leak",
                                      "bad-handle",
                                      "unchecked-error",
                                      "cuda-error",
                                      "crash",
                                      "limit",
                                      "unsupported"};
static_assert(std::size(kind_names) == static_cast<std::size_t>(Kind::unsupported) + 1);

Kind allowable_kind(const std::string& name) {
  const auto* const end = kind_names + static_cast<int>(Kind::crash);
  const auto* const found = std::find(kind_names, end, name);
  if (found != end) return static_cast<Kind>(found - kind_names);
  std::fprintf(stderr, "cannot allow '%s'; the kinds that can pass are:", name.c_str());
  std::for_each(kind_names, end, [](const char* known) { std::fprintf(stderr, " %s", known); });
  std::fputc('\n', stderr);
  _exit(course::exit_bad_usage);
}

std::string quoted_source(const std::string& place) {
  const std::string text = source_at(place, 1);
  if (text.empty()) return "";
  return "    | " + text.substr(std::min(text.find_first_not_of(" \t"), text.size() - 1));
}

void print(const Finding& finding) {
  std::fflush(stdout);
  std::fprintf(stderr, "%s: error: %s [%s]\n%s    fix: %s\n",
               finding.where.empty() ? "(line unknown)" : finding.where.c_str(),
               finding.what.c_str(), finding.kind.c_str(), quoted_source(finding.where).c_str(),
               finding.fix.c_str());
}

}  // namespace

__attribute__((weak)) int exit_code_for_unsupported() { return course::exit_failed; }

FindingLog::FindingLog() {
  const char* setting = std::getenv("LABS_CPU_ALLOW");
  std::istringstream names(setting == nullptr ? "" : setting);
  for (std::string name; std::getline(names, name, ',');) allowed_.insert(allowable_kind(name));
}

void FindingLog::report(const Place& place, const UnplacedFinding& explanation) {
  // A lab's checks hold the findings, and nothing is allowed there.
  const bool allowed = !holding_ && allowed_.count(explanation.kind) != 0;
  may_explain_garbage_ |= explanation.kind != Kind::unwritten && !allowed;
  if (!ignoring_ && !allowed && seen_lines_.size() < most_findings) add(place, explanation);
}

void FindingLog::report_and_exit(const Place& place, const UnplacedFinding& explanation) {
  add(place, explanation);
  flush();
  std::fflush(nullptr);
  _exit(explanation.kind == Kind::unsupported ? exit_code_for_unsupported() : course::exit_failed);
}

void FindingLog::add(const Place& place, const UnplacedFinding& explanation) {
  report_causes();
  if (!seen_places_.emplace(explanation.kind, place.line, place.site).second) return;
  Finding finding{kind_names[static_cast<int>(explanation.kind)],
                  relative(place.line != nullptr ? *place.line : place.site.line()),
                  explanation.what, explanation.fix};
  if (!seen_lines_.emplace(explanation.kind, finding.where).second) return;
  const std::string related = relative(explanation.related.line());
  if (!related.empty()) finding.what += "; " + explanation.related_role + " at " + related;
  if (holding_) {
    held_.push_back(finding);
  } else {
    print(finding);
  }
}

void FindingLog::suspect(const Place& place, const UnplacedFinding& explanation) {
  if (holding_ && !may_explain_garbage_ && !suspect_) suspect_ = {place, explanation};
}

// It goes first, as the cause of whatever else was found unwritten.
void FindingLog::blame_suspect() {
  if (!suspect_ || may_explain_garbage_) return;
  const std::size_t earlier = held_.size();
  report(suspect_->first, suspect_->second);
  std::rotate(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(earlier), held_.end());
}

bool FindingLog::note_racing_lines(const std::string* first, const std::string* second) {
  const bool known = racing_lines_.count(first) + racing_lines_.count(second) != 0;
  racing_lines_.insert({first, second});
  return !known;
}

bool FindingLog::flush() {
  for (const Finding& finding : std::exchange(held_, {})) {
    receiver_at_exit ? receiver_at_exit(finding) : print(finding);
  }
  return !seen_lines_.empty();
}

std::vector<Finding> FindingLog::take_held() {
  seen_places_.clear();
  seen_lines_.clear();
  racing_lines_.clear();
  suspect_.reset();
  may_explain_garbage_ = false;
  return std::exchange(held_, {});
}

std::string bytes_text(std::size_t bytes) {
  return std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes");
}

UnplacedFinding explain_unsupported(const std::string& what) {
  return {Kind::unsupported, "the CPU backend does not support " + what,
          "this is no mistake of yours: run the program on a GPU, with --backend gpu"};
}

}  // namespace cudacpu
