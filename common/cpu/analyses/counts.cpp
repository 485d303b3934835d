#include "cpu/analyses/counts.h"

#include <algorithm>
#include <cmath>

#include "base/bits.h"
#include "cpu/analyses/requests.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

constexpr std::size_t sector_bytes = 32;

void count_request(course::Traffic& traffic, const Request& request, std::size_t used,
                   std::size_t ideal, std::size_t alignment) {
  ++traffic.requests;
  traffic.used += used;
  traffic.ideal += ideal;
  if (traffic.requests > 1 && used - ideal <= traffic.worst.used - traffic.worst.ideal) return;
  Address lowest = ~Address{0};
  for_each_lane(request.lanes,
                [&](int lane) { lowest = std::min(lowest, request.addresses[lane]); });
  traffic.worst = {used, ideal, request.bytes, std::vector<std::int64_t>(warp_size, -1),
                   request.is_of_matrix};
  for_each_lane(request.lanes, [&](int lane) {
    traffic.worst.offsets[lane] =
        static_cast<std::int64_t>(request.addresses[lane] - lowest / alignment * alignment);
  });
}

void count_sectors(course::Traffic& traffic, const Request& request) {
  const std::size_t wanted_bytes = request.different(request.bytes) * request.bytes;
  count_request(traffic, request, request.different(sector_bytes),
                (wanted_bytes + sector_bytes - 1) / sector_bytes, sector_bytes);
}

// A row of a box is one request, which wastes nothing.
void count_bulk(course::LineCounts& counts, const WarpAccess& access) {
  const Range bytes = access.runs[0].bytes();
  const std::size_t sectors = (bytes.end - 1) / sector_bytes - bytes.begin / sector_bytes + 1;
  course::Traffic& traffic = access.kind == reading ? counts.loads : counts.stores;
  ++traffic.requests;
  traffic.used += sectors;
  traffic.ideal += sectors;
  if (access.kind == reading) counts.bulk_sectors += sectors;
}

void count_atomics(course::LineCounts& counts, const Request& request, Space space) {
  const std::size_t lanes = __builtin_popcount(request.lanes);
  const std::size_t addresses = request.different(request.bytes);
  count_request(counts.atomics, request, lanes, addresses, sector_bytes);
  counts.atomic_turns += (lanes + addresses - 1) / addresses;
  if (space == Space::global) counts.global_atomics += lanes;
}

// Multiplies what was counted since `before`.
void scale_up(course::LineCounts& counts, const course::LineCounts& before, double factor) {
  using course::LineCounts, course::Traffic;
  const auto scale = [&](std::uint64_t& count, std::uint64_t exact) {
    count = exact + std::llround(factor * static_cast<double>(count - exact));
  };
  for (const auto count : course::plain_counts) scale(counts.*count, before.*count);
  for (const auto kind :
       {&LineCounts::loads, &LineCounts::stores, &LineCounts::shared, &LineCounts::atomics}) {
    for (const auto count : {&Traffic::requests, &Traffic::used, &Traffic::ideal})
      scale(counts.*kind.*count, before.*kind.*count);
  }
}

}  // namespace

void Counter::on_block_start(const Thread& first, std::size_t /*shared_bytes*/) {
  blocks_ = first.launch->grid.volume();
  ++blocks_run_;
  if (first.seat >= copies_.size()) copies_.resize(first.seat + 1);
  copies_[first.seat].clear();
  has_waited_.resize(copies_.size());
  has_waited_[first.seat] = false;
}

void Counter::begin_sample() {
  is_sample_ = true;
  before_sample_ = lines_;
  blocks_before_sample_ = blocks_run_;
}

course::LineCounts& Counter::counts_of(const std::string* line) {
  auto*& recent = recent_[course::spread(address_of(line)) >> 58];
  if (recent == nullptr || recent->first != line) recent = &*lines_.try_emplace(line).first;
  return recent->second;
}

void Counter::on_instruction(const Thread& first_of_warp, Lanes lanes, const Effort& effort) {
  course::LineCounts& counts = counts_of(first_of_warp.line);
  ++counts.instructions;
  counts.active_lanes += __builtin_popcount(lanes);
  counts.lone_instructions += __builtin_popcount(lanes) == 1 ? 1 : 0;
  counts.shuffles += effort.role == Effort::shuffle ? 1 : 0;
  if (effort.products == 0) return;
  counts.tensor_products += effort.products;
  if (effort.role == Effort::warpgroup_product) counts.warpgroup_products += effort.products;
  if (copies_[first_of_warp.seat].overlap_a_product_of(first_of_warp.warp()))
    counts.overlapped_products += effort.products;
}

void Counter::on_copies_committed(const Thread& first_of_warp, Lanes /*lanes*/) {
  copies_[first_of_warp.seat].commit(first_of_warp.warp());
}

void Counter::on_copies_awaited(const Thread& first_of_warp, Lanes /*lanes*/,
                                unsigned batches_left) {
  copies_[first_of_warp.seat].await(first_of_warp.warp(), batches_left);
}

void Counter::on_copies_tied(const Thread& first_of_warp, Lanes lanes, const Address* barriers) {
  copies_[first_of_warp.seat].tie(first_of_warp.warp(), barriers[first_of(lanes)]);
}

void Counter::on_phase_seen(const Thread& thread, Address barrier) {
  copies_[thread.seat].await(barrier);
}

void Counter::on_access(const WarpAccess& access) {
  const MemoryOperation& operation = *access.operation;
  if (operation.is_async) copies_[access.first_of_warp.seat].start(access.first_of_warp.warp());
  if (operation.reader == Reader::copy_engine && access.runs[0].space == Space::global)
    return count_bulk(counts_of(access.first_of_warp.line), access);
  // printf has no element size, nor has a bulk copy, which meets no bank conflicts.
  if (operation.element_bytes == 0 || operation.is_constant || operation.is_of_barrier ||
      is_absorbed(access))
    return;
  course::LineCounts& counts = counts_of(access.first_of_warp.line);
  for (const Space space : {Space::global, Space::shared}) {
    const Request request = request_to(space, access);
    if (request.lanes == 0) continue;
    const bool is_atomic = access.kind == atomic_update;
    if (is_atomic) count_atomics(counts, request, space);
    if (space == Space::global) count_kind_of_request(counts, access, request.lanes);
    if (space == Space::shared) {
      const Wavefronts wavefronts = wavefronts_of(request, access);
      count_request(counts.shared, request, wavefronts.used, wavefronts.ideal, banks * bank_bytes);
    } else if (!is_atomic) {
      count_sectors(access.kind == reading ? counts.loads : counts.stores, request);
    }
  }
}

void Counter::count_kind_of_request(course::LineCounts& counts, const WarpAccess& access,
                                    Lanes lanes) {
  const Ordering ordering = access.operation->ordering;
  const unsigned seat = access.first_of_warp.seat;
  if (access.kind == reading) {
    counts.wide_loads += access.bytes >= 8 ? 1 : 0;
    if (ordering.strength != Ordering::plain) has_waited_[seat] = true;
  } else if (access.kind == atomic_update) {
    counts.tickets += ordering.listens ? __builtin_popcount(lanes) : 0;
    counts.atomics_before_waiting += has_waited_[seat] ? 0 : __builtin_popcount(lanes);
  }
}

std::vector<course::LineCounts> Counter::lines() const {
  std::vector<course::LineCounts> all;
  for (const auto& [place, counts] : lines_) {
    all.push_back(counts);
    if (is_sample_ && blocks_run_ > blocks_before_sample_) {
      const auto before = before_sample_.find(place);
      scale_up(all.back(), before == before_sample_.end() ? course::LineCounts{} : before->second,
               (blocks_ - static_cast<double>(blocks_before_sample_)) /
                   static_cast<double>(blocks_run_ - blocks_before_sample_));
    }
    if (place == nullptr) continue;
    all.back().file = relative(file_of(*place));
    all.back().line = line_number(*place);
  }
  std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) {
    return std::tie(a.file, a.line) < std::tie(b.file, b.line);
  });
  return all;
}

}  // namespace cudacpu
