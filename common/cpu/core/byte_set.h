// A set of byte offsets, as one bit each.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/core/range.h"

namespace cudacpu {

// The bits from `begin` up to `end`, which is greater, and 64 at most.
inline std::uint64_t bits_between(std::size_t begin, std::size_t end) {
  return ~std::uint64_t{0} >> (64 - (end - begin)) << begin;
}

// Calls visit(number, bits) for each aligned 64 bytes that `range` reaches into.
template <class Visit>
[[gnu::always_inline]] inline void for_each_64(Range range, Visit visit) {
  for (Address at = range.begin; at < range.end;) {
    const Address start = at / 64 * 64;
    const Address stop = std::min(range.end, start + 64);
    visit(at / 64, bits_between(at - start, stop - start));
    at = stop;
  }
}

class ByteSet {
 public:
  // Empties it, for offsets below `size`.
  void reset(std::size_t size) {
    size_ = missing_ = size;
    words_.clear();
  }

  bool is_full() const { return missing_ == 0; }
  bool is_empty() const { return missing_ == size_; }

  bool holds(std::size_t offset) const {
    return words_.empty() ? is_full() : (words_[offset / 64] >> offset % 64 & 1) != 0;
  }

  bool holds(Range range) const {
    if (is_full() || is_empty()) return is_full();
    std::uint64_t absent = 0;
    for_each_64(range, [&](Address word, std::uint64_t bits) { absent |= bits & ~words_[word]; });
    return absent == 0;
  }

  void add(Range range) {
    if (words_.empty() && range.size() == size_) missing_ = 0;
    if (is_full()) return;
    for_each_64(range, [&](Address word, std::uint64_t bits) { add_word(word, bits); });
  }

  void add_word(std::size_t number, std::uint64_t bits) {
    if (is_full()) return;
    if (words_.empty()) words_.resize(size_ / 64 + 1);
    missing_ -= __builtin_popcountll(bits & ~words_[number]);
    words_[number] |= bits;
  }

  // Adds them too, and returns whether none was there before.
  bool add_all_new(Range range) {
    const std::size_t missing_before = missing_;
    add(range);
    return missing_before - missing_ == range.size();
  }

  void remove(Range range) {
    if (is_empty()) return;
    if (words_.empty()) words_.resize(size_ / 64 + 1, ~std::uint64_t{0});
    for_each_64(range, [&](Address word, std::uint64_t bits) {
      missing_ += __builtin_popcountll(bits & words_[word]);
      words_[word] &= ~bits;
    });
  }

  // The first stretch of `range` that is not in the set; an empty one at its end if there is none.
  Range first_gap(Range range) const {
    if (is_empty()) return range;
    if (is_full()) return {range.end, range.end};
    const Address begin = first_that_is(false, range);
    return {begin, first_that_is(true, {begin, range.end})};
  }

 private:
  Address first_that_is(bool held, Range range) const {
    for (Address at = range.begin; at < range.end; at = at / 64 * 64 + 64) {
      const std::uint64_t found = (held ? words_[at / 64] : ~words_[at / 64]) >> at % 64;
      if (found != 0) return std::min(range.end, at + __builtin_ctzll(found));
    }
    return range.end;
  }

  std::vector<std::uint64_t> words_;  // none until it is neither empty nor full
  std::size_t size_ = 0;
  std::size_t missing_ = 0;
};

}  // namespace cudacpu
