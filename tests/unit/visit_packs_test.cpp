// Packs and the log of first visits give back exactly the visits that went in.
#include "cpu/analyses/visit_packs.h"

#include <gtest/gtest.h>

#include <cstring>
#include <map>
#include <random>

#include "cpu/analyses/first_visits.h"

namespace {
using namespace cudacpu;

// With little `variety`, many lists differ only in their first block and time, and share a text.
Visit random_visit(std::mt19937_64& random, std::uint64_t variety) {
  static const std::array<std::string, 3> lines = {"a.cu:1", "a.cu:2", "b.cu:1"};
  const auto any = [&] { return random() & variety; };
  Visit visit{};
  visit.bytes = random() % 2 == 0 ? any() | 1 : std::uint64_t{15} << any() % 61;
  visit.line = &lines[any() % lines.size()];
  visit.block = any();
  visit.time = any();
  const std::uint64_t fields = any();
  visit.warp = fields;
  visit.is_summary = fields >> 5;
  visit.origin = static_cast<std::int8_t>(fields >> 6);
  visit.sharers = fields >> 14;
  visit.log_bytes = fields >> 20;
  visit.kind = fields >> 23;
  visit.strength = fields >> 25;
  visit.within_block = fields >> 27;
  visit.listens = fields >> 28;
  visit.under_lock = fields >> 29;
  return visit;
}

TEST(VisitPacks, LoseNothingWhenSharedOrNested) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): it must repeat
  VisitPacks packs;
  std::vector<std::vector<Visit>> plain(500), packed(plain.size());
  int common = 0;
  for (int step = 0; step < 20000; ++step) {
    const std::size_t which = random() % plain.size();
    std::vector<Visit>& list = packed[which];
    if (!list.empty() && random() % 3 == 0) {
      common += packs.is_common(list.back()) ? 1 : 0;
      std::uint64_t bytes = 0;
      for (const Visit& visit : plain[which]) bytes |= visit.bytes;
      EXPECT_EQ(list.back().bytes, bytes);
      while (list.back().is_pack != 0) packs.open_last_of(list);
      ASSERT_EQ(list.size(), plain[which].size());
      ASSERT_EQ(std::memcmp(list.data(), plain[which].data(), list.size() * sizeof(Visit)), 0);
      list.clear();
      plain[which].clear();
      continue;
    }
    for (int count = 0; count < 2; ++count) {
      list.insert(list.begin(), random_visit(random, which % 2 == 0 ? 0 : ~std::uint64_t{0}));
      plain[which].insert(plain[which].begin(), list.front());
    }
    list = {packs.pack(list)};
  }
  EXPECT_GT(common, 100);
}

TEST(FirstVisits, ComeBackOnceToTheirOwnGranules) {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed): it must repeat
  FirstVisits log;
  std::map<std::size_t, std::vector<Visit>> added, returned;
  for (int step = 0; step < 20000; ++step) {
    const std::size_t granule = random() % 3000;
    const Visit visit = random_visit(random, step % 2 == 0 ? 7 : ~std::uint64_t{0});
    ASSERT_TRUE(log.add(granule, visit));
    added[granule].push_back(visit);
  }
  for (const auto& [granule, visits] : added) {
    if (log.may_have_some_of(granule)) {
      for (const auto& [visited, visit] : log.close_page_of(granule))
        returned[visited].push_back(visit);
    }
    EXPECT_FALSE(log.add(granule, visits.front()));
    ASSERT_EQ(returned[granule].size(), visits.size());
    ASSERT_EQ(std::memcmp(returned[granule].data(), visits.data(), visits.size() * sizeof(Visit)),
              0);
  }
}

}  // namespace
