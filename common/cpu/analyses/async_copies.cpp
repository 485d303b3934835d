#include "cpu/analyses/async_copies.h"

#include <algorithm>
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

constexpr std::size_t word_bytes = 4;  // the least that can be copied

}  // namespace

void AsyncCopyCheck::on_block_start(const Thread& first, std::size_t shared_bytes) {
  if (first.seat >= blocks_.size()) blocks_.resize(first.seat + 1);
  blocks_[first.seat].threads.assign(static_cast<std::size_t>(first.launch->block.volume()), {});
  blocks_[first.seat].ties.clear();
  blocks_[first.seat].words.assign(shared_bytes / word_bytes + 1, {});
}

void AsyncCopyCheck::on_access(const WarpAccess& access) {
  if (is_reported_ || access.first_of_warp.line == nullptr) return;
  Block& block = blocks_[access.first_of_warp.seat];
  for (const Run& run : access) {
    for (int lane = run.first_lane; lane < run.end_lane && run.space == Space::shared; ++lane) {
      const Thread thread = access.first_of_warp.lane(lane);
      const std::size_t first = access.address(lane) + access.to_shared_offset(run);
      for (std::size_t at = first; at < first + access.bytes; at += word_bytes) {
        Copy& copy = block.words[at / word_bytes];
        const Batches& batches = block.threads[copy.thread];
        const bool is_in_bulk = access.operation->reader == Reader::copy_engine;
        if (access.operation->is_async && is_in_bulk && copy.batch > batches.finished)
          return report_second_copy(thread, copy);
        if (access.operation->is_async) {
          copy = {thread.number, block.threads[thread.number].committed + 1, thread.line};
        } else if (copy.batch > batches.finished) {
          return report(thread, access.kind, copy, block);
        }
      }
    }
  }
}

void AsyncCopyCheck::on_copies_committed(const Thread& first_of_warp, Lanes lanes) {
  Block& block = blocks_[first_of_warp.seat];
  for_each_lane(lanes, [&](int lane) { ++block.threads[first_of_warp.number + lane].committed; });
}

void AsyncCopyCheck::on_copies_awaited(const Thread& first_of_warp, Lanes lanes,
                                       unsigned batches_left) {
  for_each_lane(lanes, [&](int lane) {
    Batches& batches = blocks_[first_of_warp.seat].threads[first_of_warp.number + lane];
    if (batches.committed > batches.finished + batches_left)
      batches.finished = batches.committed - batches_left;
  });
}

void AsyncCopyCheck::on_copies_tied(const Thread& first_of_warp, Lanes lanes,
                                    const Address* barriers) {
  Block& block = blocks_[first_of_warp.seat];
  for_each_lane(lanes, [&](int lane) {
    const unsigned thread = first_of_warp.number + lane;
    block.ties.push_back({thread, ++block.threads[thread].committed, barriers[lane]});
  });
}

// The lowest bit of a barrier object is its phase, and only a wait acquires.
void AsyncCopyCheck::on_signal(const Signal& signal) {
  const bool ends_a_phase = ((signal.before ^ signal.after) & 1) != 0;
  if (!ends_a_phase && !signal.ordering.acquires) return;
  Block& block = blocks_[signal.thread.seat];
  const auto is_done = [&](const Tie& tie) {
    return tie.barrier == signal.address && tie.phase_is_over && signal.ordering.acquires;
  };
  for (Tie& tie : block.ties) {
    tie.phase_is_over |= tie.barrier == signal.address && ends_a_phase;
    unsigned& finished = block.threads[tie.thread].finished;
    if (is_done(tie)) finished = std::max(finished, tie.batch);
  }
  block.ties.erase(std::remove_if(block.ties.begin(), block.ties.end(), is_done), block.ties.end());
}

void AsyncCopyCheck::report_second_copy(const Thread& thread, const Copy& first) {
  is_reported_ = true;
  log_.report(thread.place(),
              {Kind::race,
               thread.description() +
                   " starts a copy into a tile, and nobody has waited for the one into it at " +
                   relative(*first.line),
               "give each copy a tile of its own, and refill a tile only after a wait for its "
               "readers, with the right parity"});
}

void AsyncCopyCheck::report(const Thread& thread, Access kind, const Copy& copy,
                            const Block& block) {
  const bool is_committed = copy.batch <= block.threads[copy.thread].committed;
  const bool is_tied = std::any_of(block.ties.begin(), block.ties.end(), [&](const Tie& tie) {
    return tie.thread == copy.thread && tie.batch >= copy.batch;
  });
  is_reported_ = true;
  Thread copier = thread;
  copier.number = copy.thread;
  log_.report(
      thread.place(),
      {Kind::race,
       thread.description() + (kind == reading ? " reads" : " writes") +
           " shared memory that may still be filling: " + copier.in_grid() +
           " started a copy into it at " + relative(*copy.line) + ", and has not " +
           (is_committed ? "waited for it" : "committed it"),
       is_tied ? "wait on the barrier object that the copy reports to, as with "
                 "arrive_and_wait(): __syncthreads() does not wait for a copy. If you do wait, "
                 "check the phase's parity, and that it expects the bytes of all its copies"
               : "after the copies call __pipeline_commit(), then "
                 "__pipeline_wait_prior(N), which leaves the "
                 "last N batches running, and only then __syncthreads(). If you do, N is too "
                 "large, or a round made no commit"});
}

}  // namespace cudacpu
