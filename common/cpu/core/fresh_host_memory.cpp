#include "cpu/core/fresh_host_memory.h"

#include <algorithm>

#include "base/bits.h"

namespace cudacpu {
namespace {

using Word = std::uint32_t;
constexpr Word pattern = 0xfff5a7c3;                // NaN as a float, and twice over as a double
constexpr std::size_t most_bytes_filled = 1 << 20;  // at each end
constexpr std::size_t largest_watched = 256 << 20;
// A larger buffer of random bits may hold the pattern by chance, though hardly twice in a row.
constexpr std::size_t largest_judged_by_one_word = 16 << 10;

Word* words_of(const Buffer& buffer) { return reinterpret_cast<Word*>(buffer.bytes.begin); }

bool holds_pattern(const Buffer& buffer, std::size_t offset) {
  const std::size_t index = offset / sizeof(Word);
  const Word* word = words_of(buffer) + index;
  return *word == pattern && (buffer.bytes.size() <= largest_judged_by_one_word ||
                              word[-1] == pattern || word[1] == pattern);
}

std::size_t first_that(bool is_pattern, const Buffer& buffer, Range offsets) {
  std::size_t at = offsets.begin;
  while (at < offsets.end && holds_pattern(buffer, at) != is_pattern)
    at += sizeof(Word) - at % sizeof(Word);
  return std::min<std::size_t>(at, offsets.end);
}

}  // namespace

void fill_with_pattern(Buffer& buffer) {
  const std::size_t bytes = buffer.bytes.size();
  if (bytes > largest_watched) return;
  buffer.contents = std::make_shared<Contents>();
  buffer.contents->written.reset(bytes);
  const std::size_t words = course::round_up(bytes, sizeof(Word)) / sizeof(Word);
  const std::size_t at_each_end = std::min(words, most_bytes_filled / sizeof(Word));
  std::fill_n(words_of(buffer), at_each_end, pattern);
  std::fill_n(words_of(buffer) + words - at_each_end, at_each_end + 1, pattern);
  if (bytes > 2 * most_bytes_filled)
    buffer.contents->written.add({most_bytes_filled, bytes - most_bytes_filled});
}

std::size_t first_unwritten(const Buffer& buffer, Range offsets) {
  ByteSet& written = buffer.contents->written;
  for (Range gap = written.first_gap(offsets); gap.size() != 0;
       gap = written.first_gap({gap.end, offsets.end})) {
    const std::size_t first = first_that(true, buffer, gap);
    if (first > gap.begin) written.add({gap.begin, first});
    if (first < gap.end) return first;
  }
  return offsets.end;
}

void notice_host_writes(const Buffer& buffer, Range offsets) {
  if (buffer.memory == Memory::device || buffer.contents == nullptr) return;
  while (offsets.size() != 0) {
    offsets.begin = first_unwritten(buffer, offsets);
    offsets.begin = first_that(false, buffer, offsets);
  }
}

}  // namespace cudacpu
