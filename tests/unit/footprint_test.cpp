// A RangeSet answers as a plain set of bytes does, however it stores them.
#include "cpu/core/footprint.h"

#include <gtest/gtest.h>

#include <random>

namespace {
using namespace cudacpu;

constexpr Address start = 1 << 20;
constexpr std::size_t words_a_page = 32, pages = 4, bytes = pages * words_a_page * 64;

struct Sample {
  explicit Sample(std::mt19937_64& random) {
    for (std::size_t page = 0; page < pages; ++page) {
      const std::uint64_t style = random() % 5, shift = random() % 8;
      std::array<std::uint64_t, words_a_page> words = {};
      for (std::uint64_t& word : words) {
        const std::array<std::uint64_t, 5> styles = {
            0, ~std::uint64_t{0}, 0x0101010101010101U << shift,
            random() % 9 == 0 ? ~std::uint64_t{0} << shift : 0, random()};
        word = styles[style];
        for (int bit = 0; bit < 64; ++bit) plain.push_back((word >> bit & 1) != 0);
      }
      set.append(start + page * words_a_page * 64, words.data(), words.size());
    }
  }

  RangeSet set;
  std::vector<bool> plain;
};

TEST(RangeSet, AgreesWithAPlainSet) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const Sample a(random), b(random);
    std::vector<bool> listed(bytes);
    for (const Range range : a.set.all())
      std::fill_n(listed.begin() + static_cast<long>(range.begin - start), range.size(), true);
    ASSERT_EQ(listed, a.plain) << seed;

    Address shared = 0, next = 0;
    for (std::size_t i = bytes; i-- > 0;) {
      if (a.plain[i] && b.plain[i]) shared = start + i;
      if (a.plain[i]) next = start + i;
      const Range found = a.set.first_ending_after(start + i);
      ASSERT_EQ(found.size() == 0 ? 0 : std::max(found.begin, start + i), next) << seed;
      if (a.plain[i] || i % 61 != 0) continue;
      for (Address at = std::max(a.set.gap_before(start + i), start); at < start + i; ++at)
        ASSERT_FALSE(a.plain[at - start]) << seed;
    }
    ASSERT_EQ(a.set.first_overlap(b.set), shared) << seed;
  }
}

}  // namespace
