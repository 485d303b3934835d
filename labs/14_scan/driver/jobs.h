// The lab's jobs: to scan each piece, to scan a whole array, and to compact one.
#pragma once

#include "ladder.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
inline constexpr unsigned piece_size = 1024;

inline constexpr int not_yet = 0;

inline constexpr int own_total = 1;

inline constexpr int running_total = 2;

struct Workspace {
  int* marks;    // n ints
  int* places;   // n ints
  int* scratch;  // as in task 3
};

struct Status {
  int sum, state;
};

struct Slot {
  unsigned long long status;
  unsigned long long unused[3];
};

void launch_scan_with_race(const int* values, size_t n, int* sums);
void launch_scan_shared(const int* values, size_t n, int* sums);
void launch_scan_shuffled(const int* values, size_t n, int* sums);
void launch_scan_in_passes(const int* values, size_t n, int* sums, int* scratch);
void launch_compact(const int* values, size_t n, int* kept, int* count, Workspace work);
void launch_try_look_back(Slot* board, int tile, int late_tile, Status late, int* sums);
void launch_scan_tuned(const int* values, size_t n, int* sums, int* scratch);
// END PROTOTYPES

namespace {
using namespace course;

struct Shape {
  size_t n;
  int least = 1, most = 9;  // with no 0, every lost value shows
};

// The values repeat after awkward_size, so the host needs only one period's sums.
class Values : public InputArray<int> {
 public:
  Values(const Job& job, Shape shape)
      : InputArray(shape.n, random_whole<int>(job.seed() + shape.n, shape.least, shape.most),
                   awkward_size) {}

  size_t period() const { return std::min(size(), awkward_size); }
};

using Scan = std::function<void(const int* values, size_t n, int* sums)>;

// The slip that makes `got` of sum number i, when every value is 1.
std::string slip_in_scan(size_t i, int got, size_t n, size_t piece) {
  const int too_much = got - static_cast<int>(i % piece + 1);
  if (i == 0 && got == 0) return "a sum includes its own value";
  if (i == 0 && got > 2 && (got & (got - 1)) == 0)
    return "it doubles in every round. A thread with nothing at that distance before it must add "
           "nothing, and __shfl_up_sync gives such a lane its own value back";
  if (i == 0)
    return text("its offset is ", too_much,
                " and not 0. An offset is the scanned total of the warp or the tile before, and "
                "the first has none");
  if (got == static_cast<int>(i) && (i & (i - 1)) == 0 && i < piece)
    return text("the sums reach back over only ", i, i == 1 ? " value" : " values",
                ". The round at distance ", i, " is missing, or leaves out thread ", i);
  if (i % 32 != 0) return "look at the rounds, and at which lanes add in each";
  if (piece < n && i % piece == 0) return "each piece starts again from 0";
  const char* group = piece < n || i % 128 != 0 ? "warp" : "tile (or warp)";
  if (too_much > 0)
    return text("the offset of this ", group, " is ", too_much,
                " too large. It must not include its own total, nor count an earlier one twice, as "
                "a carry between rounds may");
  return text("the offset of this ", group, " is ", -too_much,
              " too small. It is the sum of all earlier totals, however many. A total is the last "
              "lane's or thread's sum, and a running total includes its own tile");
}

// With every value 1, a sum tells how many values went into it.
std::string advice_on_scan(const Scan& launch, size_t n, size_t piece) {
  const InputArray<int> ones(n, [](size_t) { return 1; }, 1);
  const InputArray<int> sums(n, [](size_t) { return -1; }, 1);
  launch(ones.data(), n, sums.data());
  const std::vector<int> got = sums.download();
  size_t i = 0;
  while (i < n && got[i] == static_cast<int>(i % piece + 1)) ++i;
  if (i == n)
    return "a scan of ones is right, so check which value each thread loads, which total goes "
           "where, and that every sum stays a whole int, sign and all";
  if (got[i] == -1) return "";
  return text("when every value is 1, the first wrong sum is element ", i, ", which is ", got[i],
              " and not ", i % piece + 1, ": ", slip_in_scan(i, got[i], n, piece));
}

void scan(Job& job, const Scan& launch, Shape shape, size_t piece) {
  const size_t n = shape.n;
  const Values values(job, shape);
  std::vector<std::int64_t> in_period{0};
  for (size_t i = 0; i < values.period(); ++i) in_period.push_back(in_period.back() + values[i]);
  const auto sum_before = [before = in_period.data(), total = in_period.back()](size_t i) {
    return static_cast<std::int64_t>(i / awkward_size) * total + before[i % awkward_size];
  };
  AnyOutput::NumberAt answer = [=](size_t i) { return sum_before(i + 1); };
  if (piece < n) answer = [=](size_t i) { return sum_before(i + 1) - sum_before(i - i % piece); };
  OutputArray<int> sums(n, answer);
  sums.name = text("the sums of ", n, n == 1 ? " value" : " values");
  sums.diagnose = [&] { return advice_on_scan(launch, n, piece); };
  job.run(sums, {values}, [&] { launch(values.data(), n, sums.data()); });
  if (n == awkward_size) job.fact(text("checksum of ", n, " sums"), sums.checksum());
}

void scan_pieces(Job& job, decltype(&launch_scan_shared) launch, Shape shape) {
  scan(job, launch, shape, piece_size);
}

size_t scratch_size(size_t n) { return n / 16 + 4096; }

void scan_whole(Job& job, decltype(&launch_scan_in_passes) launch, Shape shape) {
  const Buffer<int> scratch(Memory::device, scratch_size(shape.n));
  const auto with_scratch = [&](const int* values, size_t n, int* sums) {
    launch(values, n, sums, scratch.data());
  };
  scan(job, with_scratch, shape, shape.n);
}

void compact(Job& job, decltype(&launch_compact) launch, Shape shape) {
  const size_t n = shape.n;
  const Values values(job, shape);
  std::vector<int> in_period;
  size_t positives = 0;
  for (size_t i = 0; i < values.period(); ++i) {
    if (values[i] <= 0) continue;
    in_period.push_back(values[i]);
    positives += blocks_for(n - i, awkward_size);  // how often it occurs
  }
  OutputArray<int> kept(positives, [&](size_t i) { return in_period[i % in_period.size()]; });
  kept.name = text("what is kept of ", n, n == 1 ? " value" : " values");
  kept.diagnose = [] {
    return "a value's place is the number of values above 0 before it, in the whole array";
  };
  OutputArray<int> count(1, [&](size_t) { return positives; });
  count.name = text("*count for ", n, n == 1 ? " value" : " values");
  count.diagnose = [] {
    return "always store the last element of the marks' scan, even if it is 0";
  };
  const Buffer<int> marks(Memory::device, n), places(Memory::device, n);
  const Buffer<int> scratch(Memory::device, scratch_size(n));
  const Workspace work{marks.data(), places.data(), scratch.data()};
  job.elements = static_cast<double>(n);
  job.second_output = &count;
  job.run(kept, {values}, [&] { launch(values.data(), n, kept.data(), count.data(), work); });
  if (n == awkward_size) job.fact(text("checksum of ", positives, " kept values"), kept.checksum());
}

}  // namespace
