#include "cpu/core/footprint.h"

#include <algorithm>

#include "cpu/core/byte_set.h"

namespace cudacpu {

RangeSet::RangeSet(std::vector<Range> ranges) {
  std::sort(ranges.begin(), ranges.end(), [](Range a, Range b) { return a.begin < b.begin; });
  for (const Range range : ranges) append(range);
}

void RangeSet::append(Range range) {
  if (range.size() == 0) return;
  if (parts_.empty() || !parts_.back().bits.empty() || parts_.back().span.end < range.begin)
    parts_.push_back({range, {}});
  parts_.back().span.end = std::max(parts_.back().span.end, range.end);
}

void RangeSet::append(Address start, const std::uint64_t* words, std::size_t count) {
  while (count > 0 && words[count - 1] == 0) --count;
  for (; count > 0 && *words == 0; --count, ++words) start += 64;
  std::size_t pieces = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t starts = words[i] & ~(words[i] << 1 | (i == 0 ? 0 : words[i - 1] >> 63));
    if (starts != 0) pieces += __builtin_popcountll(starts);
  }
  if (count == 0) return;
  const Range span{start + __builtin_ctzll(*words),
                   start + 64 * count - __builtin_clzll(words[count - 1])};
  if (pieces == 1) return append(span);
  if (pieces * sizeof(Part) > (count + 64) * sizeof *words)
    return parts_.push_back({span, {words, words + count}});
  for (std::size_t i = 0; i < count; ++i) {
    for (std::uint64_t bits = words[i]; bits != 0;) {
      const int first = __builtin_ctzll(bits);
      const std::uint64_t rest = ~(bits >> first);
      const int end = rest == 0 ? 64 : first + __builtin_ctzll(rest);
      append({start + 64 * i + first, start + 64 * i + end});
      bits &= ~bits_between(first, end);
    }
  }
}

std::vector<RangeSet::Part>::const_iterator RangeSet::part_ending_after(Address address) const {
  return std::partition_point(parts_.begin(), parts_.end(),
                              [&](const Part& part) { return part.span.end <= address; });
}

Range RangeSet::first_ending_after(Address address) const {
  const auto part = part_ending_after(address);
  if (part == parts_.end()) return {};
  if (part->bits.empty()) return part->span;
  const Address start = part->span.begin / 64 * 64;
  const auto first_that_is = [&](bool held, Address at) {
    for (; at < part->span.end; at = at / 64 * 64 + 64) {
      const std::uint64_t word = part->bits[(at - start) / 64];
      if (const std::uint64_t found = (held ? word : ~word) >> at % 64)
        return at + __builtin_ctzll(found);
    }
    return part->span.end;
  };
  const Address begin = first_that_is(true, std::max(address, part->span.begin));
  return {begin, first_that_is(false, begin)};
}

Address RangeSet::gap_before(Address address) const {
  const auto part = part_ending_after(address);
  if (part != parts_.end() && !part->bits.empty() && part->span.begin < address) return address;
  return part == parts_.begin() ? 0 : std::prev(part)->span.end;
}

Address RangeSet::first_overlap(const RangeSet& other) const {
  for (Address at = 0;;) {
    const Range mine = first_ending_after(at);
    if (mine.size() == 0) return 0;
    const Range theirs = other.first_ending_after(std::max(at, mine.begin));
    if (theirs.size() == 0) return 0;
    at = std::max({at, mine.begin, theirs.begin});
    if (at < mine.end) return at;
  }
}

std::vector<Range> RangeSet::all() const {
  std::vector<Range> ranges;
  for (Range next = first_ending_after(0); next.size() != 0; next = first_ending_after(next.end)) {
    if (ranges.empty() || ranges.back().end != next.begin) ranges.push_back(next);
    ranges.back().end = next.end;
  }
  return ranges;
}

std::vector<Range> RangeSet::outline() const {
  std::vector<Range> spans;
  spans.reserve(parts_.size());
  for (const Part& part : parts_) spans.push_back(part.span);
  return spans;
}

}  // namespace cudacpu
