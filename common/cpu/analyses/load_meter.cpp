#include "cpu/analyses/load_meter.h"

#include <cmath>

#include "cpu/analyses/requests.h"

namespace cudacpu {
namespace {

namespace model = course::model;

constexpr double schedulers_an_sm = 4;  // a warp has one of them

// Loads from memory vary, and a barrier waits for the slowest. Each doubling of the warps adds
// this.
constexpr double slowest_load_a_doubling = 0.15;

// Multiply-adds of halves by one SM in a cycle, by the H100's data sheet. TF32 takes twice as long.
constexpr double tensor_products_a_cycle = 2048;
// mma.sync reaches only this share of what wgmma does.
constexpr double share_without_wgmma = 0.62;

double tensor_ns(const model::Card& card, const Effort& effort) {
  const double share = effort.role == Effort::warpgroup_product ? 1 : share_without_wgmma;
  const double cycles =
      effort.products * (effort.is_tf32 ? 2.0 : 1.0) / (share * tensor_products_a_cycle);
  return cycles * schedulers_an_sm * card.sm.issue;
}

double resident_warps(const model::Card& card, const Launch& launch, int resident_blocks) {
  const double blocks = std::ceil(launch.grid.volume() / card.properties.sms);
  return std::min<double>(blocks, resident_blocks) * std::ceil(launch.block.volume() / warp_size);
}

}  // namespace

LoadMeter::LoadMeter(const model::Card& card, const model::RecentUse& earlier_work,
                     const Launch& launch, int resident_blocks)
    : card_(card),
      warps_a_block_(static_cast<std::size_t>(std::ceil(launch.block.volume() / warp_size))),
      caches_(card, earlier_work, resident_warps(card, launch, resident_blocks),
              std::min(launch.grid.volume(), 1.0 * card.properties.sms * resident_blocks), load_) {
  load_.blocks = launch.grid.volume();
  load_.resident_blocks = std::max(resident_blocks, 1);
}

void LoadMeter::on_block_start(const Thread& first, std::size_t /*shared_bytes*/) {
  if (first.seat >= blocks_.size()) blocks_.resize(first.seat + 1);
  BlockClock& block = blocks_[first.seat];
  finish(block);
  block.start = time_;
  block.warps.resize(warps_a_block_);
  for (WarpClock& warp : block.warps) {
    warp.restart_at(time_);
    warp.went_to_memory = false;
  }
  if (std::fmod(blocks_run_++, card_.properties.sms * load_.resident_blocks) == 0)
    caches_.begin_wave();
}

void LoadMeter::finish(BlockClock& block) {
  if (!block.start) return;
  double end = 0;
  for (const WarpClock& warp : block.warps) end = std::max(end, warp.now());
  const double lifetime = end - *block.start + card_.latency.block +
                          card_.latency.block_warp * static_cast<double>(warps_a_block_);
  load_.tallies[model::block_lifetimes] += lifetime;
  load_.longest_block_ns = std::max(load_.longest_block_ns, lifetime);
  time_ = std::max(time_, end + card_.latency.host);
  block.start.reset();
}

void LoadMeter::on_kernel_end() {
  for (BlockClock& block : blocks_) finish(block);
}

inline void LoadMeter::deliver_at(double time) {
  for (const std::uint32_t result : effort_->results) {
    if (result >= warp_->ready.size()) warp_->ready.resize(2 * std::size_t{result} + 1);
    warp_->ready[result] = time;
  }
}

void LoadMeter::on_instruction(const Thread& first_of_warp, Lanes /*lanes*/, const Effort& effort) {
  const model::Latencies& latency = card_.latency;
  const model::SmCosts& sm = card_.sm;
  model::Tallies& tallies = load_.tallies;
  tallies[model::issued] += effort.issued;
  tallies[model::logic_instructions] += effort.logic;
  tallies[model::multiplies] += effort.multiplies;
  tallies[model::fp64_instructions] += effort.fp64;
  tallies[model::special_instructions] += effort.special;

  WarpClock& warp = blocks_[first_of_warp.seat].warps[first_of_warp.warp()];
  warp_ = &warp;
  effort_ = &effort;
  start_ = warp.stretch_start;
  for (const std::uint32_t source : effort.sources) {
    if (source < warp.ready.size()) start_ = std::max(start_, warp.ready[source]);
  }
  warp.latest = std::max(warp.latest, start_);
  warp.issuing += schedulers_an_sm * effort.issued * sm.issue;
  double wait = effort.depth * latency.arithmetic + effort.fp64 * latency.fp64 +
                effort.special * latency.special;
  if (effort.products != 0) tallies[model::tensor_busy] += tensor_ns(card_, effort);
  switch (effort.role) {
    case Effort::shuffle:
      tallies[model::l1_busy] += sm.shuffle;
      wait = latency.shuffle;
      break;
    case Effort::barrier: tallies[model::barriers] += 1; break;
    case Effort::local_access:
      tallies[model::l1_busy] += sm.l1_request;
      wait = latency.l1;
      break;
    case Effort::short_skip:
      tallies[model::l1_busy] += effort.shared_accesses * sm.wavefront;
      break;
    case Effort::tested: warp.restart_at(std::max(warp.now(), start_ + wait)); break;
    case Effort::branch:
      if (++warp.rounds % effort.rounds_joined != 0) break;
      warp.restart_at(std::max(warp.now(), start_ + latency.predicate) + latency.branch);
      break;
    default: break;
  }
  deliver_at(start_ + wait);
}

// Returns the wait for the result.
double LoadMeter::use_shared_memory(const WarpAccess& access) {
  const Request request = request_to(Space::shared, access);
  if (request.lanes == 0) return 0;
  const bool is_atomic = access.kind == atomic_update;
  // There is no such instruction for floats. Each lane tries until its compare-and-swap succeeds.
  if (is_atomic && effort_->is_float) {
    const double tries = request.most_lanes_at_one_address();
    load_.tallies[model::l1_busy] += tries * card_.sm.shared_float_atomic;
    warp_->issuing += tries * card_.latency.shared_float_atomic;
    return tries * card_.latency.shared_float_atomic;
  }
  const double busy = static_cast<double>(wavefronts_of(request, access).used) *
                      (is_atomic ? card_.sm.shared_atomic : card_.sm.wavefront);
  load_.tallies[model::l1_busy] += busy - (effort_->is_predicated ? card_.sm.wavefront : 0);
  warp_->issuing += busy;
  return card_.latency.shared + busy;
}

// The copy engine and wgmma take their share of the card, and hold no warp up.
void LoadMeter::use_in_background(const WarpAccess& access) {
  if (access.runs[0].space == Space::global) {
    caches_.on_access(access, false);
  } else if (access.runs[0].space == Space::shared) {
    const double bytes = static_cast<double>(access.bytes) *
                         __builtin_popcount(request_to(Space::shared, access).lanes);
    load_.tallies[model::l1_busy] += bytes / (banks * bank_bytes) * card_.sm.wavefront;
  }
}

void LoadMeter::on_access(const WarpAccess& access) {
  if (effort_ == nullptr || access.operation->is_constant || access.operation->is_of_barrier)
    return;
  const bool is_shared = access.runs[0].space == Space::shared;
  if (access.operation->reader != Reader::thread) return use_in_background(access);
  double wait = card_.latency.shared;
  if (!is_shared) {
    takes_tickets_ |= access.operation->ordering.listens;
    const CacheModel::Outcome outcome = caches_.on_access(access, effort_->is_float);
    // L1 has the banks of shared memory, and takes a second pass for more lines than one.
    double busy = std::max(std::min(outcome.lines, 2) * card_.sm.l1_request,
                           outcome.lines * card_.sm.l1_line);
    if (outcome.lines > 1 && access.bytes <= 16) {
      const std::size_t wavefronts = wavefronts_of(request_to(Space::global, access), access).used;
      busy = std::max(busy, static_cast<double>(wavefronts) * card_.sm.wavefront);
    }
    load_.tallies[model::l1_busy] += busy;
    warp_->issuing += busy;
    wait = outcome.wait_ns + busy;
    warp_->went_to_memory |= access.kind == reading && outcome.wait_ns > 1.5 * card_.latency.l2;
  } else if (is_absorbed(access)) {
    load_.tallies[model::issued] -= effort_->issued;
  } else if (access.bytes <= 16) {
    wait = use_shared_memory(access);
  }
  if (access.operation->is_async &&
      access.bytes <= 16) {  // it needs no register, and holds nothing up
    warp_->copies_arrive = std::max(warp_->copies_arrive, start_ + wait);
    return;
  }
  double& last_store = warp_->last_store[is_shared ? 1 : 0];
  if (!effort_->is_read_only) start_ = std::max(start_, last_store);
  if (access.kind != reading) last_store = start_;
  for (std::size_t word = 0;
       !is_shared && access.kind == reading && word < std::min<std::size_t>(access.bytes, 16);
       word += 4) {
    double& arrival = warp_->arrivals[warp_->loaded++ % warp_->arrivals.size()];
    start_ = std::max(start_, arrival);
    arrival = start_ + wait;
  }
  warp_->latest = std::max(warp_->latest, start_);
  deliver_at(start_ + wait);
}

// A wait that leaves batches running is for older ones, which are taken to have arrived.
void LoadMeter::on_copies_awaited(const Thread& /*first_of_warp*/, Lanes /*lanes*/,
                                  unsigned batches_left) {
  if (warp_ != nullptr && batches_left == 0)
    warp_->restart_at(std::max(warp_->now(), warp_->copies_arrive));
}

void LoadMeter::on_opening(unsigned seat, unsigned /*barrier*/, std::uint32_t waiting,
                           bool /*whole_block*/) {
  std::vector<WarpClock>& warps = blocks_[seat].warps;
  double last = 0;
  for_each_lane(waiting, [&](int warp) { last = std::max(last, warps[warp].now()); });
  const int more_warps = __builtin_popcount(waiting) - model::warps_of_barrier_latency;
  int loading = 0;
  for_each_lane(waiting, [&](int warp) {
    loading += std::exchange(warps[warp].went_to_memory, false) ? 1 : 0;
  });
  const double wait =
      std::max(card_.latency.barrier + more_warps * card_.sm.barrier, 0.0) +
      card_.latency.memory * slowest_load_a_doubling * std::log2(std::max(loading, 1));
  for_each_lane(waiting, [&](int warp) { warps[warp].restart_at(last + wait); });
}

void LoadMeter::begin_sample() {
  before_sample_ = load_.tallies;
  blocks_before_sample_ = blocks_run_;
}

model::KernelLoad LoadMeter::load() const {
  model::KernelLoad load = load_;
  const double scale = std::max(load.blocks - blocks_before_sample_, 1.0) /
                       std::max(blocks_run_ - blocks_before_sample_, 1.0);
  for (std::size_t i = 0; i < load.tallies.size(); ++i)
    load.tallies[i] += (scale - 1) * (load.tallies[i] - before_sample_[i]);
  if (scale > 1)
    caches_.share_first_reads(
        load.tallies, std::ceil(load.blocks / (card_.properties.sms * load.resident_blocks)));
  load.atomic_queue_ns = caches_.atomic_queue_ns() * load.blocks / std::max(blocks_run_, 1.0);
  load.footprint = caches_.footprint(scale, blocks_run_ == 1 || takes_tickets_);
  return load;
}

}  // namespace cudacpu
