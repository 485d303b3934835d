// The last rung of labs 10, 11, 13 and 14, against CUB or a copy, in one process. Prints JSON.
#include <algorithm>
#include <array>
#include <cmath>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "duel.h"

// The solutions reuse names, so each gets a namespace. Their headers are included above.
// NOLINTBEGIN(bugprone-suspicious-include)
namespace lab10 {
#include "../solutions/10_reduction/reduction.cu"
}
namespace lab11 {
#include "../solutions/11_histogram/histogram.cu"
}
namespace lab13 {
#include "../solutions/13_convolution/convolution.cu"
}
namespace lab14 {
#include "../solutions/14_scan/scan.cu"
}
// NOLINTEND(bugprone-suspicious-include)

namespace {
using namespace course;
std::string cub_version() {
  return text("CUB ", CUB_MAJOR_VERSION, ".", CUB_MINOR_VERSION, ".", CUB_SUBMINOR_VERSION);
}

// CUB's calls first say how much scratch memory they need. That is allocated outside the timer.
template <class Call>
double fight_cub(Scores& scores, const Duel& duel, const AnyOutput& output,
                 const Launches& solution, Call call) {
  size_t bytes = 0;
  CUDA_CHECK(call(nullptr, bytes));
  const Buffer<char> scratch(Memory::device, bytes);
  return fight(scores, duel, output, solution, [&] { CUDA_CHECK(call(scratch.data(), bytes)); });
}

// The library sets its result, where these labs add to one. So clearing it is part of their time.
Launches after_clearing(DeviceRegion result, const Launches& solution) {
  return [=] {
    CUDA_CHECK(cudaMemsetAsync(const_cast<void*>(result.data), 0, result.bytes));
    solution();
  };
}

void bench_reduction(Scores& scores) {
  constexpr int n = 1 << 28;
  const InputArray<float> values(n, random_whole<float>(1, -2, 2), awkward_size);
  double sum = 0;
  values.tally([&](double value, size_t times) { sum += value * static_cast<double>(times); });
  const OutputArray<float> total(1, [&](size_t) { return sum; });
  const double ratio = fight_cub(
      scores, {"sum_gb_per_s", "cub", 4e-9 * n, 101}, total,
      after_clearing(total, [&] { lab10::launch_sum_tuned(values.data(), n, total.data()); }),
      [&](void* scratch, size_t& bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, values.data(), total.data(), n);
      });
  scores.set_ratio("reduce_vs_cub", ratio, cub_version());
}

double race_histogram(Scores& scores, const std::string& kind,
                      const std::function<unsigned char(size_t)>& byte_at) {
  constexpr int n = 1 << 30;
  const InputArray<unsigned char> data(n, byte_at, awkward_size);
  std::array<unsigned, 256> counts{};
  data.tally([&](unsigned char byte, size_t times) { counts[byte] += times; });
  const OutputArray<unsigned> bins(256, [&](size_t bin) { return counts[bin]; });
  return fight_cub(
      scores, {"histogram_" + kind + "_gb_per_s", "cub", 1e-9 * n, 51}, bins,
      after_clearing(bins, [&] { lab11::launch_count_tuned(data.data(), n, bins.data()); }),
      [&](void* scratch, size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, data.data(), bins.data(), 257, 0,
                                                   256, n);
      });
}

void bench_histogram(Scores& scores) {
  const auto any_byte = random_whole<unsigned char>(1, 0, 255);
  const double random = race_histogram(scores, "random", any_byte);
  const double skewed = race_histogram(
      scores, "skewed", [&](size_t i) { return mix(2, i) % 8 == 0 ? any_byte(i) : 0; });
  const double equal = race_histogram(scores, "equal", [](size_t) { return 200; });
  scores.set_ratio("histogram_vs_cub", random, cub_version());
  scores.set_ratio("histogram_worst_vs_cub", std::min({random, skewed, equal}), cub_version());
}

void bench_scan(Scores& scores) {
  constexpr int n = 1 << 28;
  const InputArray<int> values(n, random_whole<int>(1, 0, 9), awkward_size);
  std::vector<double> of_a_period(awkward_size);
  for (size_t i = 0; i < awkward_size; ++i)
    of_a_period[i] = values[i] + (i > 0 ? of_a_period[i - 1] : 0);
  const OutputArray<int> sums(n, [&](size_t i) {
    const size_t periods = i / awkward_size;
    return static_cast<double>(periods) * of_a_period.back() + of_a_period[i % awkward_size];
  });
  const Buffer<int> scratch(Memory::device, n / 16 + 4096);
  const double ratio = fight_cub(
      scores, {"scan_gb_per_s", "cub", 8e-9 * n, 101}, sums,
      [&] { lab14::launch_scan_tuned(values.data(), n, sums.data(), scratch.data()); },
      [&](void* room, size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(room, bytes, values.data(), sums.data(), n);
      });
  scores.set_ratio("scan_vs_cub", ratio, cub_version());
}

// The peer only moves the bytes, which no convolution can do without.
void bench_convolution(Scores& scores) {
  constexpr int side = 8192, radius = lab13::radius, filter_side = lab13::filter_side;
  const InputArray<float> in(size_t{side} * side, random_floats(1), awkward_size);
  std::array<float, size_t{filter_side} * filter_side> weights{};
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = 0.5F + random_floats(2)(i);
  lab13::set_constant_weights(weights.data());
  const std::vector<float> pixels = in.download();
  OutputArray<float> out(in.size(), [&](size_t i) {
    double sum = 0;
    for (int tap = 0; tap < filter_side * filter_side; ++tap) {
      const size_t row = i / side + tap / filter_side - radius,
                   column = i % side + tap % filter_side - radius;
      if (row < side && column < side) sum += double{weights[tap]} * pixels[row * side + column];
    }
    return sum;
  });
  out.tolerance = std::ldexp(26, -24);
  const OutputArray<float> copy(in.size(), [&](size_t i) { return pixels[i]; });
  const Launches solution = [&] {
    lab13::launch_convolve_tuned({in.data(), out.data(), side, side});
  };
  const Launches peer = [&] {
    CUDA_CHECK(cudaMemcpyAsync(copy.data(), in.data(), in.size() * sizeof(float),
                               cudaMemcpyDeviceToDevice));
  };
  verify("the convolution", out, solution);
  verify("the copy", copy, peer);
  const auto ms = race(101, {[&] { return kernel_ms(solution); }, [&] { return kernel_ms(peer); }});
  scores.figures.set("convolution_gb_per_s", to_json(8e-6 * side * side / ms[0]));
  scores.figures.set("image_copy_gb_per_s", to_json(8e-6 * side * side / ms[1]));
  scores.set_ratio("convolution_vs_copy", ms[1] / ms[0],
                   text("CUDA ", CUDART_VERSION / 1000, ".", CUDART_VERSION / 10 % 100));
}

}  // namespace

int main() {
  return run_benchmarks({bench_reduction, bench_histogram, bench_convolution, bench_scan});
}
