// The driver of lab 15. Your work goes in softmax.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include "driver/scores.h"
#include "ladder.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
struct Softmax {
  const float* in;
  float* out;
  int rows, columns;
};

void launch_softmax_by_thread(Softmax s);
void launch_softmax_by_block(Softmax s);
void launch_softmax_online(Softmax s);
void launch_softmax_tuned(Softmax s);
// END PROTOTYPES

namespace {
using namespace course;

struct Shape {
  int rows, columns;
};

using Launch = void (*)(Softmax);
using Ways = Ladder<Launch, Shape>;

void softmax(Job& job, Launch launch, Shape shape) {
  const std::uint64_t seed = job.seed() + shape.columns;
  const auto solve = [&](const Problem& problem) {
    launch({problem.in.data(), problem.out.data(), shape.rows, shape.columns});
  };
  // The table has ordinary scores, of which no term underflows.
  Problem problem(seed, shape.rows, shape.columns, job.variant.empty() ? nullptr : &kinds[0]);
  problem.out.may_overflow = true;
  problem.out.diagnose = [&] { return advice_on_softmax(seed, shape.rows, shape.columns, solve); };
  job.run(problem.out, {problem.in}, [&] { solve(problem); });
}

// Lengths that 4 divides and lengths that it does not, since a launch may choose its kernel by
// that.
std::vector<Shape> shapes_to_check(const Task& task) {
  const int odd = 2 * task.random(0, 300, 500) + 1;
  return {{5, 64},   {1, 1},     {37, 3},    {43, 100}, {11, 132},
          {21, odd}, {10, 1030}, {10, 2052}, {5, 4100}, {5, 9001}};
}

constexpr Shape usual_rows{8, 4096};
constexpr Shape long_rows{4, 70004};  // too long for a block's registers or its shared memory

// A sector holds 8 floats, so coalesced loads give 1 for each pass over the scores.
constexpr auto loaded = for_every(8, "floats loaded a score", [](auto& c) { return c.loads.used; });
constexpr auto stored =
    for_every(8, "floats stored a score", [](auto& c) { return c.stores.used; });

Technique spreads_rows() {
  const Technique usual = uses_several_blocks();
  return {usual.id, [=](const Trace& trace) {
            Verdict flaw = usual.judge(trace);
            if (flaw) flaw->next_step = "launch a block for each row, whose threads share that row";
            return flaw;
          }};
}

void shares_rows(Ways::Rung& rung) {
  rung.also_at(usual_rows)
      .require(spreads_rows())
      .at_most("stores", 2.5, stored, "let neighbouring threads store neighbouring results");
}

void two_passes(Ways::Rung& rung) {
  rung.also_at(long_rows).at_most(
      "two_passes", 2.5, loaded,
      "find the maximum and the sum in one loop, in which neighbouring threads load neighbouring "
      "scores. Load each score into a variable once, and use that for both");
}

Ways ladder() {
  const char* const only_whole_fours =
      "guard each index by the row's length. A float4 fits only if 4 divides the length of a row, "
      "which then holds columns / 4 of them. "
      "For other lengths, use task 3's kernel";
  Ways ways(softmax, shapes_to_check);
  ways.rung("thread", "give each row a thread", launch_softmax_by_thread)
      .shown_as("a thread a row", loaded)
      .advises_on_race(
          "two threads share a row, or their rows overlap: row r starts at r * columns, and r is "
          "the thread's number in the grid")
      .also_at({1500, 5})
      .expects(uses_threads(1024, 1 << 22, "launch a thread for each row"));
  ways.rung("block", "give each row a block", launch_softmax_by_block)
      .shown_as("a block a row", loaded)
      .with(shares_rows)
      .at_most("coalesced", 4.5, loaded,
               "in each pass, start a block's threads side by side, and step by blockDim.x");
  ways.rung("online", "find the maximum and the sum in one pass", launch_softmax_online)
      .shown_as("online", loaded)
      .with(shares_rows)
      .with(two_passes);
  ways.rung("tuned", "keep the row in registers", launch_softmax_tuned)
      .as_stretch()
      .shown_as("in registers", loaded)
      .usual_cause_of("misaligned", only_whole_fours)
      .usual_cause_of("out-of-bounds", only_whole_fours)
      .with(shares_rows)
      .at_most(
          "one_pass", 1.25, loaded,
          "load a thread's scores into a local array, and make all three passes over that. This is "
          "counted on rows of exactly 4096, so check which kernel your launch chooses for those")
      .with(two_passes);
  return ways;
}

Speeds measure_on(Bench& bench, int columns, const std::string& name) {
  const auto rows = static_cast<int>(std::max<size_t>(bench.size() / columns, 1));
  bench.heading(text(rows, rows == 1 ? " row of " : " rows of ", columns, " scores"));
  Speeds speeds = ladder().rows(bench, [=](size_t) { return Shape{rows, columns}; }, text(columns));
  bench.row(text("torch_", name, "_gb_per_s"), "PyTorch", "GB/s").from_benchmark();
  return speeds;
}

void measure_softmax(Bench& bench) {
  Speeds speed = measure_on(bench, 4096, "softmax");
  measure_on(bench, 128, "softmax_short");
  measure_on(bench, 65536, "softmax_long");
  if (const Figure share = percent(speed["tuned"], peak_gb_per_s_of(bench.device())))
    bench.explain(
        text("Task 4 reaches ", fixed(*share, 0), "% of the peak bandwidth on rows of 4096."));
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "15_softmax";
  lab.title = "softmax";
  lab.gpu_size = 1 << 26;
  lab.cpu_size = 1 << 17;
  lab.kernel_seconds_in_checks = 4;
  ladder().add_to(lab);
  lab.time_and_model({measure_softmax});
  return run(lab, argc, argv);
}
