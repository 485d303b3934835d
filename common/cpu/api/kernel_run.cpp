#include "cpu/api/kernel_run.h"

#include <cstring>

#include "cpu/analyses/async_copies.h"
#include "cpu/analyses/authors.h"
#include "cpu/analyses/barriers.h"
#include "cpu/analyses/bounds.h"
#include "cpu/analyses/counts.h"
#include "cpu/analyses/incidents.h"
#include "cpu/analyses/races.h"
#include "cpu/analyses/read_only.h"
#include "cpu/analyses/unwritten.h"
#include "cpu/analyses/vector_arguments.h"
#include "cpu/api/screening/screened_run.h"
#include "cudacpu/control.h"

// The linker's marks around the host's global and static variables.
extern "C" char __data_start[], _end[];

namespace cudacpu {
namespace {

constexpr double most_slowdown_by_counting = 3;

std::vector<Launch::Pointer> pointer_arguments(const GridRequest& request,
                                               const LoadedKernel& kernel) {
  const std::vector<ptx::Parameter>& parameters = kernel.code->function->parameters;
  std::vector<Launch::Pointer> pointers;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].bytes != sizeof(Address)) continue;
    Address address = 0;
    std::memcpy(&address, &request.parameters[parameters[i].offset], sizeof address);
    const Buffer* buffer = runtime().buffers.at(address);
    pointers.push_back({i, address, buffer});
    if (buffer != nullptr || !Range{address_of(__data_start), address_of(_end)}.holds(address))
      continue;
    runtime().findings.report(
        request.launch.site,
        {Kind::host_pointer_on_device,
         "argument " + std::to_string(i + 1) + " of kernel " + kernel.name +
             " is the host's address of a global or static variable",
         "pass a pointer from cudaMalloc; name a __device__ variable in the kernel"});
  }
  return pointers;
}

std::vector<Launch::Member> pointer_members(const GridRequest& request,
                                            const LoadedKernel& kernel) {
  const std::vector<ptx::Parameter>& parameters = kernel.code->function->parameters;
  std::vector<Launch::Member> members;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].bytes <= sizeof(Address)) continue;
    int number = 0;
    for (std::size_t at = 0; at + sizeof(Address) <= parameters[i].bytes; at += sizeof(Address)) {
      Address address = 0;
      std::memcpy(&address, &request.parameters[parameters[i].offset + at], sizeof address);
      if (const Buffer* buffer = runtime().buffers.at(address))
        members.push_back({++number, {i, address, buffer}});
    }
  }
  return members;
}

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
    for (const Range range : footprint.ranges[access]) {
      if (access != writing) effects.read.push_back({range.begin, range.end});
      if (access != reading) effects.written.push_back({range.begin, range.end});
    }
  }
}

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
  return r.settings.cores > 0 && !is_a_lab() && !r.scrutiny.followed && !facts.signals &&
         !facts.copies_asynchronously && r.doubted_kernels.count(request.kernel) == 0 &&
         !VectorArgumentCheck(r.findings, request.launch).watches_accesses();
}

// On one core, with the checks that explain. `watchers` count or trace besides.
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

CheckedRun run_checked(const GridRequest& request, const std::vector<Observer*>& watchers) {
  Runtime& r = runtime();
  if (watchers.empty() && can_be_screened(request)) {
    IncidentReporter incidents(r.findings, r.settings.kernel_seconds);
    if (auto run = run_screened(r.chip, request, r.findings, incidents, r.settings.cores))
      return std::move(*run);
    r.doubted_kernels.insert(request.kernel);
  }
  return run_in_order(request, watchers);
}

CheckedRun run_and_count(const GridRequest& request, const LoadedKernel& kernel,
                         course::KernelEffects& effects) {
  Runtime& r = runtime();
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
  request.launch.pointers = pointer_arguments(request, kernel);
  request.launch.members = pointer_members(request, kernel);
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
