#include "cpu/engine/time_limit.h"

#include <ctime>

namespace cudacpu {
namespace {

// This thread's processor time, so that a busy machine or a debugger does not count.
double processor_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

}  // namespace

std::optional<Incident> TimeLimit::check(const Thread& running) {
  if (seconds_ == 0) return std::nullopt;
  const double now = processor_seconds();
  if (!start_) start_ = now;
  const double elapsed = now - *start_;
  const bool progressed = std::exchange(finished_at_last_check_, finished_) != finished_;
  if (progressed) last_progress_ = elapsed;
  if (elapsed > seconds_ && last_progress_ < seconds_ / 2)
    return Incident{running, Incident::endless};

  // Later blocks may be lighter, so the forecast has to miss the limit by far.
  const double forecast = elapsed * static_cast<double>(blocks_) / static_cast<double>(finished_);
  const bool hopeless = progressed && elapsed > seconds_ / 10 && forecast > 2 * seconds_;
  if (elapsed <= seconds_ && !hopeless) return std::nullopt;
  char progress[200];
  std::snprintf(progress, sizeof progress,
                "after %.1f s it had run %ju of its %ju blocks (%.2g%%), so it needs about %.0f s",
                elapsed, finished_, blocks_, 100 * elapsed / forecast, forecast);
  return Incident{running, Incident::too_large, progress};
}

}  // namespace cudacpu
