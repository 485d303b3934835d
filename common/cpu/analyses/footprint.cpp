#include "cpu/analyses/footprint.h"

#include <algorithm>

namespace cudacpu {

inline FootprintRecorder::Marks& FootprintRecorder::marks_of(Address page, Access access) {
  Recent& recent = recent_[access][static_cast<unsigned>(page / page_bytes) % recent_[0].size()];
  if (recent.page != page) recent = {page, &pages_[access][page]};
  return *recent.marks;
}

void FootprintRecorder::add(Range range, Access access) {
  for_each_64(range, [&](Address number, std::uint64_t bits) {
    marks_of(page_of(number * 64), access)[number % (page_bytes / 64)] |= bits;
  });
}

[[gnu::flatten]] void FootprintRecorder::on_access(const WarpAccess& access) {
  for (const Run& run : access) {
    if (run.buffer != nullptr) add(run.bytes(), access.kind);
  }
}

Footprint FootprintRecorder::footprint() const {
  Footprint all;
  for (const Access access : {reading, writing, atomic_update}) {
    std::vector<Range>& ranges = all.ranges[access];
    const auto append = [&](Address begin, std::size_t bytes) {
      if (ranges.empty() || ranges.back().end != begin) ranges.push_back({begin, begin});
      ranges.back().end += bytes;
    };
    for (const auto& [page, marks] : pages_[access]) {
      for (std::size_t word = 0; word < marks.size(); ++word) {
        if (marks[word] == ~std::uint64_t{0}) {
          append(page + word * 64, 64);
          continue;
        }
        for (std::uint64_t bits = marks[word]; bits != 0; bits &= bits - 1) {
          append(page + word * 64 + __builtin_ctzll(bits), 1);
        }
      }
    }
  }
  return all;
}

}  // namespace cudacpu
