// The driver of lab 12. Your work goes in matmul.cu.
// HOST CODE ONLY: the CPU backend builds this without nvcc. Delete this line to add a kernel.
#include <cmath>

#include "driver.h"

// BEGIN PROTOTYPES: scripts/lab derive copies them from the solution.
struct Product {
  const float* a;
  const float* b;
  float* c;
  int m, n, k;
};

void launch_multiply_plain(Product p);
void launch_multiply_coalesced(Product p);
void launch_multiply_tiled(Product p);
void launch_multiply_tuned(Product p);
// END PROTOTYPES

namespace {
using namespace course;

using Launch = decltype(launch_multiply_plain);

// The rows of a and the columns of b repeat after a prime number of them, so that the host can
// afford to check every element of a large product.
class Matrices {
 public:
  Matrices(int m, int n, int k, std::uint64_t seed)
      : m_(m),
        n_(n),
        k_(k),
        a(size_t{1} * m * k, random_floats(seed), period * k),
        b(size_t{1} * k * n,
          [=](size_t i) { return random_floats(seed + 1)(i / n * period + i % n % period); }),
        c(size_t{1} * m * n,
          [this](size_t i) { return answer_[i / n_ % period * period + i % n_ % period]; }) {
    c.name = text("the product for m = ", m, ", n = ", n, ", k = ", k);
    c.columns = n;
    c.tolerance = std::ldexp(k + 1, -24);  // each step may round by 2^-24 of the sum
    if (platform::has_data()) work_out_answer();
  }

  void run(Launch launch) const { launch({a.data(), b.data(), c.data(), m_, n_, k_}); }
  double flop() const { return 2.0 * m_ * n_ * k_; }

  CountMetric intensity() const {
    return {"FLOP a byte loaded", [flop = flop()](const LineCounts& counts) {
              return flop / (32 * static_cast<double>(counts.loads.used));
            }};
  }

 private:
  static constexpr size_t period = 43;

  void work_out_answer() {
    const size_t rows = std::min<size_t>(m_, period), columns = std::min<size_t>(n_, period);
    std::vector<double> row_of_b(columns);
    for (size_t i = 0; i < static_cast<size_t>(k_); ++i) {
      for (size_t column = 0; column < columns; ++column) row_of_b[column] = b[i * n_ + column];
      for (size_t row = 0; row < rows; ++row) {
        const double factor = a[row * k_ + i];
        for (size_t column = 0; column < columns; ++column)
          answer_[row * period + column] += factor * row_of_b[column];
      }
    }
  }

  int m_, n_, k_;
  std::vector<double> answer_ = std::vector<double>(period * period);

 public:
  InputArray<float> a, b;
  OutputArray<float> c;
};

constexpr int counted_k = 64;

// Returns the intensity of the last product, which is the one that is counted.
CountMetric expect_products(Task& task, Launch launch, int side) {
  const int odd = 2 * task.random(0, 20, 40) + 1;
  const int shapes[][3] = {
      {32, 32, 32}, {32, 32, 96}, {32, 32, odd}, {37, 53, odd}, {1, 1, 1},
      {131, 5, 3},  {3, 259, 33}, {132, 68, 20}, {128, 256, 5}, {side, side, counted_k}};
  CountMetric intensity;
  for (const auto& [m, n, k] : shapes) {
    Matrices job(m, n, k, task.seed() + k);
    if (m == 32 && k == odd) job.c.name += " (but not for k = 32 or 96, which fill whole tiles)";
    task.expect_right(job.c, {job.a, job.b}, [&] { job.run(launch); });
    intensity = job.intensity();
  }
  return intensity;
}

void check_plain(Task& task) {
  expect_products(task, launch_multiply_plain, 64);
  task.expect_technique({uses_threads(64, 1 << 18, "launch a thread for each element of c")});
}

void check_coalesced(Task& task) {
  const CountMetric intensity = expect_products(task, launch_multiply_coalesced, 128);
  task.expect_accesses(
      {count_at_least("intensity", 0.3, intensity,
                      "take the column from threadIdx.x, in a block at least 16 wide")});
}

void check_tiled(Task& task) {
  const CountMetric intensity = expect_products(task, launch_multiply_tiled, 128);
  task.expect_accesses({count_at_least(
      "intensity", 3, intensity,
      "use tiles of at least 16 x 16, load them along their rows, and multiply only from them")});
}

void check_tuned(Task& task) {
  constexpr int side = 256;
  const CountMetric intensity = expect_products(task, launch_multiply_tuned, side);
  task.expect_technique(
      {uses_threads(128, side * side / 4, "let each thread compute 2 x 2 results or more")});
  task.expect_accesses({count_at_least(
      "intensity", 7, intensity,
      "let a block compute at least 32 x 32 results, and load its tiles along their rows")});
  const CountMetric shared_requests{
      "shared-memory requests for each FMA of a warp", [](const LineCounts& counts) {
        return static_cast<double>(counts.shared.requests) / (side * side * counted_k / 32.0);
      }};
  task.expect_accesses({count_at_most("reuse", 1.15, shared_requests,
                                      "for each step along k, read a few values of a and of b into "
                                      "variables, and multiply every pair")});
}

void measure_products(Bench& bench) {
  const auto side = static_cast<int>(std::min(std::sqrt(bench.size()), 32768.0));
  const Matrices job(side, side, side, bench.seed());
  const auto rate = [&](const char* task, const char* label, Launch launch) {
    Row row = bench.row(task, label, "TFLOPS").needs(task).verify(job.c);
    return row.explained_by(job.intensity())
        .time([&] { return kernel_ms([&] { job.run(launch); }); },
              [&](double ms) { return job.flop() / ms / 1e9; });
  };
  bench.heading(text("Product of ", side, " x ", side, " matrices"));
  const Figure plain = rate("plain", "plain", launch_multiply_plain);
  const Figure coalesced = rate("coalesced", "coalesced", launch_multiply_coalesced);
  rate("tiled", "shared tiles", launch_multiply_tiled);
  const Figure tuned = rate("tuned", "register tiles", launch_multiply_tuned);
  bench.row("cublas_matmul_tflops", "cuBLAS", "TFLOPS").from_benchmark();
  bench.draw_roofline(job.intensity());

  if (const Figure times = ratio(coalesced, plain)) {
    const std::string gain =
        *times > 1.1 ? text("Coalescing runs the same arithmetic ", rounded(*times), "x as fast.")
                     : "Task 2 gains nothing: is your task 1 coalesced already?";
    bench.explain(gain + " A rung above the roof gets its bytes from the caches.");
  }
  if (const Figure share = percent(tuned, peak_tflops_of(bench.device())))
    bench.explain(text("Your last rung reaches ", fixed(*share, 0), "% of the FP32 peak."));
}

}  // namespace

int main(int argc, char** argv) {
  LabSpec lab;
  lab.name = "12_matmul";
  lab.title = "matrix product";
  lab.gpu_size = 1 << 24;  // the elements of one matrix
  lab.cpu_size = 1 << 16;  // so that large tiles are full, and count as they do at any size
  lab.repeats = 5;
  lab.kernel_seconds_in_checks = 4;
  lab.shows_counts = true;
  lab.tasks = {{"plain", "multiply, with a thread for each result", check_plain},
               {"coalesced", "coalesce the loads", check_coalesced},
               {"tiled", "multiply from shared tiles", check_tiled},
               {"tuned", "give a thread several results", check_tuned, stretch}};
  lab.sections = {measure_products};
  lab.modelled_sections = lab.sections;
  return run(lab, argc, argv);
}
