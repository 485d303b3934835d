// The driver of lab 14. Your work goes in scan.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include "driver/jobs.h"
#include "driver/judges.h"

namespace {

constexpr size_t counted_size = 1 << 17;
// Over 1024 tiles of 4096 values, so that one block cannot scan their totals in one go.
constexpr size_t many_tiles = (1 << 22) + 9001;

// The sums of the one with large values are more than a float holds exactly.
std::vector<Shape> shapes_to_check(const Task& task) {
  const size_t odd = 1024 * task.random(0, 33, 40) + 514;
  return {{1024},         {1},           {33}, {1025}, {odd, -9, 5}, {20011, 1, 99999},
          {awkward_size}, {counted_size}};
}

// All values are kept, or none, or some.
std::vector<Shape> shapes_to_compact(const Task& task) {
  const size_t odd = 1024 * task.random(0, 9, 20) + 514;
  return {{33, -3, 3},   {1},           {1, -9, 0},           {4097},
          {1025, -1, 0}, {odd, -99, 1}, {awkward_size, -9, 9}};
}

constexpr auto wavefronts =
    for_every(256, "shared wavefronts for 256 values", [](auto& c) { return c.shared.used; });
constexpr auto loaded =
    for_every(256, "sectors loaded for 256 values", [](auto& c) { return c.loads.used; });
constexpr auto stored =
    for_every(256, "sectors stored for 256 values", [](auto& c) { return c.stores.used; });
constexpr auto traffic = for_every(1, "bytes loaded and stored for a value",
                                   [](auto& c) { return 32 * (c.loads.used + c.stores.used); });
constexpr auto instructions =
    for_every(256, "warp instructions for 256 values", [](auto& c) { return c.instructions; });
constexpr auto shuffles =
    for_every(256, "shuffles for 256 values", [](auto& c) { return c.shuffles; });
constexpr auto lone_steps =
    for_every(256, "instructions that run with only one lane of their warp, for 256 values",
              [](auto& c) { return c.lone_instructions; });

template <class Rung>
void teamwork(Rung& rung) {
  rung.require(uses_own_kernels())
      .require(uses_several_blocks())
      .at_most("together", 192, lone_steps,
               "look for a __syncthreads() inside an if, which every thread must reach, or for a "
               "loop in which one thread does the work of all")
      .at_most("few_steps", 6000, instructions,
               "double the distance in each round: no thread should loop over all earlier values");
}

constexpr const char* side_by_side =
    "let neighbouring threads take neighbouring values, or neighbouring fours, and keep partial "
    "sums out of global memory";

auto of_pieces() {
  Ladder ways(scan_pieces, shapes_to_check);
  ways.rung("shared", "scan a piece with no race", launch_scan_shared)
      .shown_as("shared memory", wavefronts, 1 << 26)
      .usual_cause_of("unwritten",
                      "with two buffers, a thread that adds nothing in a round must still copy its "
                      "element across")
      .with(teamwork)
      .at_most("coalesced", 40, loaded, side_by_side)
      .at_most("rounds", 0, shuffles, "do the rounds in shared memory: shuffles are for task 2");
  ways.rung("shuffled", "scan a piece with shuffles", launch_scan_shuffled)
      .shown_as("shuffles", wavefronts, 1 << 26)
      .with(teamwork)
      .at_most("coalesced", 40, loaded, side_by_side)
      .at_most("wavefronts", 40, wavefronts,
               "scan each warp with shuffles, and store only its last lane's sum")
      .at_least("shuffles", 1, shuffles, "scan each warp with __shfl_up_sync");
  return ways;
}

auto of_whole_arrays() {
  Ladder ways(scan_whole, shapes_to_check);
  ways.rung("passes", "scan any length, in three passes", launch_scan_in_passes)
      .shown_as("three passes", traffic)
      .with(teamwork)
      .at_most("coalesced", 80, loaded, side_by_side)
      .also_at({many_tiles})
      .require(has_no_lone_thread())
      .at_most("linear", 80, loaded,
               "scan the totals once, in a pass of their own, so that no tile adds up all those "
               "before it");
  ways.rung("tuned", "scan in one pass, by looking back", launch_scan_tuned)
      .as_stretch()
      .shown_as("one pass", traffic)
      .advises_on_race(
          "touch the board only with post and peek, and put __syncthreads() between a store to "
          "shared memory and another thread's load")
      .first(looks_back)
      .expects(reads_in_one_pass(counted_size))
      .require(uses_own_kernels())
      .require(uses_several_blocks())
      .at_most("coalesced", 48, stored, side_by_side)
      .require(clears_its_board())
      .then(posts_twice_with_a_ticket);
  return ways;
}

auto of_compaction() {
  Ladder ways(compact, shapes_to_compact);
  ways.rung("compact", "keep the positive values, in order", launch_compact)
      .shown_as("compaction", traffic, 1 << 26)
      .usual_cause_of("device-pointer-on-host",
                      "`count` is device memory too, so store it from a kernel")
      .usual_cause_of("out-of-bounds",
                      "`kept` holds only the values above 0, and 0 is not one. A value's place is "
                      "the scan of the marks, which are 1 or 0, less 1 for its own mark")
      .with(teamwork);
  return ways;
}

void race_scene() {
  constexpr size_t n = 4 * size_t{piece_size};
  const InputArray<int> ones(n, [](size_t) { return 1; }), sums(n, [](size_t) { return 0; });
  launch_scan_with_race(ones.data(), n, sums.data());
  const std::vector<int> got = sums.download();
  int wrong = 0;
  for (size_t i = 0; i < n; ++i) wrong += got[i] != static_cast<int>(i % piece_size + 1) ? 1 : 0;
  printf("wrong sums of 4096: %d\n", wrong);
}

void show_race(Bench& bench) {
  bench.heading("The given kernel, with its race");
  bench.row("race", "wrong sums of 4096")
      .at_size(0)
      .skip_if(why_no_scenes(bench.options()))
      .name([&] { return run_scene("race", bench.options()).value("wrong sums of 4096"); });
}

// The values average 0, so that their sums fit in an int at any size.
Shape shape_of(size_t n) { return {n, -9, 9}; }

void measure_scans(Bench& bench) {
  bench.heading(text("Scan of each piece of ", piece_size, " ints"));
  of_pieces().rows(bench, shape_of);
  bench.heading("Scan of " + size_text(bench.size()) + " ints");
  Speeds speed = of_whole_arrays().rows(bench, shape_of);
  bench.row("cub_scan_gb_per_s", "CUB", "GB/s").from_benchmark();

  const Figure times = ratio(speed["tuned"], speed["passes"]);
  const Figure share = percent(speed["tuned"], peak_gb_per_s_of(bench.device()));
  if (!times || !share) return;
  bench.explain(text("One pass runs ", rounded(*times), "x as fast as three, at ", fixed(*share, 0),
                     "% of the memory's peak."));
}

void measure_compaction(Bench& bench) {
  bench.heading("Keeping the positive ints, which are about half");
  of_compaction().rows(bench, shape_of);
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "14_scan";
  lab.title = "scan";
  lab.gpu_size = 1 << 28;
  lab.cpu_size = 1 << 17;
  lab.kernel_seconds_in_checks = 4;
  of_pieces().add_to(lab);
  of_whole_arrays().add_to(lab);
  of_compaction().add_to(lab);
  std::swap(lab.tasks[3], lab.tasks[4]);  // the stretch task comes last
  lab.scenes = {{"race", race_scene}};
  lab.sections = {show_race};
  lab.time_and_model({measure_scans});
  lab.sections.push_back(measure_compaction);  // its stores follow the data, which the model lacks
  return run(lab, argc, argv);
}
