// The driver of lab 16. Your work goes in tensor_cores.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
// USES SM_90A: for an H100 or an H200, the lab's file is also built with that card's own
// instructions.
#include <cuda_fp16.h>

#include <cmath>

#include "driver/advice.h"
#include "ladder.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
struct Product {
  const half* a;
  const half* b;
  float* c;
  int m, n, k;
};

void launch_multiply_halves(Product p);
void launch_multiply_fragments(Product p);
void launch_multiply_tiles(Product p);
void launch_multiply_in_stages(Product p);
bool can_run_wgmma();
void launch_multiply_by_warpgroups(Product p);
// END PROTOTYPES

namespace {
using namespace course;

struct Shape {
  int m, n, k;
};

float as_half(double value) { return __half2float(__float2half(static_cast<float>(value))); }

constexpr const char* on_strides =
    "The stride of a fragment is the row length of the array that it moves to or from: k in a and "
    "b, n in c, and in a shared tile its width with the padding. Check each tile's offsets too";
constexpr const char* on_boxes =
    "load_box takes a row and then a column, which counts along k, and a box outside the matrix "
    "gives zeros. Check each warpgroup's rows of the tile and of c too";

void multiply(Job& job, void (*launch)(Product), Shape shape) {
  // The rows of a and of b repeat, so that the host can check all of a large product.
  constexpr size_t period = 43;
  const size_t m = shape.m, n = shape.n, k = shape.k;
  const auto halves = [&](size_t seed) {
    return [of = random_floats(job.seed() + k + seed)](size_t i) { return __float2half(of(i)); };
  };
  const InputArray<half> a(m * k, halves(0), period * k), b(n * k, halves(1), period * k);
  const Factors factors{a, b, m, n, k};
  std::vector<double> known(period * period);
  OutputArray<float> c(m * n, [&](size_t at) {
    const size_t row = at / n % period, column = at % n % period;
    double& sum = known[row * period + column];
    return sum != 0 ? sum : sum = factors.sum(row, column, 0, k);
  });
  c.name = text("the product for m = ", m, ", n = ", n, ", k = ", k);
  c.columns = n;
  c.tolerance = std::ldexp(k + 1, -22);  // tensor cores cut bits off, where an FMA rounds
  c.diagnose = [&] {
    return advice_on_product(factors, c,
                             launch == launch_multiply_by_warpgroups ? on_boxes : on_strides);
  };
  job.flop = 2.0 * shape.m * shape.n * shape.k;
  job.run(c, {a, b}, [&] { launch({a.data(), b.data(), c.data(), shape.m, shape.n, shape.k}); });
}

CountMetric instructions(const Work& work) {
  return {"instructions of a warp for 4096 multiply-adds", [flop = work.flop](const LineCounts& c) {
            return static_cast<double>(c.instructions) * 4096 / (flop / 2);
          }};
}

CountMetric intensity(const Work& work) {
  return {"FLOP a byte loaded", [flop = work.flop](const LineCounts& counts) {
            return flop / (32 * static_cast<double>(counts.loads.used));
          }};
}

Metric share_of_products(const char* unit, PlainCount count) {
  return [=](const Work& work) -> CountMetric {
    return {unit, [count, flop = work.flop](const LineCounts& counts) {
              return 100 * static_cast<double>(counts.*count) / (flop / 2);
            }};
  };
}

CountMetric by_copy_engine(const Work& /*work*/) {
  return {"% of the loaded bytes by the copy engine", [](const LineCounts& counts) {
            return 100 * static_cast<double>(counts.bulk_sectors) /
                   static_cast<double>(counts.loads.used);
          }};
}

using Ways = Ladder<void (*)(Product), Shape>;

void on_tensor_cores(Ways::Rung& rung) {
  rung.also_at({256, 256, 64})
      .at_least(
          "tensor", 100,
          share_of_products("% of the products on tensor cores", &LineCounts::tensor_products),
          "make every product on the tensor cores")
      .also_at({512, 256, 128})
      .also_at({256, 512, 320});
}

void from_shared_tiles(Ways::Rung& rung) {
  rung.at_least("intensity", 30, intensity,
                "let a block compute at least 64 x 64 results, and load its tiles along their rows")
      .expects(avoids_bank_conflicts(1.5, "pad each row of a tile by 8 halves, which is 16 bytes"));
}

// With few SMs, a block that stays for several tiles has to.
void right_on_three_sms(Task& task, const Work& /*work*/) {
  task.on_other_device("a GPU with 3 SMs", "sms=3", [&] {
    Job job(task);
    multiply(job, launch_multiply_by_warpgroups, {2304, 512, 64});
  });
}

Ways ladder() {
  const Metric overlapped =
      share_of_products("% of the products beside a copy", &LineCounts::overlapped_products);
  Ways ways(multiply, [](const Task&) { return std::vector<Shape>{}; });
  ways.rung("halves", "multiply halves, and add floats", launch_multiply_halves)
      .shown_as("halves, with no tensor cores", instructions, 1 << 20)
      .also_at({1, 1, 1})
      .also_at({37, 53, 71})
      .also_at({259, 3, 5})
      .also_at({64, 64, 64})
      .expects(uses_threads(64, 1 << 18, "launch a thread for each element of c"));
  ways.rung("fragments", "multiply fragments with wmma", launch_multiply_fragments)
      .shown_as("wmma from global memory", instructions)
      .with(on_tensor_cores)
      .expects(uses_threads(1024, 1 << 20, "launch a warp for each 16 x 16 results"));
  ways.rung("tiles", "load the fragments from shared tiles", launch_multiply_tiles)
      .shown_as("shared tiles", intensity)
      .advises_on_race(
          "a round needs two calls of __syncthreads(): one after its loads, and one after its "
          "products, before the next round refills the tiles. And no two threads may fill the same "
          "place, nor two warps store the same results: add the warp's own row and column")
      .usual_cause_of("misaligned", "a tile's padding must be 8 halves, which is 16 bytes")
      .usual_cause_of("unwritten",
                      "the padding of a tile is never written, so pass its width with the padding "
                      "wherever it is asked for")
      .with(on_tensor_cores)
      .with(from_shared_tiles);
  ways.rung("stages", "fill the next tiles meanwhile", launch_multiply_in_stages)
      .shown_as("asynchronous stages", overlapped)
      .advises_on_race(
          "begin each round with __pipeline_wait_prior(stages - 2) and then __syncthreads(), "
          "commit in every round, and refill only the stage of the round before")
      .with(on_tensor_cores)
      .with(from_shared_tiles)
      .at_least(
          "overlap", 50, overlapped,
          "start the next stage's copies before you multiply, and wait for them only after that");
  ways.rung("warpgroups", "feed wgmma by the copy engine", launch_multiply_by_warpgroups)
      .as_stretch()
      .skipped_if([]() -> std::string {
        return can_run_wgmma() ? "" : "wgmma needs an H100 or an H200, and a build for sm_90a";
      })
      .shown_as("wgmma and the copy engine", instructions)
      .usual_cause_of(
          "race",
          "finish_products is the wait for wgmma, and a stage's `full` is the wait for its copies")
      .with(on_tensor_cores)
      .at_least("wgmma", 100,
                share_of_products("% of the products by wgmma", &LineCounts::warpgroup_products),
                "multiply with start_product, from hopper.h")
      .at_least("copy_engine", 90, by_copy_engine, "fill the tiles with load_box, from hopper.h")
      .at_least("overlap", 50, overlapped,
                "keep several stages, and start to fill the next before you multiply")
      .then(right_on_three_sms);
  return ways;
}

// The error of one long sum of products, in millionths of it. The host rounds as a GPU would.
double error_of_sum(std::uint64_t seed, bool has_half_inputs, bool has_half_sum) {
  double exact = 0;
  float sum = 0;
  for (size_t i = 0; i < 4096; ++i) {
    const float x = random_floats(seed)(i), y = random_floats(seed + 1)(i);
    exact += double{x} * y;
    sum = has_half_inputs ? std::fma(as_half(x), as_half(y), sum) : std::fma(x, y, sum);
    if (has_half_sum) sum = as_half(sum);
  }
  return 1e6 * std::fabs(sum - exact) / exact;
}

void measure_errors(Bench& bench) {
  bench.heading("The largest error of 100 sums of 4096 products, worked out on the host");
  const auto row = [&](const char* id, const char* label, bool has_half_inputs, bool has_half_sum) {
    bench.row(id, label, "millionths").at_size(0).count([&] {
      double largest = 0;
      for (std::uint64_t seed = 0; seed < 200; seed += 2)
        largest = std::max(largest, error_of_sum(seed, has_half_inputs, has_half_sum));
      return largest;
    });
  };
  row("error_of_floats", "floats", false, false);
  row("error_of_half_inputs", "halves, added as floats", true, false);
  row("error_of_half_sums", "halves, added as halves", true, true);
}

void measure_products(Bench& bench) {
  const auto square = [](size_t elements) {
    const int side = std::clamp(static_cast<int>(std::sqrt(elements)) / 256, 1, 128) * 256;
    return Shape{side, side, side};
  };
  const int side = square(bench.size()).m;
  bench.heading(text("Product of ", side, " x ", side, " matrices"));
  Speeds speed = ladder().rows(bench, square);
  bench.row("cublas_tensor_tflops", "cuBLAS", "TFLOPS").from_benchmark();
  if (const Figure times = ratio(speed["stages"], peak_tflops_of(bench.device())))
    bench.explain(text("Task 4 runs at ", rounded(*times),
                       "x the FP32 peak, which was the ceiling of lab 12."));
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "16_tensor_cores";
  lab.title = "tensor cores";
  lab.gpu_size = 1 << 24;  // the elements of one matrix
  lab.cpu_size = 1 << 16;
  lab.repeats = 9;
  lab.kernel_seconds_in_checks = 8;
  ladder().add_to(lab);
  lab.time_and_model({measure_errors, measure_products});
  return run(lab, argc, argv);
}
