#include "cpu/analyses/access_history.h"

#include <malloc.h>

#include <algorithm>

#include "cpu/core/byte_set.h"

namespace cudacpu {

void VisitPool::release() {
  constexpr std::size_t chunks_kept = 2048;
  clear();
  if (chunks_.size() <= chunks_kept) return;
  chunks_.resize(chunks_kept);
  malloc_trim(0);
}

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

bool GlobalHistory::has_written(const Buffer& buffer, Range range) {
  const Address start = start_of(buffer);
  std::uint64_t missing = 0;
  for_each_64({range.begin - start, range.end - start}, [&](Address number, std::uint64_t bits) {
    missing |= bits & ~of(buffer)[number].touched[writing];
  });
  return missing == 0;
}

Footprint GlobalHistory::take_footprint() {
  visits.release();
  Footprint footprint;
  for (const auto& [begin, buffer] : buffers_) {
    for (std::size_t page = 0; page < buffer.pages_.size(); ++page) {
      if (buffer.pages_[page] == nullptr) continue;
      const Page& granules = *buffer.pages_[page];
      const auto is_touched = [](const Granule& granule) {
        return (granule.touched[reading] | granule.touched[writing] |
                granule.touched[atomic_update]) != 0;
      };
      const std::size_t used =
          granules.rend() - std::find_if(granules.rbegin(), granules.rend(), is_touched);
      for (const Access kind : {reading, writing, atomic_update}) {
        std::array<std::uint64_t, granules_a_page> words;
        for (std::size_t i = 0; i < used; ++i) words[i] = granules[i].touched[kind];
        footprint.ranges[kind].append((begin / 64 + page * granules_a_page) * 64, words.data(),
                                      used);
      }
    }
  }
  buffers_.clear();
  recent_ = {};
  pages_in_use_ = 0;
  return footprint;
}

}  // namespace cudacpu
