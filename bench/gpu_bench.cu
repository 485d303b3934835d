// The solutions' own tuned code against its peers, in one process. Prints JSON.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#if __has_include(<cub/device/device_transform.cuh>)
#include <cub/device/device_transform.cuh>
#define HAS_CUB_TRANSFORM
#endif

#include "copy_to_last_cache.h"
#include "driver.h"
#include "host_threads.h"
#include "race.h"

// The solutions reuse names, so each gets a namespace. Their headers are included above.
// NOLINTBEGIN(bugprone-suspicious-include)
namespace lab1 {
#include "../solutions/01_devinfo/devinfo.cu"
}
namespace lab4 {
#include "../solutions/04_pinned_vs_pageable/pinned_vs_pageable.cu"
}
namespace lab6 {
#include "../solutions/06_stream_overlap/stream_overlap.cu"
}
namespace lab7 {
#include "../solutions/07_kernel_timing/kernel_timing.cu"
}
namespace lab8 {
#include "../solutions/08_oversubscription/oversubscription.cu"
}
// NOLINTEND(bugprone-suspicious-include)

namespace {
using namespace course;
using Rival = std::function<double()>;

// The largest arrays would take the host longer to fill and check than the whole benchmark.
__global__ void fill_on_device(float* values, size_t n, unsigned seed) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  std::uint64_t bits = (i + 1) * 0x9E3779B97F4A7C15U + seed;
  bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9U * (2 * seed + 1);
  if (i < n) values[i] = static_cast<float>(bits >> 40) / (1 << 24);
}

// Also counts an element after the end that is no longer NaN.
__global__ void count_wrong_sums(Arrays v, size_t n, int* wrong) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i <= n && (i < n ? v.c[i] != v.a[i] + v.b[i] : !isnan(v.c[i]))) atomicAdd(wrong, 1);
}

class DeviceAdd {
 public:
  explicit DeviceAdd(size_t most)
      : a_(Memory::device, most + 64),
        b_(Memory::device, most + 64),
        c_(Memory::device, most + 64) {
    fill_on_device<<<blocks_for(a_.size(), 256), 256>>>(a_.data(), a_.size(), 1);
    fill_on_device<<<blocks_for(b_.size(), 256), 256>>>(b_.data(), b_.size(), 2);
    CUDA_CHECK_LAUNCH();
  }

  Rival rival(const char* name, lab7::Launch launch, size_t n, AddProblem::Offsets offsets) const {
    const Arrays v{a_.data() + offsets[0], b_.data() + offsets[1], c_.data() + offsets[2]};
    const Buffer<int> wrong(Memory::device, 1);
    CUDA_CHECK(cudaMemset(wrong.data(), 0, sizeof(int)));
    c_.poison();
    launch(v, n, nullptr);
    count_wrong_sums<<<blocks_for(n + 1, 256), 256>>>(v, n, wrong.data());
    CUDA_CHECK_LAUNCH();
    require_right(name, wrong.download()[0] == 0 ? "" : text("at ", n, " elements"));
    const size_t batch = std::max<size_t>(1, (size_t{1} << 28) / n);  // about 1 ms a sample
    return [=] {
      const auto launch_all = [&] {
        for (size_t i = 0; i < batch; ++i) launch(v, n, nullptr);
      };
      return kernel_ms(launch_all) / static_cast<double>(batch);
    };
  }

 private:
  Buffer<float> a_, b_, c_;
};

#ifdef HAS_CUB_TRANSFORM
void launch_cub(Arrays v, size_t n, cudaStream_t stream) {
  CUDA_CHECK(cub::DeviceTransform::Transform(cuda::std::make_tuple(v.a, v.b), v.c, n,
                                             cuda::std::plus<float>{}, stream));
}

void bench_ragged_add(Scores& scores) {
  size_t most = 1 << 29;
  while (most > 1 << 22 && 13 * most > free_device_bytes()) most /= 2;
  const DeviceAdd add(most);
  double worst = INFINITY;
  for (size_t size = 1 << 22; size <= most; size *= 2) {
    for (const AddProblem::Offsets offsets : {AddProblem::Offsets{0, 0, 0}, {1, 1, 1}, {1, 2, 3}}) {
      const size_t n = size - 3;
      const auto ms = race(15, {add.rival("the tuned add", lab7::launch_add_tuned, n, offsets),
                                add.rival("CUB", launch_cub, n, offsets)});
      scores.figures.set(text("ragged_", size_text(size), "_offsets_", offsets[0], offsets[1],
                              offsets[2], "_vs_cub"),
                         to_json(ms[1] / ms[0]));
      worst = std::min(worst, ms[1] / ms[0]);
    }
  }
  scores.ratios.set("add_ragged_vs_cub", to_json(worst));
}
#endif

void bench_add(Scores& scores) {
  const size_t n = 1 << 27;
  const DeviceAdd add(n);
  std::vector<Rival> rivals = {add.rival("the tuned add", lab7::launch_add_tuned, n, {})};
#ifdef HAS_CUB_TRANSFORM
  rivals.push_back(add.rival("CUB", launch_cub, n, {}));
#endif
  const auto ms = race(101, rivals);
  const double gb_per_s = 12e-6 * n / ms[0];
  scores.figures.set("add_gb_per_s", to_json(gb_per_s));
  scores.ratios.set("add_vs_peak", to_json(ratio(gb_per_s, peak_gb_per_s_of(0))));
#ifdef HAS_CUB_TRANSFORM
  scores.ratios.set("add_vs_cub", to_json(ms[1] / ms[0]));
  bench_ragged_add(scores);
#else
  scores.skipped.set("add_vs_cub", to_json(text("this toolkit has no cub::DeviceTransform")));
#endif
}

void bench_fma(Scores& scores) {
  const size_t n = 1 << 24;
  const int rounds = 16384;
  AddProblem problem(Memory::device, n, 1);
  const Arrays v = problem.arrays();
  lab1::launch_fma_plain(v.a, v.b, n, rounds);  // lab 1 checks the plain kernel against the host
  CUDA_CHECK(cudaMemcpy(problem.expected.data(), v.b, problem.bytes(), cudaMemcpyDeviceToHost));
  const auto ms =
      race(11, {[&] { return kernel_ms([&] { lab1::launch_fma_tuned(v.a, v.c, n, rounds); }); }});
  require_right("the tuned FMA", problem.mismatch());
  const double tflops = 2e-9 * n * rounds / ms[0];
  scores.figures.set("fma_tflops", to_json(tflops));
  scores.ratios.set("fma_vs_peak", to_json(ratio(tflops, peak_tflops_of(0))));
}

void bench_staged(Scores& scores) {
  const size_t n = 1 << 26;
  const Buffer<float> pageable(Memory::pageable, n), pinned(Memory::pinned, n);
  const Buffer<float> staging(Memory::pinned, n / 4), device(Memory::device, n);
  fill_random(pageable.data(), n, 1);
  fill_random(pinned.data(), n, 1);
  const auto staged = [&] {
    lab4::upload_staged(device.data(), pageable.data(), n, staging.data(), staging.size());
  };
  const auto copy_from = [&](const float* host) {
    return [&device, host] {
      return wall_ms([&] {
        CUDA_CHECK(cudaMemcpy(device.data(), host, device.bytes(), cudaMemcpyHostToDevice));
      });
    };
  };
  device.poison();
  staged();
  require_right("the staged upload", mismatch(device.download().data(), pageable.data(), n));
  const auto ms = race(
      21, {[&] { return wall_ms(staged); }, copy_from(pageable.data()), copy_from(pinned.data())});
  scores.figures.set("staged_gb_per_s", to_json(4e-6 * n / ms[0]));
  scores.figures.set("pageable_gb_per_s", to_json(4e-6 * n / ms[1]));
  scores.figures.set("pinned_gb_per_s", to_json(4e-6 * n / ms[2]));
  scores.ratios.set("staged_vs_pageable", to_json(ms[1] / ms[0]));
  scores.ratios.set("staged_vs_pinned", to_json(ms[2] / ms[0]));
}

// The uploads of a job, with a download of its size beside them that waits for nothing.
void move_both_ways(Arrays host, Arrays device, size_t n, size_t piece_n) {
  static const Stream uploads, downloads;  // so that creating them is not timed
  for (size_t first = 0; first < n; first += piece_n) {
    const Arrays h = host.from(first);
    const size_t bytes = std::min(piece_n, n - first) * sizeof(float);
    CUDA_CHECK(cudaMemcpyAsync(device.a, h.a, bytes, cudaMemcpyHostToDevice, uploads.get()));
    CUDA_CHECK(cudaMemcpyAsync(h.c, device.c, bytes, cudaMemcpyDeviceToHost, downloads.get()));
    CUDA_CHECK(cudaMemcpyAsync(device.b, h.b, bytes, cudaMemcpyHostToDevice, uploads.get()));
  }
}

using Work = std::function<void()>;

// The last of the rungs is the stretch task.
void race_the_link(Scores& scores, const std::string& name, const AddProblem& problem,
                   const Work& floor, const Work& duplex, const std::vector<Work>& rungs) {
  std::vector<Rival> rivals = {[&] { return wall_ms(floor); }, [&] { return wall_ms(duplex); }};
  for (const Work& rung : rungs) {
    problem.poison();
    rung();
    require_right(name, problem.mismatch());
    rivals.emplace_back([&] { return wall_ms(rung); });
  }
  const auto ms = race(21, rivals);
  const double best = *std::min_element(ms.begin() + 2, ms.end());
  scores.figures.set(name + "_floor_ms", to_json(ms[0]));
  scores.figures.set(name + "_duplex_ms", to_json(ms[1]));
  scores.figures.set(name + "_best_ms", to_json(best));
  scores.figures.set(name + "_stretch_ms", to_json(ms.back()));
  scores.ratios.set(name + "_vs_floor", to_json(ms[0] / best));
  scores.ratios.set(name + "_vs_duplex", to_json(ms[1] / ms.back()));
}

void bench_overlap(Scores& scores) {
  const size_t n = 1 << 25;
  const AddProblem problem(Memory::pinned, n, 1);
  const DeviceArrays arrays(n);
  const Arrays host = problem.arrays(), device = arrays.arrays();
  const Stream first, second;
  cudaStream_t streams[2] = {first.get(), second.get()};
  race_the_link(
      scores, "overlap", problem, [&] { upload_inputs(host, device, n); },
      [&] { move_both_ways(host, device, n, n); },
      {[&] { lab6::run_overlapped(host, device, n, 0, 8, streams); },
       [&] { lab6::run_mapped(host, n, 0); }, [&] { lab6::run_tuned(host, device, n, 0); }});
}

void bench_out_of_core(Scores& scores) {
  const size_t n = 1 << 27;
  const AddProblem problem(Memory::pinned, n, 1);
  const Buffer<float> workspace(Memory::device, 3 * n / 8);
  const Arrays host = problem.arrays();
  const size_t third = workspace.size() / 3;
  const Arrays thirds{workspace.data(), workspace.data() + third, workspace.data() + 2 * third};
  race_the_link(
      scores, "out_of_core", problem, [&] { upload_inputs_through(host, n, workspace); },
      [&] { move_both_ways(host, thirds, n, third); },
      {[&] { lab8::add_streamed(host, n, workspace.data(), workspace.size()); },
       [&] { lab8::add_mapped(host, n); },
       [&] { lab8::add_pipelined(host, n, workspace.data(), workspace.size()); }});
}

}  // namespace

int main() {
  return run_benchmarks({bench_add, bench_fma, bench_staged, bench_overlap, bench_out_of_core});
}
