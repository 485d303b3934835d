#include "cpu/analyses/access_history.h"

namespace cudacpu {
namespace {

inline void append_bytes(std::vector<Range>& ranges, Address start, std::uint64_t bits) {
  while (bits != 0) {
    const int first = __builtin_ctzll(bits);
    const std::uint64_t rest = ~(bits >> first);
    const int end = rest == 0 ? 64 : first + __builtin_ctzll(rest);
    if (ranges.empty() || ranges.back().end != start + first) ranges.push_back({start + first, 0});
    ranges.back().end = start + end;
    bits &= ~bits_between(first, end);
  }
}

}  // namespace

GlobalHistory::OfBuffer& GlobalHistory::find(const Buffer& buffer) {
  return buffers_.try_emplace(buffer.bytes.begin, *this, buffer.bytes.size()).first->second;
}

[[gnu::noinline]] GlobalHistory::Page* GlobalHistory::new_page() {
  if (pages_in_use_ == pages_.size()) pages_.emplace_back(new Page);
  return &(*pages_[pages_in_use_++] = {});
}

void GlobalHistory::mark(const Buffer& buffer, Range range, Access kind) {
  const Address start = start_of(buffer);
  for_each_64(
      {range.begin - start, std::min(range.end, buffer.bytes.end) - start},
      [&](Address number, std::uint64_t bits) { of(buffer)[number].touched[kind] |= bits; });
}

Footprint GlobalHistory::take_footprint() {
  Footprint footprint;
  for (const auto& [begin, buffer] : buffers_) {
    for (std::size_t page = 0; page < buffer.pages_.size(); ++page) {
      if (buffer.pages_[page] == nullptr) continue;
      Address start = (begin / 64 + page * granules_a_page) * 64;
      for (const Granule& granule : *buffer.pages_[page]) {
        for (const Access kind : {reading, writing, atomic_update})
          append_bytes(footprint.ranges[kind], start, granule.touched[kind]);
        start += 64;
      }
    }
  }
  buffers_.clear();
  recent_ = {};
  pages_in_use_ = 0;
  visits.clear();
  return footprint;
}

}  // namespace cudacpu
