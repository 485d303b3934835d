// Checks on how a kernel's warps use memory.
#include <limits>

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
    return Flaw{expected, text("there are no ", unit, " at all"),
                "do the work in a kernel that uses that memory"};
  if (static_cast<double>(used) <= most_ratio * static_cast<double>(ideal)) return std::nullopt;
  return Flaw{expected,
              text(used, " ", unit, " where ", ideal, " would do, most of them at ", worst),
              next_step + "; scripts/lab profile draws it"};
}

// `sign` is 1 where less is better, and -1 where more is.
AccessTechnique bounded(const std::string& id, double sign, double bound, const CountMetric& metric,
                        const std::string& next_step) {
  return {id, [=](const Counts& counts) -> Verdict {
            const double figure = metric.of(total_of(counts));
            if (sign * figure <= sign * bound) return {};
            double worst = -std::numeric_limits<double>::infinity();
            std::string place;
            for (const LaunchCounts& launch : counts) {
              for (const LineCounts& line : launch.lines) {
                if (line.file.empty() || !(sign * metric.of(line) > worst)) continue;
                worst = sign * metric.of(line);
                place = text("; the worst line is ", file_name(line.file), ":", line.line);
              }
            }
            if (sign < 0 && worst == 0) place.clear();  // most lines have none of what is lacking
            const bool is_a_share = metric.unit[0] == '%';
            return Flaw{text(sign > 0 ? "at most " : "at least ", bound, " ", metric.unit),
                        text(is_a_share ? "it is " : "there are ", rounded(figure),
                             is_a_share ? "%" : "", place),
                        next_step};
          }};
}

}  // namespace

LineCounts total_of(const Counts& counts) {
  LineCounts total;
  for (const LaunchCounts& launch : counts) {
    for (const LineCounts& line : launch.lines) {
      for (const auto kind : plain_counts) total.*kind += line.*kind;
      for (const auto kind :
           {&LineCounts::loads, &LineCounts::stores, &LineCounts::shared, &LineCounts::atomics}) {
        (total.*kind).requests += (line.*kind).requests;
        (total.*kind).used += (line.*kind).used;
        (total.*kind).ideal += (line.*kind).ideal;
      }
    }
  }
  return total;
}

AccessTechnique count_at_most(const std::string& id, double bound, const CountMetric& metric,
                              const std::string& next_step) {
  return bounded(id, 1, bound, metric, next_step);
}

AccessTechnique count_at_least(const std::string& id, double bound, const CountMetric& metric,
                               const std::string& next_step) {
  return bounded(id, -1, bound, metric, next_step);
}

AccessTechnique coalesces(double most_ratio) {
  return {"coalesced", [=](const Counts& counts) {
            return judge_traffic(counts, {&LineCounts::loads, &LineCounts::stores}, most_ratio,
                                 "sectors",
                                 "have neighbouring threads touch neighbouring elements");
          }};
}

AccessTechnique avoids_bank_conflicts(double most_ratio, const std::string& next_step) {
  return {"banks", [=](const Counts& counts) {
            return judge_traffic(counts, {&LineCounts::shared}, most_ratio,
                                 "shared-memory wavefronts", next_step);
          }};
}

}  // namespace course
