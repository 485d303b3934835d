#include "cpu/api/kernel_run.h"

#include "cpu/analyses/authors.h"
#include "cpu/analyses/bounds.h"
#include "cpu/analyses/counts.h"
#include "cpu/analyses/incidents.h"
#include "cpu/api/checked_run.h"
#include "cpu/api/pointer_arguments.h"
#include "cpu/api/screening/undo_log.h"
#include "cudacpu/control.h"

namespace cudacpu {
namespace {

constexpr double most_slowdown_by_counting = 3;

cudaError_t error_of(const GridOutcome& outcome) {
  constexpr cudaError_t error_by_fault[] = {cudaSuccess, cudaErrorIllegalAddress,
                                            cudaErrorMisalignedAddress, cudaErrorAssert,
                                            cudaErrorLaunchFailure};
  return error_by_fault[static_cast<int>(outcome.fault)];
}

void model_kernel_without_data(const Operation& operation, const GridRequest& request,
                               const LoadedKernel& kernel) {
  Runtime& r = runtime();
  const std::unique_ptr<LoadMeter> meter = r.timing->meter_for(request.launch, kernel);
  Counter counter;
  const bool counts = r.profile.is_written() && !r.profile.knows(request);
  if (r.kernel_fault == cudaSuccess) {
    // Counting must not cost a kernel the figure that it gets without.
    Chip& chip = r.chip;
    const double usual_seconds = chip.patience.seconds;
    if (counts) chip.patience.seconds *= most_slowdown_by_counting;
    r.kernel_fault = error_of(run_sample(chip, request, *meter, counts ? &counter : nullptr));
    chip.patience.seconds = usual_seconds;
  }
  const course::ModelledTime time = r.timing->note_kernel(*meter, kernel);
  if (r.profile.is_written() && r.kernel_fault == cudaSuccess)
    r.profile.add(request, kernel, counter, time);
  r.queue.add(operation, {}).fault = r.kernel_fault;
}

void probe_far_reach(const Operation& operation, GridRequest request, FarReach& reach) {
  Runtime& r = runtime();
  BoundsCheck bounds(r.findings, [&](Address address) { return r.host_heap.holds(address); });
  IncidentReporter incidents(r.findings, r.settings.kernel_seconds);
  reach.begin_launch();
  for (const u64 block : FarReach::blocks_to_try(operation.blocks)) {
    if (reach.is_done() || r.kernel_fault != cudaSuccess) break;
    request.only_blocks = {block, block + 1};
    try {
      r.kernel_fault = error_of(run_grid(r.chip, request, {&reach, &bounds, &incidents}));
    } catch (const FarReach::Done&) {
      break;
    }
  }
  r.queue.add(operation, {}).fault = r.kernel_fault;
}

void add_footprint(const Footprint& footprint, course::KernelEffects& effects) {
  for (const Access access : {reading, writing, atomic_update}) {
    for (const Range range : footprint.ranges[access].all()) {
      if (access != writing) effects.read.push_back({range.begin, range.end});
      if (access != reading) effects.written.push_back({range.begin, range.end});
    }
  }
}

// A large launch is counted on a sample of its blocks, which is then undone. Returns nothing if the
// launch is to be counted in full.
std::optional<CheckedRun> profile_by_sample(const GridRequest& request,
                                            const LoadedKernel& kernel) {
  constexpr double fewest_threads = 4096, most_instructions_counted = 1e7;
  Runtime& r = runtime();
  const Launch& launch = request.launch;
  // Blocks that signal to each other cannot run apart.
  if (launch.grid.volume() * launch.block.volume() <= fewest_threads || launch.facts->signals)
    return std::nullopt;
  const std::unique_ptr<LoadMeter> meter = r.timing->meter_for(launch, kernel);
  Counter counter;
  UndoLog undo_log;
  Chip chip = r.chip;
  chip.patience = {r.chip.patience.seconds / 10};
  const Fault fault = run_sample(chip, request, *meter, &counter, &undo_log).fault;
  undo_log.undo();
  double instructions = 0;
  for (const course::LineCounts& line : counter.lines())
    instructions += static_cast<double>(line.instructions);
  if (fault != Fault::none || instructions <= most_instructions_counted) return std::nullopt;

  // The model needs neighbours, for its caches. The counts are better from all over the grid.
  Counter spread;
  spread.begin_sample();
  const double blocks = launch.grid.volume();
  const double affordable = most_instructions_counted / 4 / (instructions / blocks);
  const auto count = static_cast<u64>(std::min(blocks, std::clamp(affordable, 3.0, 64.0)));
  GridRequest part = request;
  for (u64 i = 0; i < count; ++i) {
    const auto block = static_cast<u64>((blocks - 1) * static_cast<double>(i) /
                                        std::max(1.0, static_cast<double>(count - 1)));
    part.only_blocks = {block, block + 1};
    run_grid(chip, part, {&spread, &undo_log});
  }
  undo_log.undo();
  r.profile.add(request, kernel, spread, r.timing->note_kernel(*meter, kernel));
  if (r.profile.can_afford(launch, instructions)) return run_checked(request, {});
  r.findings.ignore();
  r.findings.note_failed_work();
  return CheckedRun{};
}

CheckedRun run_and_count(const GridRequest& request, const LoadedKernel& kernel,
                         course::KernelEffects& effects) {
  Runtime& r = runtime();
  if (r.profile.is_written() && r.timing != nullptr && !is_a_lab()) {
    if (std::optional<CheckedRun> run = profile_by_sample(request, kernel)) return std::move(*run);
  }
  std::vector<Observer*> watchers;
  Counter counter;
  if (r.profile.is_wanted()) watchers.push_back(&counter);
  AuthorLog authors(effects);
  if (r.scrutiny.is_close) watchers.push_back(&authors);
  std::unique_ptr<LoadMeter> meter;
  if (r.timing != nullptr)
    watchers.push_back((meter = r.timing->meter_for(request.launch, kernel)).get());
  CheckedRun run = run_checked(request, watchers);
  course::ModelledTime time;
  if (meter != nullptr) time = r.timing->note_kernel(*meter, kernel);
  if (r.profile.is_wanted()) r.profile.add(request, kernel, counter, time);
  return run;
}

}  // namespace

void run_kernel(Operation& operation, GridRequest request, const LoadedKernel& kernel) {
  Runtime& r = runtime();
  if (r.has_no_data()) return model_kernel_without_data(operation, request, kernel);
  if (std::optional<FarReach>& reach = r.scrutiny.far_reach)
    return probe_far_reach(operation, request, *reach);
  const Launch& launch = request.launch;
  note_pointer_arguments(request, kernel);
  request.most_printed_bytes = std::max(usual_printed_bytes, r.limits[cudaLimitPrintfFifoSize]);
  const auto effects = std::make_shared<course::KernelEffects>();
  if (launch.facts->definition != nullptr) ++r.scrutiny.launches;
  CheckedRun run;
  if (r.kernel_fault == cudaSuccess) {
    run = run_and_count(request, kernel, *effects);
    r.kernel_fault = error_of(run.outcome);
  }
  auto& [outcome, footprint] = run;
  if (r.settings.devices > 1 && r.kernel_fault == cudaSuccess)
    r.kernel_fault = r.device_variables.check(operation, footprint);
  if (r.trace != nullptr) add_footprint(footprint, *effects);
  effects->is_a_librarys = launch.facts->definition == nullptr;
  operation.effects = effects;
  r.pages.kernel_touches(footprint);
  Work& work = r.queue.add(operation, std::move(footprint));
  work.printed = std::move(outcome.printed);
  work.dropped_prints = outcome.dropped_prints;
  work.fault = r.kernel_fault;
}

}  // namespace cudacpu
