// The driver of lab 11. Your work goes in histogram.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include <array>

#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
void launch_count_global(const unsigned char* bytes, size_t n, unsigned* bins);
void launch_count_shared(const unsigned char* bytes, size_t n, unsigned* bins);
void launch_count_spread(const unsigned char* bytes, size_t n, unsigned* bins);
void launch_count_tuned(const unsigned char* bytes, size_t n, unsigned* bins);
// END PROTOTYPES

namespace {
using namespace course;

using Launch = decltype(launch_count_global);

struct Data {
  const char* id;
  const char* name;
  unsigned char (*byte_of)(std::uint64_t random_bits);
};

constexpr Data random_bytes{"random", "random bytes",
                            [](std::uint64_t bits) -> unsigned char { return bits & 0xff; }};
constexpr Data skewed_bytes{
    "skewed", "bytes, seven in eight of them 0",
    [](std::uint64_t bits) -> unsigned char { return (bits >> 8) % 8 == 0 ? bits & 0xff : 0; }};
constexpr Data equal_bytes{"equal", "equal bytes",
                           [](std::uint64_t /*bits*/) -> unsigned char { return 200; }};

struct Histogram {
  Histogram(const Data& data, size_t n, std::uint64_t seed)
      : bytes(
            n, [=](size_t i) { return data.byte_of(mix(seed, i)); }, awkward_size),
        bins(256, [this](size_t bin) { return answer[bin]; }) {
    bytes.tally([&](unsigned char byte, size_t times) { answer[byte] += times; });
    bins.name = text("the bins of ", n, " ", data.name);
    bins.starts_at_zero();
  }

  void run(Launch launch) const { launch(bytes.data(), bytes.size(), bins.data()); }

  std::array<unsigned, 256> answer{};
  InputArray<unsigned char> bytes;
  OutputArray<unsigned> bins;
};

CountMetric for_a_kib(size_t n, const std::string& what, std::uint64_t (*of)(const LineCounts&)) {
  return {what + " a KiB", [=](const LineCounts& counts) {
            return 1024 * static_cast<double>(of(counts)) / static_cast<double>(n);
          }};
}

CountMetric global_atomics(size_t n) {
  return for_a_kib(n, "global atomics", [](const LineCounts& c) { return c.global_atomics; });
}

CountMetric wavefronts(size_t n) {
  return for_a_kib(n, "shared wavefronts", [](const LineCounts& c) { return c.shared.used; });
}

CountMetric loads(size_t n) {
  return for_a_kib(n, "load requests", [](const LineCounts& c) { return c.loads.requests; });
}

// Lanes that share an address take turns. A KiB is 32 requests, so 32 turns is a lane to an
// address.
CountMetric turns(size_t n) {
  return for_a_kib(n, "turns of atomics", [](const LineCounts& c) { return c.atomic_turns; });
}

// The count of bin 1, for n bytes of which `ones` from `first` on are 1 and the others 0.
unsigned count_of_ones(Launch launch, size_t n, size_t first, size_t ones) {
  const InputArray<unsigned char> bytes(n,
                                        [=](size_t i) { return i >= first && i < first + ones; });
  const InputArray<unsigned> bins(256, [](size_t) { return 0U; });
  launch(bytes.data(), n, bins.data());
  return bins.download()[1];
}

std::string advice_on_bins(Launch launch, size_t n) {
  if (const unsigned count = count_of_ones(launch, n, 0, 0); count != 0)
    return text("bin 1 gets ", count,
                " though every byte is 0: start each counter at 0, and choose it by the byte");
  const std::string weights =
      uneven_weights(n, [=](size_t i) { return count_of_ones(launch, n, i, 1); });
  if (!weights.empty())
    return weights +
           ". Each byte must be loaded by one thread, and each copy of a bin must be added to "
           "`bins`";
  const unsigned all = count_of_ones(launch, n, 0, n);
  if (all == n)
    return "bin 1 is counted right, so look at how a byte chooses its bin, and at whether all 256 "
           "bins are cleared and added up";
  return text("a byte alone counts once, but ", n, " equal ones count as ", all,
              ": an update must add, as atomicAdd does, to a counter that is wide enough");
}

void expect_bins(Task& task, Launch launch, const Data& data, size_t n) {
  Histogram job(data, n, task.seed() + n);
  job.bins.diagnose = [=] { return advice_on_bins(launch, n); };
  task.expect_right(job.bins, {job.bytes}, [&] { job.run(launch); });
  if (n == awkward_size) task.fact(text("checksum for ", n, " bytes"), job.bins.checksum());
}

void expect_histograms(Task& task, Launch launch) {
  for (const size_t n : {4096, 1, 15, 1001}) expect_bins(task, launch, random_bytes, n);
  expect_bins(task, launch, random_bytes, awkward_size);
  expect_bins(task, launch, skewed_bytes, 1024 * task.random(0, 130, 150) + 17);
  expect_bins(task, launch, equal_bytes, 70001);  // more than a 16-bit counter holds
}

// So large that a grid of a fixed size has work for all its blocks.
constexpr size_t counted_size = 1 << 20;

void expect_own_bins(Task& task, Launch launch) {
  expect_histograms(task, launch);
  expect_bins(task, launch, random_bytes, counted_size);
  task.require_technique({uses_several_blocks()});
  const CountMetric sectors =
      for_a_kib(counted_size, "sectors loaded", [](const LineCounts& c) { return c.loads.used; });
  task.expect_accesses(
      {count_at_most("few_atomics", 342, global_atomics(counted_size),
                     "count in shared memory, and give each block far more bytes than it has bins"),
       count_at_most(
           "coalesced", 72, sectors,
           "in each round of the loop, let neighbouring threads take neighbouring bytes")});
}

// 4 lanes to an address are 128 turns. The rest is room for adding up the bins.
void expect_little_contention(Task& task, Launch launch) {
  expect_bins(task, launch, equal_bytes, counted_size);
  task.expect_accesses({count_at_most("contention", 160, turns(counted_size),
                                      "keep at least 8 copies, and choose one by the lane: 4 lanes "
                                      "to a copy make 128 turns a KiB")});
}

void check_global(Task& task) {
  expect_histograms(task, launch_count_global);
  task.expect_technique({uses_threads(1024, 1 << 22, "launch a thread for each byte")});
  if (!task.has_failed())
    expect_bins(task, launch_count_global, random_bytes, size_past_one_blocks_limit);
}

void check_shared(Task& task) { expect_own_bins(task, launch_count_shared); }

void check_spread(Task& task) {
  expect_own_bins(task, launch_count_spread);
  expect_little_contention(task, launch_count_spread);
}

void check_tuned(Task& task) {
  expect_bins(task, launch_count_tuned, random_bytes, counted_size);
  task.require_technique({uses_own_kernels()});
  task.expect_accesses({count_at_most("wide_loads", 9, loads(counted_size),
                                      "load an unsigned or a uint4, and take its bytes apart")});
  expect_own_bins(task, launch_count_tuned);
  expect_little_contention(task, launch_count_tuned);
}

// Returns the speeds of the first and the last rung.
std::pair<Figure, Figure> measure_rungs(Bench& bench, const Data& data) {
  const auto rate = [&](const char* task, const std::string& label, Launch launch, size_t n,
                        CountMetric (*count)(size_t)) {
    const Histogram job(data, n, bench.seed());
    Row row = bench.row(text(task, "_", data.id), label, "GB/s").needs(task).at_size(n);
    return row.verify(job.bins).explained_by(count(n)).gb_per_s(
        static_cast<double>(n), [&] { return kernel_ms([&] { job.run(launch); }); });
  };
  const size_t n = bench.size(), some = std::min<size_t>(n, 1 << 22);
  const bool is_random = &data == &random_bytes;
  const auto in_the_way = is_random ? wavefronts : turns;
  bench.heading(text(size_text(n), " ", data.name));
  const Figure first = rate("global", "global atomics, on " + size_text(some), launch_count_global,
                            some, is_random ? global_atomics : turns);
  rate("shared", "shared bins", launch_count_shared, n, in_the_way);
  rate("spread", "several copies", launch_count_spread, n, in_the_way);
  const Figure last = rate("tuned", "wide loads", launch_count_tuned, n, loads);
  bench.row(text("cub_histogram_", data.id, "_gb_per_s"), "CUB", "GB/s").from_benchmark();
  return {first, last};
}

void measure_histograms(Bench& bench) {
  const auto [global, tuned] = measure_rungs(bench, random_bytes);
  measure_rungs(bench, skewed_bytes);
  const auto [global_on_equal, tuned_on_equal] = measure_rungs(bench, equal_bytes);
  const Figure first = percent(global_on_equal, global), last = percent(tuned_on_equal, tuned);
  if (!first) return;
  bench.explain(text("On equal bytes, global atomics run at ", fixed(*first, 0),
                     "% of their speed on random ones",
                     last ? ", and your last rung at " + fixed(*last, 0) + "%." : "."));
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "11_histogram";
  lab.title = "histogram";
  lab.gpu_size = 1 << 30;
  lab.cpu_size = 1 << 17;
  lab.kernel_seconds_in_checks = 4;
  lab.shows_counts = true;
  lab.tasks = {{"global", "count with global atomics", check_global},
               {"shared", "count in shared memory", check_shared},
               {"spread", "keep the lanes apart on skewed data", check_spread},
               {"tuned", "load several bytes at once", check_tuned, stretch}};
  lab.sections = {measure_histograms};
  lab.modelled_sections = lab.sections;
  return run(lab, argc, argv);
}
