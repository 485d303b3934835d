// The driver of lab 10. Your work goes in reduction.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include <algorithm>
#include <cmath>

#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
void launch_sum_with_race(const float* values, size_t n, float* total);
void launch_sum_serial(const float* values, size_t n, float* total);
void launch_sum_atomic(const float* values, size_t n, float* total);
void launch_sum_tree(const float* values, size_t n, float* total);
void launch_sum_packed(const float* values, size_t n, float* total);
void launch_sum_shuffled(const float* values, size_t n, float* total);
void launch_sum_tuned(const float* values, size_t n, float* total);
// END PROTOTYPES

namespace {
using namespace course;

using Launch = decltype(launch_sum_serial);

struct Sum {
  Sum(size_t n, const std::function<float(size_t)>& value_at)
      : values(n, value_at, awkward_size), total(1, [this](size_t) { return answer; }) {
    values.tally([&](double value, size_t times) { answer += value * static_cast<double>(times); });
    total.name = text("the sum of ", n, n == 1 ? " value" : " values");
    total.starts_at_zero();
  }

  void run(Launch launch) const { launch(values.data(), values.size(), total.data()); }

  double answer = 0;
  InputArray<float> values;
  OutputArray<float> total;
};

CountMetric for_256(size_t n, const std::string& what, std::uint64_t (*of)(const LineCounts&)) {
  return {what + " for 256 values", [=](const LineCounts& counts) {
            return 256 * static_cast<double>(of(counts)) / static_cast<double>(n);
          }};
}

CountMetric atomics(size_t n) {
  return for_256(n, "atomics", [](const LineCounts& c) { return c.atomics.used; });
}

CountMetric global_atomics(size_t n) {
  return for_256(n, "global atomics", [](const LineCounts& c) { return c.global_atomics; });
}

CountMetric wavefronts(size_t n) {
  return for_256(n, "shared wavefronts", [](const LineCounts& c) { return c.shared.used; });
}

CountMetric lone_steps(size_t n) {
  return for_256(n, "steps by a lone thread",
                 [](const LineCounts& c) { return c.lone_instructions; });
}

CountMetric instructions(size_t n) {
  return for_256(n, "warp instructions", [](const LineCounts& c) { return c.instructions; });
}

// The sum of n values that are 0, but for one.
double sum_of_one(Launch launch, size_t n, size_t index, float value) {
  const InputArray<float> values(n, [=](size_t i) { return i == index ? value : 0; });
  const InputArray<float> total(1, [](size_t) { return 0.0f; });
  launch(values.data(), n, total.data());
  return total.download()[0];
}

std::string advice_on_sum(Launch launch, size_t n) {
  if (const double sum = sum_of_one(launch, n, 0, 0); sum != 0)
    return text("even zeros add up to ", sum,
                ": start each sum and each unused slot at 0, and add only values");
  const std::string weights =
      uneven_weights(n, [=](size_t i) { return sum_of_one(launch, n, i, 1); });
  if (!weights.empty())
    return weights + ". Each value must be loaded once, be added at every step, and reach *total";
  if (sum_of_one(launch, n, 0, 1.5) == 1) return "1.5 counts as 1: add up in float, not in int";
  return "each value that was tried alone counts once, so look for a step that overwrites a sum, "
         "or rounds it";
}

void expect_sum(Task& task, Launch launch, Sum& job) {
  job.total.diagnose = [launch, n = job.values.size()] { return advice_on_sum(launch, n); };
  task.expect_right(job.total, {job.values}, [&] { job.run(launch); });
}

// Whole numbers add up exactly in any order, while the sum is below 2^24. So one lost value shows.
void expect_exact_sum(Task& task, Launch launch, size_t n) {
  Sum job(n, random_whole<float>(task.seed() + n, 1, 3));
  expect_sum(task, launch, job);
  if (n == awkward_size) task.fact(text("sum of ", n, " whole numbers"), fixed(job.answer, 0));
}

constexpr size_t counted_size = 1 << 16;

void expect_sums(Task& task, Launch launch) {
  for (const size_t n : {256, 1, 31, 257, 1024 * task.random(0, 9, 20) + 515})
    expect_exact_sum(task, launch, n);
  expect_exact_sum(task, launch, awkward_size);

  // Each of the n adds may round by 2^-24 of the sum.
  Sum fractions(1009, [&](size_t i) { return 0.5f + random_floats(task.seed())(i); });
  fractions.total.tolerance = std::ldexp(1009, -24);
  expect_sum(task, launch, fractions);

  Sum both_signs(999, random_whole<float>(task.seed(), -9, 5));
  expect_sum(task, launch, both_signs);
  expect_exact_sum(task, launch, counted_size);
}

// More values a thread would thin out every count, so until the last task they are for each thread.
size_t busy_threads(const Task& task) {
  size_t threads = 0;
  for (const Operation& launch : calls_of(task.trace().value_or(Trace{}), Op::kernel))
    threads += launch.blocks * launch.threads;
  return std::clamp<size_t>(threads, 1, counted_size);
}

AccessTechnique for_each_thread(const Task& task, const char* id, double bound,
                                CountMetric (*count)(size_t), const char* next_step) {
  const size_t threads = busy_threads(task);
  CountMetric metric = count(threads);
  if (threads < counted_size) metric.unit.replace(metric.unit.rfind("values"), 6, "threads");
  return count_at_most(id, bound, metric, next_step);
}

constexpr const char* one_atomic_a_block =
    "add up a whole block first, and let one thread add that to *total";

AccessTechnique loads_coalesced(size_t n) {
  const CountMetric sectors =
      for_256(n, "sectors loaded", [](const LineCounts& c) { return c.loads.used; });
  return count_at_most("coalesced", 40, sectors,
                       "let neighbouring threads load neighbouring values");
}

void expect_teamwork(Task& task) {
  task.require_technique({uses_several_blocks()});
  task.expect_accesses(
      {for_each_thread(task, "few_atomics", 4, global_atomics, one_atomic_a_block),
       for_each_thread(task, "few_atomics", 16, atomics, one_atomic_a_block),
       count_at_most("together", 192, lone_steps(counted_size),
                     "look for a __syncthreads() inside an if, which every thread must reach, or "
                     "for a loop in which one thread adds up the block"),
       loads_coalesced(counted_size)});
}

void check_serial(Task& task) {
  task.advise_on_race("this task allows no atomic, so launch one block of one thread");
  expect_sums(task, launch_sum_serial);
  const CountMetric any{"atomics",
                        [](const LineCounts& c) { return static_cast<double>(c.atomics.used); }};
  task.expect_accesses(
      {count_at_most("no_atomics", 0, any, "let one thread loop over all the values")});
}

void check_atomic(Task& task) {
  expect_sums(task, launch_sum_atomic);
  task.expect_technique(
      {uses_threads(counted_size / 64, 64 * counted_size, "launch a thread for each value")});
  if (!task.has_failed()) expect_exact_sum(task, launch_sum_atomic, size_past_one_blocks_limit);
}

void check_tree(Task& task) {
  expect_sums(task, launch_sum_tree);
  expect_teamwork(task);
}

void check_packed(Task& task) {
  expect_sums(task, launch_sum_packed);
  expect_teamwork(task);
  task.expect_accesses({for_each_thread(task, "wavefronts", 96, wavefronts,
                                        "at each step let the first threads work, each on its own "
                                        "element and one from the upper half")});
}

void check_shuffled(Task& task) {
  expect_sums(task, launch_sum_shuffled);
  expect_teamwork(task);
  task.expect_accesses(
      {for_each_thread(task, "wavefronts", 16, wavefronts,
                       "add up each warp with shuffles, and store only lane 0's sum")});
}

void check_tuned(Task& task) {
  constexpr size_t n = 1 << 22;  // so large that a grid of a fixed size has to loop
  expect_sums(task, launch_sum_tuned);
  expect_exact_sum(task, launch_sum_tuned, n);
  task.require_technique({uses_own_kernels(), uses_several_blocks()});
  task.expect_accesses(
      {count_at_most("few_atomics", 1, global_atomics(n), one_atomic_a_block), loads_coalesced(n)});
  task.expect_technique({uses_threads(
      1024, n / 4, "give each thread at least 4 values, and keep enough blocks to fill the GPU")});
}

void race_scene() {
  const Sum ones(4000, [](size_t) { return 1.0f; });
  ones.total.reset();
  ones.run(launch_sum_with_race);
  float total = 0;
  CUDA_CHECK(cudaMemcpy(&total, ones.total.data(), sizeof total, cudaMemcpyDeviceToHost));
  printf("the sum of 4000 ones: %g\n", total);
}

void show_race(Bench& bench) {
  bench.heading("The given kernel, with its race");
  bench.row("race", "sum of 4000 ones")
      .at_size(0)
      .skip_if(why_no_scenes(bench.options()))
      .name([&] { return run_scene("race", bench.options()).value("the sum of 4000 ones"); });
}

// The values average 0, so that their sums stay exact at any size.
Figure measure_rung(Bench& bench, const char* task, const std::string& label, Launch launch,
                    size_t n, CountMetric (*count)(size_t)) {
  const Sum job(n, random_whole<float>(bench.seed(), -2, 2));
  Row row = bench.row(task, label, "GB/s").needs(task).at_size(n);
  return row.verify(job.total).explained_by(count(n)).gb_per_s(
      4.0 * static_cast<double>(n), [&] { return kernel_ms([&] { job.run(launch); }); });
}

void measure_sums(Bench& bench) {
  const size_t n = bench.size();
  const size_t few = std::min<size_t>(n, 1 << 16), some = std::min<size_t>(n, 1 << 22);
  bench.heading("Sum of " + size_text(n) + " floats");
  measure_rung(bench, "serial", "one thread, on " + size_text(few), launch_sum_serial, few,
               instructions);
  const Figure atomic = measure_rung(bench, "atomic", "atomics, on " + size_text(some),
                                     launch_sum_atomic, some, atomics);
  const Figure tree = measure_rung(bench, "tree", "tree", launch_sum_tree, n, wavefronts);
  const Figure packed =
      measure_rung(bench, "packed", "packed tree", launch_sum_packed, n, wavefronts);
  const Figure shuffled =
      measure_rung(bench, "shuffled", "shuffles", launch_sum_shuffled, n, wavefronts);
  const Figure tuned =
      measure_rung(bench, "tuned", "several values a thread", launch_sum_tuned, n, atomics);
  bench.row("cub_sum_gb_per_s", "CUB", "GB/s").from_benchmark();

  if (const Figure times = ratio(tree, atomic))
    bench.explain(text("One atomic a block is ", rounded(*times), "x as fast as one a value."));
  if (const Figure share = percent(packed, tree)) {
    bench.explain(text("The packed tree runs at ", fixed(*share, 0),
                       "% of the first one's speed: both wait at a barrier in every round."));
  }
  const Figure times = ratio(tuned, shuffled);
  const Figure share = percent(tuned, peak_gb_per_s_of(bench.device()));
  if (!times || !share) return;
  bench.explain(text("Several values a thread run ", rounded(*times), "x as fast as one, at ",
                     fixed(*share, 0), "% of the memory's peak."));
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "10_reduction";
  lab.title = "reduction";
  lab.gpu_size = 1 << 28;
  lab.cpu_size = 1 << 16;
  lab.kernel_seconds_in_checks = 4;
  lab.shows_counts = true;
  lab.tasks = {{"serial", "avoid the race, with one thread", check_serial},
               {"atomic", "add with atomics", check_atomic},
               {"tree", "add up a block as a tree", check_tree},
               {"packed", "keep the working threads together", check_packed},
               {"shuffled", "add up a warp with shuffles", check_shuffled},
               {"tuned", "give a thread several values", check_tuned, stretch}};
  lab.scenes = {{"race", race_scene}};
  lab.sections = {show_race, measure_sums};
  lab.modelled_sections = {measure_sums};
  return run(lab, argc, argv);
}
