#include "cpu/api/timing.h"

#include <unistd.h>

#include <cmath>

#include "base/stop.h"
#include "cpu/api/occupancy.h"

namespace cudacpu {
namespace {

// A sample grows until it reaches either.
constexpr u64 most_sampled_blocks = 64;
constexpr double enough_instructions = 20000;

course::model::Card card_or_exit(const std::string& name) {
  try {
    return course::model::load_card(name);
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "The card '%s' cannot be modelled: %s\n", name.c_str(), error.what());
    _exit(course::exit_bad_usage);
  }
}

}  // namespace

Timing::Timing(const std::string& card_name) : card(card_or_exit(card_name)) {}

// The engine keeps to an H100's limits, and another card's SM may hold less.
std::unique_ptr<LoadMeter> Timing::meter_for(const Launch& launch,
                                             const LoadedKernel& kernel) const {
  const course::model::Properties& sm = card.properties;
  const auto threads = static_cast<int>(launch.block.volume());
  const std::size_t shared =
      kernel.code->static_shared_bytes + launch.dynamic_shared_bytes + reserved_shared_bytes;
  const double room = std::min({sm.blocks_an_sm, sm.threads_an_sm / threads,
                                sm.shared_bytes_an_sm / static_cast<double>(shared)});
  return std::make_unique<LoadMeter>(
      card, clock.l2(), launch,
      std::min(static_cast<int>(room),
               resident_blocks(kernel, threads, launch.dynamic_shared_bytes, {})));
}

course::ModelledTime Timing::note_kernel(const LoadMeter& meter, const LoadedKernel& kernel) {
  if (loaded_kernels_.insert(kernel.code).second) {
    const bool is_new_file = loaded_files_.insert(kernel.code->program).second;
    const double first = is_new_file ? card.calls.first_in_file : card.calls.first_launch;
    loadings_.emplace_back(kernel.name, std::max(0.0, first - card.calls.launch));
    clock.host_spends(loadings_.back().second);
  }
  const course::model::KernelLoad load = meter.load();
  bytes_stored += load.tallies[course::model::l2_write_sectors] * course::model::sector_bytes +
                  load.tallies[course::model::bytes_down];
  course::ModelledTime time = clock.expect_kernel(load).time;
  time.limits.push_back({"the launch", card.gaps.kernel});
  time.ns += card.gaps.kernel;
  if (load.uses_managed_memory) time = {};
  time.card = card.name;
  return time;
}

void Timing::note_call(const course::Operation& operation, bool in_graph, course::Trace* trace) {
  if (operation.op == course::Op::record) loadings_before_[operation.event] = loadings_.size();
  auto item = clock.apply(operation, in_graph);
  if (trace != nullptr && item != nullptr && operation.is_work())
    traced_.emplace_back(trace->size(), std::move(item));
}

void Timing::finish_trace(course::Trace& trace) {
  clock.apply({});  // a wait for the device
  for (const auto& [index, item] : std::exchange(traced_, {})) {
    trace.at(index).start_ms = item->start.value_or(0) / 1e6;
    trace.at(index).end_ms = item->end.value_or(0) / 1e6;
  }
}

void Timing::tell_of_loading(course::Handle start, course::Handle stop) {
  for (std::size_t i = loadings_before_[start]; i < loadings_before_[stop]; ++i) {
    auto& [kernel, ns] = loadings_[i];
    if (ns == 0) continue;
    std::fflush(stdout);
    std::fprintf(stderr,
                 "This interval holds the first launch of %s, and so up to ~%.3g ms for loading "
                 "its code, as on a GPU. To time the kernel alone, launch it once before.\n",
                 kernel.c_str(), std::exchange(ns, 0) / 1e6);
  }
}

float Timing::elapsed_ms(course::Handle start, course::Handle stop) {
  if (!has_no_data) tell_of_loading(start, stop);
  for (const course::Handle event : {start, stop}) {
    course::Operation query;
    query.op = course::Op::query_event;
    query.event = event;
    clock.apply(query);
  }
  const double ns = clock.ns_between(start, stop);
  if (std::isnan(ns) && !std::exchange(has_warned_, true))
    std::fputs(
        "Managed memory is not modelled, nor is cuBLAS, so events around their use answer NaN.\n",
        stderr);
  return static_cast<float>(ns / 1e6);
}

GridOutcome run_sample(Chip& chip, GridRequest request, LoadMeter& meter, Counter* counter,
                       Observer* other) {
  const auto blocks = static_cast<u64>(request.launch.grid.volume());
  std::vector<Observer*> observers = {&meter};
  if (other != nullptr) observers.push_back(other);
  if (counter != nullptr) {
    observers.push_back(counter);
    counter->begin_sample();  // the first block may have to stand for all
  }
  GridOutcome outcome;
  const auto run = [&](u64 first, u64 count) {
    request.only_blocks = {first, first + count};
    if (outcome.fault == Fault::none) outcome = run_grid(chip, request, observers);
  };
  run(0, 1);
  if (meter.instructions() > enough_instructions) return outcome;
  if (blocks > 1) run(blocks - 1, 1);
  if (blocks <= 2) return outcome;
  const double affordable = std::max(1.0, 2 * enough_instructions / meter.instructions());
  const u64 count = std::min({blocks - 2, most_sampled_blocks, static_cast<u64>(affordable)});
  meter.begin_sample();
  if (counter != nullptr) counter->begin_sample();
  run((blocks - count) / 2, count);
  return outcome;
}

}  // namespace cudacpu
