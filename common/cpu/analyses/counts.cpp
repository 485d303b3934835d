#include "cpu/analyses/counts.h"

#include <algorithm>

#include "cpu/core/source.h"

namespace cudacpu {
namespace {

constexpr std::size_t sector_bytes = 32;
constexpr std::size_t bank_bytes = 4;
constexpr std::size_t banks = 32;

// The lanes of one instruction that go to one kind of memory.
struct Request {
  // Of the aligned units of `unit` bytes, those in which these lanes' accesses begin.
  std::size_t different(Lanes among, std::size_t unit,
                        std::array<Address, warp_size>& units) const {
    auto* end = units.data();
    for_each_lane(among, [&](int lane) { *end++ = addresses[lane] / unit; });
    if (!std::is_sorted(units.data(), end)) std::sort(units.data(), end);
    return std::unique(units.data(), end) - units.data();
  }

  std::size_t different(std::size_t unit) const {
    std::array<Address, warp_size> units;
    return different(lanes, unit, units);
  }

  Lanes lanes = 0;
  std::size_t bytes = 0;
  std::array<Address, warp_size> addresses;
};

void count_request(course::Traffic& traffic, const Request& request, std::size_t used,
                   std::size_t ideal, std::size_t alignment) {
  ++traffic.requests;
  traffic.used += used;
  traffic.ideal += ideal;
  if (traffic.requests > 1 && used - ideal <= traffic.worst.used - traffic.worst.ideal) return;
  Address lowest = ~Address{0};
  for_each_lane(request.lanes,
                [&](int lane) { lowest = std::min(lowest, request.addresses[lane]); });
  traffic.worst = {used, ideal, request.bytes, std::vector<std::int64_t>(warp_size, -1)};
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

// Whether each of these lanes wants the same as the one `distance` away, unless that one is idle.
bool lanes_pair_up(const Request& request, Lanes lanes, int distance) {
  bool paired = true;
  for_each_lane(lanes, [&](int lane) {
    const int other = lane ^ distance;
    paired &= !has_lane(lanes, other) || request.addresses[lane] == request.addresses[other];
  });
  return paired;
}

// A wavefront serves one word from each bank.
std::size_t wavefronts_for(const Request& request, Lanes lanes, bool lanes_share_words) {
  const std::size_t unit = std::max(request.bytes, bank_bytes);
  std::array<Address, warp_size> units;
  std::size_t count = 0;
  if (lanes_share_words) {
    count = request.different(lanes, unit, units);
  } else {
    for_each_lane(lanes, [&](int lane) { units[count++] = request.addresses[lane] / unit; });
  }
  std::array<std::size_t, banks> queued = {};
  for (std::size_t i = 0; i < count; ++i) ++queued[units[i] * unit / bank_bytes % banks];
  return *std::max_element(queued.begin(), queued.end());
}

// Accesses of 8 bytes go by half warps, and those of 16 by quarters. Two such parts of a load go
// together if their lanes pair up and no bank is wanted twice.
void count_wavefronts(course::Traffic& traffic, const Request& request, bool loads,
                      bool lanes_share_words) {
  const std::size_t part = banks * bank_bytes / std::max(request.bytes, bank_bytes);
  const auto lanes_from = [&](std::size_t first, std::size_t count) {
    return request.lanes & static_cast<Lanes>(bits_between(first, first + count));
  };
  std::size_t used = 0;
  std::size_t ideal = 0;
  for (std::size_t first = 0; first < warp_size; first += part) {
    Lanes lanes = lanes_from(first, part);
    if (loads && part < warp_size && first % (2 * part) == 0) {
      const Lanes both = lanes_from(first, 2 * part);
      if ((lanes_pair_up(request, both, 1) || lanes_pair_up(request, both, 2)) &&
          wavefronts_for(request, both, true) == 1) {
        lanes = both;
        first += part;
      }
    }
    used += wavefronts_for(request, lanes, lanes_share_words);
    ideal += lanes != 0 ? 1 : 0;
  }
  count_request(traffic, request, used, ideal, banks * bank_bytes);
}

Request request_to(Space space, const WarpAccess& access) {
  Request request;
  const std::size_t joined = access.operation->joined_bytes;
  request.bytes = joined != 0 ? joined : access.bytes;
  for (const Run& run : access) {
    const Address shift = space == Space::shared ? access.to_shared_offset(run) : 0;
    for (int lane = run.first_lane; lane < run.end_lane && run.space == space; ++lane) {
      request.lanes |= Lanes{1} << lane;
      request.addresses[lane] = (access.address(lane) + shift) & -request.bytes;
    }
  }
  return request;
}

}  // namespace

course::LineCounts& Counter::counts_of(const std::string* line) {
  if (recent_ == nullptr || recent_->first != line) recent_ = &*lines_.try_emplace(line).first;
  return recent_->second;
}

void Counter::on_instruction(const Thread& first_of_warp, Lanes lanes) {
  course::LineCounts& counts = counts_of(first_of_warp.line);
  ++counts.instructions;
  counts.active_lanes += __builtin_popcount(lanes);
}

void Counter::on_access(const WarpAccess& access) {
  const MemoryOperation& operation = *access.operation;
  // printf and asynchronous copies have no element size, and use neither loads nor stores.
  if (operation.element_bytes == 0 || operation.is_constant || operation.absorbed) return;
  if (operation.absorbed_unless_aligned &&
      (access.runs[0].begin + access.to_shared_offset(access.runs[0])) % operation.joined_bytes !=
          0) {
    return;
  }
  course::LineCounts& counts = counts_of(access.first_of_warp.line);
  for (const Space space : {Space::global, Space::shared}) {
    const Request request = request_to(space, access);
    if (request.lanes == 0) continue;
    const bool is_atomic = access.kind == atomic_update;
    const std::size_t addresses = is_atomic ? request.different(request.bytes) : 0;
    if (is_atomic)
      count_request(counts.atomics, request, __builtin_popcount(request.lanes), addresses,
                    sector_bytes);
    if (space == Space::shared) {
      count_wavefronts(counts.shared, request, access.kind == reading,
                       !is_atomic || operation.combines_lanes);
    } else if (!is_atomic) {
      count_sectors(access.kind == reading ? counts.loads : counts.stores, request);
    }
  }
}

std::vector<course::LineCounts> Counter::lines() const {
  std::vector<course::LineCounts> all;
  for (const auto& [place, counts] : lines_) {
    all.push_back(counts);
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
