#include "cpu/engine/memory_barrier.h"

#include <algorithm>

#include "base/text.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

std::string what_it_lacks(MemoryBarrier barrier) {
  const s64 expected = barrier.expected, arrived = expected - barrier.pending;
  const s64 bytes = barrier.bytes_to_come;
  if (expected <= 0) return "it was not initialised";
  std::string lack = course::text("its present phase, of parity ", +barrier.phase, ", has had ",
                                  arrived, " of ", expected, " arrivals");
  if (bytes > 0) lack += course::text(", and still expects ", bytes, " bytes");
  if (bytes < 0) lack += course::text(", and ", -bytes, " bytes more than it expected");
  return lack;
}

// A phase that has begun and cannot end says more than one that nobody has come to.
int suspicion(const FailedWait& wait) {
  return 2 * static_cast<int>(wait.barrier.bytes_to_come != 0) +
         static_cast<int>(wait.barrier.pending != wait.barrier.expected);
}

}  // namespace

Incident endless_wait_among(const std::vector<FailedWait>& waits) {
  const FailedWait& blamed = *std::max_element(
      waits.begin(), waits.end(), [](auto& a, auto& b) { return suspicion(a) < suspicion(b); });
  std::string detail = what_it_lacks(blamed.barrier);
  const auto other = std::find_if(waits.begin(), waits.end(), [&](const FailedWait& wait) {
    return wait.thread.line != nullptr && wait.thread.line != blamed.thread.line;
  });
  if (other != waits.end())
    detail += "; " + other->thread.in_grid() + " waits too, at " + relative(*other->thread.line) +
              ", and " + what_it_lacks(other->barrier);
  const MemoryBarrier barrier = blamed.barrier;
  const Incident::Type type = barrier.bytes_to_come != 0            ? Incident::phase_lacks_bytes
                              : barrier.pending != barrier.expected ? Incident::phase_lacks_arrivals
                                                                    : Incident::phase_never_begins;
  return {blamed.thread, type, detail};
}

}  // namespace cudacpu
