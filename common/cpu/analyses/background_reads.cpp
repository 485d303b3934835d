#include "cpu/analyses/background_reads.h"

#include <algorithm>

#include "cpu/core/arrays.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

constexpr std::size_t piece_bytes = 16;
constexpr unsigned threads_a_group = warps_a_group * warp_size;

std::string name_of(Reader reader) {
  return reader == Reader::tensor_cores ? "wgmma" : "bulk copy";
}

}  // namespace

void BackgroundReadCheck::on_block_start(const Thread& first, std::size_t shared_bytes) {
  if (first.seat >= blocks_.size()) blocks_.resize(first.seat + 1);
  Block& block = blocks_[first.seat];
  require_stores_awaited(block);
  block.first = first;
  block.pieces.resize(shared_bytes / piece_bytes + 1);
  for (Piece& piece : block.pieces) {
    piece.reads.clear();
    piece.store_line = nullptr;
    piece.stored_at = 0;
  }
  block.barriers.clear();
  block.idle_wait = {};
  const auto threads = static_cast<std::size_t>(first.launch->block.volume());
  block.batches.assign(threads, {});
  block.fenced_at.resize(threads);
}

void BackgroundReadCheck::on_kernel_end() {
  for (Block& block : blocks_) require_stores_awaited(block);
}

void BackgroundReadCheck::require_stores_awaited(Block& block) {
  for (const Piece& piece : block.pieces) {
    for (const Read& read : piece.reads) {
      if (read.reader != Reader::copy_engine ||
          read.batch < block.batches_of(read.thread, read.reader).awaited_at.size() ||
          std::exchange(is_reported_, true))
        continue;
      Thread starter = block.first;
      starter.number = read.thread;
      starter.line = read.line;
      log_.report(
          starter.place(),
          {Kind::race,
           starter.description() +
               " starts a bulk copy out of shared memory, and its block ends with no wait for it",
           "the next block may get that memory, so commit the copy and wait for its group before "
           "the end"});
    }
  }
}

void BackgroundReadCheck::on_access(const WarpAccess& access) {
  const Reader reader = access.operation->reader;
  if (access.first_of_warp.line == nullptr || access.kind == atomic_update ||
      (access.kind == reading && reader == Reader::thread))
    return;
  Block& block = blocks_[access.first_of_warp.seat];
  ++events_;
  for (const Run& run : access) {
    for (int lane = run.first_lane; lane < run.end_lane && run.space == Space::shared; ++lane) {
      const Thread thread = access.first_of_warp.lane(lane);
      const Address begin = access.address(lane);
      for (Address at = begin; at < begin + access.bytes && !is_reported_; at += piece_bytes) {
        Piece& piece = block.pieces[(at + access.to_shared_offset(run)) / piece_bytes];
        if (access.kind == reading) {
          read(thread, reader, piece, at);
          continue;
        }
        overwrite(thread, piece, at);
        piece.store_line = reader == Reader::thread ? thread.line : nullptr;
        piece.storer = thread.number;
        piece.stored_at = events_;
      }
    }
  }
}

void BackgroundReadCheck::read(const Thread& thread, Reader reader, Piece& piece, Address address) {
  Block& block = blocks_[thread.seat];
  const std::uint64_t fenced = std::max(
      {block.fenced_at[piece.storer], block.fenced_at[thread.number], block.fenced_for_all});
  if (piece.store_line != nullptr && fenced < piece.stored_at) {
    // Without even a barrier it is a plain race, which is found as one.
    if (races_.has_found_a_race()) return;
    is_reported_ = true;
    Thread storer = thread;
    storer.number = piece.storer;
    return log_.report(
        thread.place(),
        {Kind::race,
         "the " + name_of(reader) + " of " + thread.description() + " may not see " +
             element_text(*thread.launch, nullptr, address, 0) + ", which " + storer.in_grid() +
             " stores at " + relative(*piece.store_line),
         "it reads by another way than loads do, which a barrier alone does not order: have each "
         "thread that stores call fence.proxy.async before the barrier"});
  }
  const unsigned first = reader == Reader::tensor_cores
                             ? thread.number / threads_a_group * threads_a_group
                             : thread.number;
  const Read latest{thread.line, reader, first, block.batches_of(thread.number, reader).committed,
                    block.idle_wait[thread.warp()]};
  for (Read& known : piece.reads) {
    if (known.reader != reader || known.thread != first) continue;
    if (latest.batch >= known.batch) known = latest;
    return;
  }
  piece.reads.push_back(latest);
}

// One thread's wait answers for its whole warpgroup.
bool BackgroundReadCheck::is_over(const Read& read, const Thread& writer) {
  Block& block = blocks_[writer.seat];
  const std::size_t end = read.thread + (read.reader == Reader::tensor_cores ? threads_a_group : 1);
  for (unsigned thread = read.thread; thread < std::min(end, block.batches.size()); ++thread) {
    const std::vector<Time>& times = block.batches_of(thread, read.reader).awaited_at;
    if (read.batch < times.size() &&
        races_.order_in(writer.seat)
                .order({writer.block, thread, times[read.batch]}, writer.number) != Order::none)
      return true;
  }
  return false;
}

void BackgroundReadCheck::overwrite(const Thread& thread, Piece& piece, Address address) {
  for (const Read& read : piece.reads) {
    if (is_over(read, thread) || races_.has_found_a_race()) continue;
    is_reported_ = true;
    Thread starter = thread;
    starter.number = read.thread;
    const std::string reader = name_of(read.reader);
    std::string fix = "commit that " + reader +
                      " and wait for its group, and only then give the tile back by a "
                      "barrier; a wait for N leaves the last N groups running";
    if (piece.stored_at == 0)
      fix = "the tile is read before it is filled: wait at a barrier in between";
    // A producer's first wait for an empty tile is meant to pass at once.
    const std::string* own_wait =
        piece.stored_at == 0 ? nullptr : blocks_[thread.seat].idle_wait[thread.warp()];
    if (const std::string* wait = read.idle_wait != nullptr ? read.idle_wait : own_wait) {
      fix = "the wait at " + relative(*wait) +
            " passed without a new phase, so it names the wrong one: "
            "the wait for a barrier object's n-th phase, from 0, takes the parity n % 2";
    }
    return log_.report(
        thread.place(),
        {Kind::race,
         thread.description() + " overwrites " + element_text(*thread.launch, nullptr, address, 0) +
             ", which may still be read by the " + reader + " that " + starter.in_grid() +
             " started at " + relative(*read.line),
         fix});
  }
  piece.reads.clear();
}

void BackgroundReadCheck::on_opening(unsigned seat, unsigned /*barrier*/, std::uint32_t /*waiting*/,
                                     bool /*whole_block*/) {
  blocks_[seat].last_barrier = ++events_;
}

// The lowest bit of a barrier object is its phase.
void BackgroundReadCheck::on_signal(const Signal& signal) {
  if (signal.space == Space::shared && signal.ordering.releases)
    blocks_[signal.thread.seat].barriers[signal.address].phases +=
        (signal.before ^ signal.after) & 1;
}

void BackgroundReadCheck::on_phase_seen(const Thread& thread, Address address) {
  Block& block = blocks_[thread.seat];
  BarrierObject& barrier = block.barriers[address];
  const Wait before =
      std::exchange(barrier.latest_wait[thread.warp()], {thread.line, barrier.phases});
  const bool is_idle =
      before.phases == barrier.phases && (before.line == thread.line || before.phases == 0);
  block.idle_wait[thread.warp()] = is_idle ? thread.line : nullptr;
}

void BackgroundReadCheck::on_proxy_fence(const Thread& first_of_warp, Lanes lanes) {
  Block& block = blocks_[first_of_warp.seat];
  ++events_;
  for_each_lane(lanes, [&](int lane) { block.fenced_at[first_of_warp.number + lane] = events_; });
  block.fenced_for_all = block.last_barrier;
}

void BackgroundReadCheck::on_reads_committed(const Thread& first_of_warp, Lanes lanes,
                                             Reader reader) {
  Block& block = blocks_[first_of_warp.seat];
  for_each_lane(
      lanes, [&](int lane) { ++block.batches_of(first_of_warp.number + lane, reader).committed; });
}

void BackgroundReadCheck::on_reads_awaited(const Thread& first_of_warp, Lanes lanes, Reader reader,
                                           unsigned batches_left) {
  const Time now = races_.order_in(first_of_warp.seat).now();
  for_each_lane(lanes, [&](int lane) {
    Batches& batches = blocks_[first_of_warp.seat].batches_of(first_of_warp.number + lane, reader);
    if (batches.committed > batches.awaited_at.size() + batches_left)
      batches.awaited_at.resize(batches.committed - batches_left, now);
  });
}

}  // namespace cudacpu
