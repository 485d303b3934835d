// What the CPU backend's launch and checks cost, against a plain loop.
#include "driver.h"
#include "race.h"

using namespace course;

void add_unchecked(Arrays v, size_t n);

__global__ void add(Arrays v, size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) v.c[i] = v.a[i] + v.b[i];
}

void add_by_kernel(Arrays v, size_t n) {
  add<<<blocks_for(n, 256), 256>>>(v, n);
  CUDA_CHECK_LAUNCH();
}

void add_by_loop(Arrays v, size_t n) {
  for (size_t i = 0; i < n; ++i) v.c[i] = v.a[i] + v.b[i];
}

int main() {
  const size_t n = 1 << 24;
  const AddProblem on_device(Memory::device, n, 1), on_host(Memory::pageable, n, 1);
  const auto rival = [](const AddProblem& problem, void (*add_all)(Arrays, size_t)) {
    return [&problem, add_all] {
      problem.poison();
      const double ms = wall_ms([&] { add_all(problem.arrays(), n); });
      require_right("the add", problem.mismatch());
      return ms;
    };
  };
  const std::vector<double> ms =
      race(5, {rival(on_device, add_by_kernel), rival(on_host, add_by_loop),
               rival(on_host, add_unchecked)});
  Scores scores;
  scores.ratios.set("add_time_vs_loop_same_flags", to_json(ms[0] / ms[1]));
  scores.ratios.set("add_time_vs_loop_unchecked", to_json(ms[0] / ms[2]));
  scores.figures.set("add_cpu_ms", to_json(ms[0]));
  scores.print("CPU backend");
}
