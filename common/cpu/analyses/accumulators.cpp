#include "cpu/analyses/accumulators.h"

#include "cpu/core/source.h"

namespace cudacpu {

void AccumulatorCheck::on_block_start(const Thread& first, std::size_t /*shared_bytes*/) {
  if (first.seat >= blocks_.size()) blocks_.resize(first.seat + 1);
  blocks_[first.seat] = {};
}

// nvcc may move arithmetic ahead of the wait, but never a store.
void AccumulatorCheck::on_instruction(const Thread& first_of_warp, Lanes lanes,
                                      const Effort& effort) {
  WarpState& warp = warp_of(first_of_warp);
  const Thread thread = first_of_warp.lane(first_of(lanes));
  Origin origin;
  for (const std::uint32_t source : effort.sources) {
    if (source < warp.registers.size() && warp.registers[source].batch > origin.batch)
      origin = warp.registers[source];
  }
  warp.has_fenced |= effort.role == Effort::product_fence;
  if (effort.role == Effort::warpgroup_product) {
    origin = {warp.committed + 1, thread.line};
    if (!warp.has_fenced) {
      report(thread, "starts a wgmma with no wgmma.fence before it",
             "call wgmma.fence first, so that the tensor cores see the registers as they are");
    }
  }
  const bool stores = effort.role == Effort::store || effort.role == Effort::atomic;
  if (stores && origin.batch > warp.finished && origin.line != nullptr) {
    report(thread,
           "stores a result of the wgmma at " + relative(*origin.line) + ", and has not " +
               (origin.batch > warp.committed ? "committed it" : "waited for it"),
           "after the last wgmma call wgmma.commit_group, and then wgmma.wait_group 0");
  }
  for (const std::uint32_t result : effort.results) {
    if (result >= warp.registers.size() && origin.batch != 0) warp.registers.resize(result + 1);
    if (result < warp.registers.size()) warp.registers[result] = origin;
  }
}

void AccumulatorCheck::on_reads_committed(const Thread& first_of_warp, Lanes /*lanes*/,
                                          Reader reader) {
  if (reader == Reader::tensor_cores) ++warp_of(first_of_warp).committed;
}

void AccumulatorCheck::on_reads_awaited(const Thread& first_of_warp, Lanes /*lanes*/, Reader reader,
                                        unsigned batches_left) {
  WarpState& warp = warp_of(first_of_warp);
  if (reader == Reader::tensor_cores && warp.committed > warp.finished + batches_left)
    warp.finished = warp.committed - batches_left;
}

void AccumulatorCheck::report(const Thread& thread, const std::string& what,
                              const std::string& fix) {
  if (thread.line == nullptr || std::exchange(is_reported_, true)) return;
  log_.report(thread.place(), {Kind::race, thread.description() + " " + what, fix});
}

}  // namespace cudacpu
