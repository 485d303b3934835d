#include "cpu/engine/time_limit.h"

#include <unistd.h>

#include <ctime>

namespace cudacpu {
namespace {

constexpr double seconds_before_a_bar = 2;

// This thread's processor time, so that a busy machine or a debugger does not count.
double processor_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

void draw_bar(const std::string& kernel, int percent) {
  constexpr int width = 25;
  const std::string done(percent * width / 100, '#');
  std::fflush(stdout);
  std::fprintf(stderr, "\r\33[Kkernel %.30s [%-*s] %d%%", kernel.c_str(), width, done.c_str(),
               percent);
}

}  // namespace

TimeLimit::~TimeLimit() {
  if (percent_shown_ >= 0) std::fputs("\r\33[K", stderr);
}

// The first block pays for the host's page faults, so the pace is that of the later ones.
double TimeLimit::seconds_a_block() const {
  return (latest_.seconds - first_.seconds) /
         static_cast<double>(std::max<std::uint64_t>(latest_.finished - first_.finished, 1));
}

std::optional<Incident> TimeLimit::check(const Thread& running,
                                         std::optional<std::uint64_t> blocks_left) {
  const double limit = patience_.seconds;
  if (limit == 0) return std::nullopt;
  const double now = processor_seconds();
  if (!start_) start_ = now;
  const double elapsed = now - *start_;
  const bool progressed = latest_.finished != finished_;
  if (progressed) latest_ = {elapsed, finished_};
  if (first_.finished == 0) first_ = latest_;
  if (patience_.long_seconds != 0) {
    if (elapsed - latest_.seconds > limit) return Incident{running, Incident::endless};
    return blocks_left && progressed ? check_long_kernel(running, *blocks_left) : std::nullopt;
  }
  if (elapsed > limit && latest_.seconds < limit / 2) return Incident{running, Incident::endless};

  // Later blocks may be lighter, so the forecast has to miss the limit by far.
  const double forecast = elapsed + seconds_a_block() * static_cast<double>(blocks_ - finished_);
  const bool hopeless = progressed && elapsed > limit / 10 && forecast > 2 * limit;
  if (elapsed <= limit && !hopeless) return std::nullopt;
  char progress[200];
  std::snprintf(progress, sizeof progress,
                "after %.1f s it had run %ju of its %ju blocks (%.2g%%), so it needs about %.0f s",
                elapsed, finished_, blocks_,
                100 * static_cast<double>(finished_) / static_cast<double>(blocks_), forecast);
  return Incident{running, Incident::too_large, progress};
}

std::optional<Incident> TimeLimit::check_long_kernel(const Thread& running,
                                                     std::uint64_t blocks_left) {
  const auto left = static_cast<double>(blocks_left);
  const auto percent = static_cast<int>(100 - 100 * left / static_cast<double>(blocks_));
  if (latest_.seconds > seconds_before_a_bar && percent != percent_shown_ &&
      isatty(STDERR_FILENO) != 0) {
    draw_bar(running.launch->name, percent_shown_ = percent);
  }
  const bool knows_its_pace = latest_.seconds - first_.seconds > patience_.seconds / 10;
  if (!knows_its_pace || seconds_a_block() * left <= patience_.long_seconds) return std::nullopt;
  return Incident{running, Incident::too_long};
}

}  // namespace cudacpu
