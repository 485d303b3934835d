#include "cpu/analyses/barriers.h"

#include "cpu/core/source.h"

namespace cudacpu {

void BarrierCheck::on_block_start(const Thread& first, std::size_t /*shared_bytes*/) {
  if (first.seat == phases_.size()) phases_.emplace_back();
  phases_[first.seat].detours.clear();
}

void BarrierCheck::on_arrival(const Arrival& arrival) {
  if (!arrival.aligned || arrival.counts_threads || arrival.thread.line == nullptr) return;
  std::optional<Arrival>& first = phases_[arrival.thread.seat].first_waiting;
  if (!first) first = arrival;
  if (first->instruction == arrival.instruction || std::exchange(barrier_reported_, true)) return;
  const bool same_line = first->thread.line == arrival.thread.line;
  log_.report(
      arrival.thread.place(),
      {Kind::divergent_barrier,
       arrival.thread.description() + " waits at this barrier while " + first->thread.in_grid() +
           (same_line ? " has come to it by another branch or round of a loop"
                      : " waits at another, at " + relative(*first->thread.line)),
       "every thread of a block must reach the same __syncthreads(): move it out of the "
       "branch, and give all threads the same number of rounds in a loop that holds it"});
}

void BarrierCheck::on_opening(unsigned seat, unsigned /*barrier*/, std::uint32_t /*waiting*/,
                              bool /*whole_block*/) {
  Phase& phase = phases_[seat];
  report_detour(phase);
  phase.first_waiting.reset();
  phase.detours.clear();
}

void BarrierCheck::on_detour(const Thread& thread, const void* barrier_instruction) {
  auto& detours = phases_[thread.seat].detours;
  for (const auto& [barrier, earlier] : detours) {
    if (barrier == barrier_instruction) return;
  }
  if (thread.line != nullptr) detours.emplace_back(barrier_instruction, thread);
}

void BarrierCheck::report_detour(const Phase& phase) {
  for (const auto& [barrier, thread] : phase.detours) {
    if (!phase.first_waiting || barrier != phase.first_waiting->instruction || barrier_reported_)
      continue;
    // nvcc may join the last steps of a thread that returns early with those of the others.
    if (!returning_lines_.insert(thread.line).second || may_return_at(*thread.line)) continue;
    barrier_reported_ = true;
    const Thread& waiting = phase.first_waiting->thread;
    log_.report(
        waiting.place(),
        {Kind::divergent_barrier,
         waiting.description() + " waits at this barrier, but " + thread.in_grid() +
             " goes around it, by the branch at " + relative(*thread.line) + ", and carries on",
         "every thread that has not returned must reach __syncthreads(): move it out of the if, "
         "and give all threads the same number of rounds in a loop that holds it"});
  }
}

void BarrierCheck::on_meeting(const Meeting& meeting) {
  Lanes inside = 0;
  for (int lane = 0; lane < warp_size; ++lane) inside |= meeting.masks[lane] & Lanes{1} << lane;
  const Lanes outside = meeting.lanes & ~inside;
  if (outside == 0 || meeting.first_of_warp.line == nullptr || std::exchange(mask_reported_, true))
    return;
  const int lane = first_of(outside);
  char mask[16];
  std::snprintf(mask, sizeof mask, "0x%08x", meeting.masks[lane]);
  const Thread thread = meeting.first_of_warp.lane(lane);
  log_.report(thread.place(),
              {Kind::wrong_mask,
               thread.description() + " is lane " + std::to_string(lane) + ", and the mask " +
                   mask + " that it passes leaves it out",
               "name every lane that makes the call: 0xffffffff for a whole warp, or else what "
               "__ballot_sync gives before the branch"});
}

}  // namespace cudacpu
