#include "cpu/api/checked_run.h"

#include "cpu/analyses/accumulators.h"
#include "cpu/analyses/async_copies.h"
#include "cpu/analyses/background_reads.h"
#include "cpu/analyses/barriers.h"
#include "cpu/analyses/bounds.h"
#include "cpu/analyses/incidents.h"
#include "cpu/analyses/races.h"
#include "cpu/analyses/read_only.h"
#include "cpu/analyses/unwritten.h"
#include "cpu/analyses/vector_arguments.h"
#include "cpu/api/runtime.h"
#include "cudacpu/control.h"

namespace cudacpu {
namespace {

// A library's or the harness's own kernel has no lines to show.
std::optional<ThreadStory> story_of(const Launch& launch) {
  constexpr int usual_stories = 3;
  const Scrutiny& scrutiny = runtime().scrutiny;
  if (!scrutiny.followed || launch.facts->definition == nullptr) return std::nullopt;
  const int chosen = scrutiny.followed->launch;
  if (chosen == 0 ? scrutiny.launches <= usual_stories : scrutiny.launches == chosen)
    return ThreadStory(launch, *scrutiny.followed);
  if (chosen == 0 && scrutiny.launches == usual_stories + 1)
    std::fputs("[later launches are left out; --launch N shows one]\n", stderr);
  return std::nullopt;
}

// Whether nothing needs to see every access in order.
bool can_be_screened(const GridRequest& request) {
  Runtime& r = runtime();
  const KernelFacts& facts = *request.launch.facts;
  // Screening costs some microseconds, and a program may make very many tiny launches.
  const bool is_tiny = request.launch.grid.volume() * request.launch.block.volume() <= 1024 &&
                       r.brief_kernels.count(request.kernel) != 0;
  return !is_tiny && r.settings.cores > 0 && !is_a_lab() && !r.scrutiny.followed &&
         !facts.signals && !facts.copies_asynchronously && !facts.has_true_shared_addresses &&
         r.doubted_kernels.count(request.kernel) == 0 &&
         !VectorArgumentCheck(r.findings, request.launch).watches_accesses();
}

// On one core, with the checks that explain.
CheckedRun run_in_order(const GridRequest& request, const std::vector<Observer*>& watchers) {
  Runtime& r = runtime();
  const Launch& launch = request.launch;
  RaceCheck races(r.findings, launch, r.history);
  UnwrittenCheck unwritten(r.findings, r.buffers, launch);
  BarrierCheck barriers(r.findings);
  BoundsCheck bounds(r.findings, [&](Address address) { return r.host_heap.holds(address); });
  IncidentReporter incidents(r.findings, r.settings.kernel_seconds);
  VectorArgumentCheck vectors(r.findings, launch);
  // Causes come before what they lead to.
  std::vector<Observer*> observers = {&barriers, &races, &unwritten, &bounds, &incidents, &vectors};
  AsyncCopyCheck copies(r.findings);
  if (launch.facts->copies_asynchronously) observers.insert(observers.begin(), &copies);
  BackgroundReadCheck background_reads(r.findings, races);
  if (launch.facts->has_wgmma || launch.facts->copies_in_bulk)
    observers.push_back(&background_reads);
  AccumulatorCheck accumulators(r.findings);
  if (launch.facts->has_wgmma) observers.push_back(&accumulators);
  ReadOnlyCheck read_only(r.findings, r.history);
  if (launch.facts->loads_read_only) observers.push_back(&read_only);
  observers.insert(observers.end(), watchers.begin(), watchers.end());
  if (is_a_lab()) {
    r.scrutiny.stores.begin(launch, r.scrutiny.launches);
    observers.push_back(&r.scrutiny.stores);
  }
  std::optional<ThreadStory> story = story_of(launch);
  if (story) observers.insert(observers.begin(), &*story);
  GridOutcome outcome = run_grid(r.chip, request, observers);
  return {std::move(outcome), r.history.take_footprint()};
}

}  // namespace

CheckedRun run_checked(const GridRequest& request, const std::vector<Observer*>& watchers) {
  Runtime& r = runtime();
  std::optional<CheckedRun> run;
  if (watchers.empty() && can_be_screened(request)) {
    IncidentReporter incidents(r.findings, r.settings.kernel_seconds);
    run = run_screened(r.chip, request, r.findings, incidents, r.settings.cores);
    if (!run) r.doubted_kernels.insert(request.kernel);
  }
  if (!run) run = run_in_order(request, watchers);
  if (run->outcome.was_brief) {
    r.brief_kernels.insert(request.kernel);
  } else {
    r.brief_kernels.erase(request.kernel);
  }
  return std::move(*run);
}

}  // namespace cudacpu
