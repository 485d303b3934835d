#include "cpu/analyses/counts.h"

#include <algorithm>
#include <cmath>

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
  for (const auto count :
       {&LineCounts::instructions, &LineCounts::active_lanes, &LineCounts::lone_instructions,
        &LineCounts::global_atomics, &LineCounts::atomic_turns})
    scale(counts.*count, before.*count);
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
}

void Counter::begin_sample() {
  is_sample_ = true;
  before_sample_ = lines_;
  blocks_before_sample_ = blocks_run_;
}

course::LineCounts& Counter::counts_of(const std::string* line) {
  if (recent_ == nullptr || recent_->first != line) recent_ = &*lines_.try_emplace(line).first;
  return recent_->second;
}

void Counter::on_instruction(const Thread& first_of_warp, Lanes lanes, const Effort& /*effort*/) {
  course::LineCounts& counts = counts_of(first_of_warp.line);
  ++counts.instructions;
  counts.active_lanes += __builtin_popcount(lanes);
  counts.lone_instructions += __builtin_popcount(lanes) == 1 ? 1 : 0;
}

void Counter::on_access(const WarpAccess& access) {
  const MemoryOperation& operation = *access.operation;
  // printf and bulk copies have no element size, and use neither loads nor stores.
  if (operation.element_bytes == 0 || operation.is_constant || is_absorbed(access)) return;
  course::LineCounts& counts = counts_of(access.first_of_warp.line);
  for (const Space space : {Space::global, Space::shared}) {
    const Request request = request_to(space, access);
    if (request.lanes == 0) continue;
    const bool is_atomic = access.kind == atomic_update;
    if (is_atomic) count_atomics(counts, request, space);
    if (space == Space::shared) {
      const Wavefronts wavefronts = wavefronts_of(request, access);
      count_request(counts.shared, request, wavefronts.used, wavefronts.ideal, banks * bank_bytes);
    } else if (!is_atomic) {
      count_sectors(access.kind == reading ? counts.loads : counts.stores, request);
    }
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
