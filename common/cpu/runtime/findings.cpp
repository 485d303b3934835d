#include "findings.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <utility>
#include <vector>

#include "call.h"
#include "cudacpu/control.h"

namespace cudacpu {
namespace {

// Later findings mostly follow from the first few.
constexpr std::size_t most_findings = 10;

struct Log {
  bool holding = false;
  bool ignoring = false;
  std::vector<Finding> held;
  std::set<std::pair<std::string, CallSite>> seen_sites;
  std::set<std::string> seen_lines;
};

Log& log() { return lasting<Log>(); }

std::string relative(const std::string& place) {
  std::error_code ignored;
  const std::string here = std::filesystem::current_path(ignored).string() + "/";
  return place.rfind(here, 0) == 0 ? place.substr(here.size()) : place;
}

std::string quoted_source(const std::string& place) {
  const std::size_t colon = place.rfind(':');
  if (colon == std::string::npos) return "";
  std::ifstream file(place.substr(0, colon));
  std::string text;
  for (int line = std::stoi(place.substr(colon + 1)); line > 0; --line) {
    if (!std::getline(file, text)) return "";
  }
  return "    | " + text.substr(std::min(text.find_first_not_of(" \t"), text.size())) + "\n";
}

void print(const Finding& finding) {
  std::fflush(stdout);
  std::fprintf(stderr, "%s: error: %s [%s]\n%s    fix: %s\n",
               finding.where.empty() ? "(line unknown)" : finding.where.c_str(),
               finding.what.c_str(), finding.kind.c_str(), quoted_source(finding.where).c_str(),
               finding.fix.c_str());
}

}  // namespace

void report(const CallSite& site, const Mistake& mistake) {
  if (log().ignoring || log().seen_lines.size() >= most_findings) return;
  if (!log().seen_sites.emplace(mistake.kind, site).second) return;
  Finding finding{mistake.kind, relative(site.line()), mistake.what, mistake.fix};
  if (!log().seen_lines.insert(finding.kind + finding.where).second) return;
  const std::string related = relative(mistake.related.line());
  if (!related.empty()) finding.what += "; " + mistake.related_role + " at " + related;
  if (log().holding) {
    log().held.push_back(finding);
  } else {
    print(finding);
  }
}

void report_and_exit(const CallSite& site, const Mistake& mistake) {
  log().ignoring = false;
  report(site, mistake);
  flush_findings();
  _exit(1);
}

bool flush_findings() {
  for (const Finding& finding : std::exchange(log().held, {})) print(finding);
  return !log().seen_lines.empty();
}

void hold_findings() { log().holding = true; }
void ignore_findings() { log().ignoring = true; }

std::vector<Finding> take_findings() {
  const Inside inside;
  report_unread_errors();
  log().seen_sites.clear();
  log().seen_lines.clear();
  return std::exchange(log().held, {});
}

std::string bytes_text(std::size_t bytes) {
  return std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes");
}

}  // namespace cudacpu
