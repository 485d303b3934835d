// The driver of lab 13. Your work goes in convolution.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include <cmath>

#include "driver/advice.h"
#include "ladder.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
inline constexpr int radius = 2;

inline constexpr int filter_side = 2 * radius + 1;

struct Images {
  const float* in;
  float* out;
  int height, width;
};

void launch_convolve_plain(Images p, const float* weights);
void set_constant_weights(const float* on_host);
void launch_convolve_tiled(Images p);
void launch_convolve_coarsened(Images p);
void launch_convolve_tuned(Images p);
// END PROTOTYPES

namespace {
using namespace course;

struct Shape {
  int height, width;
};

void convolve(Job& job, decltype(&launch_convolve_plain) launch, Shape shape) {
  const int height = shape.height, width = shape.width;
  const InputArray<float> in(size_t{1} * height * width, random_floats(job.seed()), awkward_size);
  // Each shape has its own weights. None is so small that its term could go missing unseen.
  std::vector<float> on_host(size_t{filter_side} * filter_side);
  const auto random = random_floats(job.seed() + in.size());
  for (size_t i = 0; i < on_host.size(); ++i) on_host[i] = 0.5F + random(i);
  const InputArray<float> weights(on_host.size(), [&](size_t i) { return on_host[i]; });
  set_constant_weights(on_host.data());

  const Convolution right{in, on_host, radius, height, width};
  // The pixels repeat, and so do the answers away from the edges. That makes a large check quick.
  std::vector<double> known(std::min(in.size(), awkward_size));
  OutputArray<float> out(in.size(), [&](size_t i) {
    const int row = static_cast<int>(i) / width, column = static_cast<int>(i) % width;
    if (right.distance_to_edge(row, column) < radius) return right.at(row, column);
    double& answer = known[i % awkward_size];
    return answer != 0 ? answer : answer = right.at(row, column);
  });
  out.name = text("the result for a height of ", height, " and a width of ", width);
  out.columns = width;
  out.tolerance = std::ldexp(26, -24);  // in any order, a term is rounded at most 25 times
  out.diagnose = [&] { return advice_on_convolution(right, out); };
  job.run(out, {in}, [&] { launch({in.data(), out.data(), height, width}, weights.data()); });
}

// Tasks 2 to 4 get no pointer to the weights, so they have only those in constant memory.
template <void (*launch)(Images)>
void without_pointer(Images images, const float* /*weights*/) {
  launch(images);
}

// The widths leave every remainder by 4, which matters to wide loads.
std::vector<Shape> shapes_to_check(const Task& task) {
  const int odd = 4 * task.random(0, 16, 24) + 1;
  return {{64, 64}, {37, odd}, {odd, 38}, {1, 1}, {2, 1031}, {263, 3}, {7, 1036}, {35, 4}};
}

// Whole tiles of any usual size, and rows that start on a sector, which is the fair case.
constexpr Shape counted{128, 256};

constexpr auto sectors =
    for_every(32, "sectors loaded for 32 results", [](auto& c) { return c.loads.used; });
constexpr auto requests = for_every(32, "memory requests for 32 results", [](auto& c) {
  return c.loads.requests + c.stores.requests + c.shared.requests;
});

constexpr auto wide_loads =
    for_every(32, "wide loads for 32 results", [](auto& c) { return c.wide_loads; });

auto ladder() {
  const char* const load_once =
      "load each pixel of the tile and its halo once, with neighbouring threads along a row, and "
      "compute only from shared memory; let a block have at least 32 x 8 or 16 x 16 results";
  Ladder ways(convolve, shapes_to_check);
  ways.rung("plain", "convolve, with a thread for each result", launch_convolve_plain)
      .shown_as("plain", requests)
      .also_at(counted)
      .expects(uses_threads(128 * 256 / 4, 128 * 256 * 8, "launch a thread for each result"))
      .at_most("coalesced", 256, sectors,
               "take the column from threadIdx.x, in a block at least 16 wide");
  ways.rung("tiled", "convolve from a shared tile", without_pointer<launch_convolve_tiled>)
      .shown_as("shared tile", requests)
      .also_at(counted)
      .require(uses_several_blocks())
      .at_most("tile", 20, sectors, load_once);
  ways.rung("coarsened", "give a thread several results",
            without_pointer<launch_convolve_coarsened>)
      .shown_as("several results", requests)
      .also_at(counted)
      .require(uses_several_blocks())
      .at_most("tile", 20, sectors, load_once)
      .at_most(
          "reuse", 18, requests,
          "give a thread 4 or more results in neighbouring rows, read a pixel into a variable, "
          "and add it to every sum that needs it");
  ways.rung("tuned", "use registers and wide loads", without_pointer<launch_convolve_tuned>)
      .as_stretch()
      .shown_as("wide loads", requests)
      .usual_cause_of(
          "misaligned",
          "a wide access must start at a column that 4 divides, or 2 for a float2. If 4 does not "
          "divide the width, most rows start elsewhere, so use task 3's kernel then")
      .also_at(counted)
      .require(uses_several_blocks())
      .at_most("wide_loads", 3.5, requests,
               "give a thread 4 results in each of 2 or more rows, and move them as float4")
      .at_least("wide_loads", 0.2, wide_loads, "load a patch's own 4 columns as one float4")
      .at_most("coalesced", 40, sectors,
               "let neighbouring lanes take neighbouring patches along a row");
  return ways;
}

void measure_convolutions(Bench& bench) {
  const auto side = static_cast<int>(std::min(std::sqrt(bench.size()), 32768.0));
  bench.heading(text("5 x 5 filter on ", side, " x ", side, " pixels"));
  Speeds speed = ladder().rows(bench, [=](size_t) { return Shape{side, side}; });
  bench.row("image_copy_gb_per_s", "a copy of the image", "GB/s").from_benchmark();
  if (const Figure times = ratio(speed["coarsened"], speed["plain"]))
    bench.explain(
        text("Task 3 runs the same arithmetic ", rounded(*times), "x as fast as task 1."));
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "13_convolution";
  lab.title = "convolution";
  lab.gpu_size = 1 << 26;  // the pixels of one image
  lab.cpu_size = 1 << 16;
  lab.kernel_seconds_in_checks = 4;
  ladder().add_to(lab);
  lab.time_and_model({measure_convolutions});
  return run(lab, argc, argv);
}
