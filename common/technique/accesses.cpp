// Checks on how a kernel's warps use memory.
#include "base/text.h"
#include "technique/technique.h"

namespace course {
namespace {

// Over all launches, and with the line that wastes most.
Verdict judge_traffic(const Counts& counts, std::initializer_list<Traffic LineCounts::*> kinds,
                      double most_ratio, const std::string& unit, const std::string& next_step) {
  std::uint64_t used = 0;
  std::uint64_t ideal = 0;
  std::uint64_t most_wasted = 0;
  std::string worst;
  for (const LaunchCounts& launch : counts) {
    for (const LineCounts& line : launch.lines) {
      for (const auto kind : kinds) {
        const Traffic& traffic = line.*kind;
        used += traffic.used;
        ideal += traffic.ideal;
        if (traffic.used - traffic.ideal <= most_wasted) continue;
        most_wasted = traffic.used - traffic.ideal;
        worst = line.file.empty() ? launch.name : text(file_name(line.file), ":", line.line);
      }
    }
  }
  const std::string expected =
      text("at most ", rounded(most_ratio), " times the ideal number of ", unit);
  if (ideal == 0)
    return Flaw{expected, "no kernel uses that memory", "do the work in a kernel that does"};
  if (static_cast<double>(used) <= most_ratio * static_cast<double>(ideal)) return std::nullopt;
  return Flaw{expected,
              text(used, " ", unit, " where ", ideal, " would do, most of them at ", worst),
              next_step + "; scripts/lab profile draws it"};
}

}  // namespace

AccessTechnique coalesces(double most_ratio) {
  return {"coalesced", [=](const Counts& counts) {
            return judge_traffic(counts, {&LineCounts::loads, &LineCounts::stores}, most_ratio,
                                 "sectors",
                                 "have neighbouring threads touch neighbouring elements");
          }};
}

AccessTechnique avoids_bank_conflicts(double most_ratio) {
  return {"banks", [=](const Counts& counts) {
            return judge_traffic(counts, {&LineCounts::shared}, most_ratio,
                                 "shared-memory wavefronts",
                                 "have a warp's lanes use different banks, as by padding each row");
          }};
}

}  // namespace course
