// The bytes that one piece of queued work touches.
#pragma once

#include <array>
#include <vector>

#include "cpu/core/range.h"

namespace cudacpu {

// Ranges in order, without overlaps. Where many short ones lie close together, as after a strided
// kernel, they take a bit for each byte.
class RangeSet {
 public:
  RangeSet() = default;

  // These may come in any order, and may overlap.
  RangeSet(std::vector<Range> ranges);
  RangeSet(Range range) { append(range); }

  // Each word stands for 64 bytes, from `start` on. They come after all that is there.
  void append(Address start, const std::uint64_t* words, std::size_t count);

  bool empty() const { return parts_.empty(); }

  // Empty if there is none. It may start at `address`, where the range itself starts earlier.
  Range first_ending_after(Address address) const;

  // No byte from the answer up to `address` is in the set, unless that at `address` is too.
  Address gap_before(Address address) const;

  // The first address that is in both, or 0.
  Address first_overlap(const RangeSet& other) const;

  std::vector<Range> all() const;

  // Like all(), but ranges that lie close together may be joined across their gaps.
  std::vector<Range> outline() const;

  bool operator==(const RangeSet& other) const { return parts_ == other.parts_; }

 private:
  struct Part {
    Range span;
    std::vector<std::uint64_t> bits;  // from the multiple of 64 before it; none if it is whole

    bool operator==(const Part& other) const { return span == other.span && bits == other.bits; }
  };

  void append(Range range);
  std::vector<Part>::const_iterator part_ending_after(Address address) const;

  std::vector<Part> parts_;
};

struct Footprint {
  Footprint() = default;
  Footprint(RangeSet reads, RangeSet writes) : ranges{std::move(reads), std::move(writes), {}} {}

  std::array<RangeSet, access_kinds> ranges;
};

}  // namespace cudacpu
