#include "cpu/analyses/requests.h"

#include <algorithm>
#include <utility>

#include "base/bits.h"

namespace cudacpu {
namespace {

// Whether each of these lanes wants the same as the one `distance` away, unless that one is idle.
bool lanes_pair_up(const Request& request, Lanes lanes, int distance) {
  bool paired = true;
  for_each_lane(lanes, [&](int lane) {
    const int other = lane ^ distance;
    paired &= !has_lane(lanes, other) || request.addresses[lane] == request.addresses[other];
  });
  return paired;
}

// Quicker than sorting them.
Address* without_repeats(Address* units, const Address* end) {
  std::array<bool, 512> may_be_known = {};  // by the low bits, which spares most the search
  Address* kept = units;
  for (const Address* one = units; one != end; ++one) {
    if (!std::exchange(may_be_known[*one % may_be_known.size()], true) ||
        std::find(units, kept, *one) == kept)
      *kept++ = *one;
  }
  return kept;
}

// A wavefront serves one word from each bank.
std::size_t wavefronts_for(const Request& request, Lanes lanes, bool lanes_share_words) {
  if (lanes == 0) return 0;
  if (request.is_dense && request.bytes == bank_bytes) return 1;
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

}  // namespace

std::size_t Request::different(Lanes among, std::size_t unit,
                               std::array<Address, warp_size>& units) const {
  const int shift = __builtin_ctzll(unit);
  auto* end = units.data();
  Address last = ~Address{0};
  for_each_lane(among, [&](int lane) {
    *end = addresses[lane] >> shift;
    end += std::exchange(last, *end) != *end ? 1 : 0;
  });
  if (!std::is_sorted(units.data(), end)) end = without_repeats(units.data(), end);
  return end - units.data();
}

std::size_t Request::different(std::size_t unit) const {
  if (is_dense && unit >= bytes) {
    const int shift = __builtin_ctzll(unit);
    const int last = warp_size - 1 - __builtin_clz(lanes);
    return (addresses[last] >> shift) - (addresses[first_of(lanes)] >> shift) + 1;
  }
  std::array<Address, warp_size> units;
  return different(lanes, unit, units);
}

int Request::most_lanes_at_one_address() const {
  int most = 0;
  for_each_lane(lanes, [&](int lane) {
    int same = 0;
    for_each_lane(lanes, [&](int other) { same += addresses[other] == addresses[lane] ? 1 : 0; });
    most = std::max(most, same);
  });
  return most;
}

Request request_to(Space space, const WarpAccess& access) {
  Request request;
  const std::size_t joined = access.operation->joined_bytes;
  request.bytes = joined != 0 ? joined : access.bytes;
  request.is_of_matrix = access.operation->is_of_matrix;
  for (const Run& run : access) {
    if (run.space != space) continue;
    request.is_dense = request.lanes == 0 && request.bytes == access.bytes &&
                       run.bytes().size() == (run.end_lane - run.first_lane) * access.bytes;
    request.lanes |= static_cast<Lanes>(bits_between(run.first_lane, run.end_lane));
    const Address shift = space == Space::shared ? access.to_shared_offset(run) : 0;
    for (int lane = run.first_lane; lane < run.end_lane; ++lane)
      request.addresses[lane] = (access.address(lane) + shift) & -request.bytes;
  }
  return request;
}

bool is_absorbed(const WarpAccess& access) {
  const MemoryOperation& operation = *access.operation;
  const Address offset = access.runs[0].begin + access.to_shared_offset(access.runs[0]);
  return operation.absorbed ||
         (operation.absorbed_unless_aligned && offset % operation.joined_bytes != 0);
}

// Accesses of 8 bytes go by half warps, and those of 16 by quarters. Two such parts of a load go
// together if their lanes pair up and no bank is wanted twice.
Wavefronts wavefronts_of(const Request& request, const WarpAccess& access) {
  const bool loads = access.kind == reading;
  const bool lanes_share_words = access.kind != atomic_update || access.operation->combines_lanes;
  const std::size_t part = banks * bank_bytes / std::max(request.bytes, bank_bytes);
  const auto lanes_from = [&](std::size_t first, std::size_t count) {
    return request.lanes & static_cast<Lanes>(bits_between(first, first + count));
  };
  Wavefronts total;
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
    total.used += wavefronts_for(request, lanes, lanes_share_words);
    total.ideal += lanes != 0 ? 1 : 0;
  }
  return total;
}

}  // namespace cudacpu
