#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "model/clock.h"

namespace {
using namespace course;
using namespace course::model;

constexpr std::size_t large = 64 << 20;

class Modelled : public testing::Test {
 protected:
  std::shared_ptr<const Item> copy(Handle stream, Memory to, Memory from,
                                   std::size_t bytes = large) {
    Operation call = on(stream, Op::copy);
    call.memory = to;
    call.source_memory = from;
    call.bytes = bytes;
    return clock.apply(call);
  }

  // A millisecond of arithmetic in each block.
  std::shared_ptr<const Item> kernel(Handle stream, double blocks) {
    KernelLoad load;
    load.blocks = blocks;
    load.tallies[issued] = blocks * 1e6 / card.sm.issue;
    clock.expect_kernel(load);
    return clock.apply(on(stream, Op::kernel));
  }

  static Operation on(Handle stream, Op op, Handle event = 0) {
    Operation call;
    call.op = op;
    call.stream = stream;
    call.event = event;
    return call;
  }

  double finish() {
    clock.apply(on(0, Op::sync_device));
    return clock.host_ns();
  }

  const Card card = load_card("h100");
  Clock clock{card};
  const double one_upload = card.up.pinned.at(large);
};

TEST_F(Modelled, UploadsTakeTurnsWhileTheHostGoesOn) {
  copy(1, Memory::device, Memory::pinned);
  copy(2, Memory::device, Memory::pinned);
  EXPECT_LT(clock.host_ns(), one_upload / 50);
  EXPECT_NEAR(finish(), 2 * one_upload, one_upload / 50);
}

TEST_F(Modelled, OppositeCopiesOverlapAndSlowEachOther) {
  copy(1, Memory::device, Memory::pinned);
  copy(2, Memory::pinned, Memory::device);
  EXPECT_GT(finish(), 1.05 * one_upload);
  EXPECT_LT(finish(), 0.95 * (one_upload + card.down.pinned.at(large)));
}

TEST_F(Modelled, PageableMemoryHoldsTheHostUnlessTheUploadIsSmall) {
  copy(1, Memory::device, Memory::pageable, 1024);
  EXPECT_DOUBLE_EQ(clock.host_ns(), card.calls.copy);
  copy(1, Memory::device, Memory::pageable);
  EXPECT_GT(clock.host_ns(), card.up.pageable.at(large));
}

TEST_F(Modelled, KernelsShareTheCardOnlyWhileItHasRoom) {
  for (const Handle stream : {1, 2, 3}) kernel(stream, 1);
  const double narrow = finish();
  EXPECT_NEAR(narrow, 1e6, 5e4);
  for (const Handle stream : {1, 2, 3}) kernel(stream, card.properties.sms);
  EXPECT_NEAR(finish() - narrow, 3e6, 5e4);
}

TEST_F(Modelled, EventsAroundManagedMemoryHaveNoTime) {
  clock.apply(on(0, Op::record, 1));
  copy(0, Memory::device, Memory::managed);
  clock.apply(on(0, Op::record, 2));
  copy(0, Memory::device, Memory::pinned);
  clock.apply(on(0, Op::record, 3));
  finish();
  EXPECT_TRUE(std::isnan(clock.ns_between(1, 2)));
  EXPECT_NEAR(clock.ns_between(2, 3), one_upload, one_upload / 50);
}

TEST_F(Modelled, SeededProgramsKeepEveryStreamsOrder) {
  std::minstd_rand random(7);  // NOLINT(bugprone-random-generator-seed): the same cases each time
  std::vector<std::pair<Handle, std::shared_ptr<const Item>>> queued;
  for (int step = 0; step < 400; ++step) {
    const Handle stream = random() % 4;
    const std::size_t kind = random() % 3, size = 1 + random() % 300;
    queued.emplace_back(stream, kind == 0 ? kernel(stream, static_cast<double>(size))
                                : kind == 1
                                    ? copy(stream, Memory::device, Memory::pinned, size << 16)
                                    : copy(stream, Memory::pinned, Memory::device, size << 16));
  }
  const double end = finish();
  int overlaps = 0;
  for (std::size_t later = 0; later < queued.size(); ++later) {
    const auto& [stream, item] = queued[later];
    ASSERT_LE(item->end.value_or(INFINITY), end);
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const auto& [other_stream, other] = queued[earlier];
      const bool ordered = stream == other_stream || stream == 0 || other_stream == 0;
      ASSERT_TRUE(!ordered || other->end <= item->start) << earlier << " and " << later;
      overlaps += other->end > item->start ? 1 : 0;
    }
  }
  EXPECT_GT(overlaps, 50);
}

TEST(RecentUse, CountsWhatWasTouchedSinceOnce) {
  RecentUse cache;
  cache.add({{0, 100, 100}});
  for (int time = 0; time < 5; ++time) cache.add({{100, 130, 30}});
  EXPECT_EQ(cache.bytes_since(50, 60), 130);
  EXPECT_EQ(cache.bytes_since(100, 110), 30);
  EXPECT_EQ(cache.bytes_since(130, 140), std::nullopt);
}

}  // namespace
