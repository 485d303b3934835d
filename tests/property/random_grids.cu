// Seeded kernels give the same findings, results and footprints on any number of cores as they do
// when they are not screened at all.
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "cudacpu/control.h"

namespace {

constexpr int blocks = 9, block_size = 64, threads = blocks * block_size;
constexpr int buffers = 3, cells = 4 * threads, shared_cells = 2 * block_size;

enum Action { load, load_pair, store, store_byte, copy, add, ticket, print, sync_block, actions };

struct Step {
  Action action;
  int memory;  // a buffer, or past those, one of two shared arrays
  int first, end;
  int start, by_thread, by_block;
};

struct Memories {
  float* of[buffers];
};

__global__ void follow(const Step* steps, int count, Memories global, float* sums, int rounds) {
  __shared__ __align__(8) float first[shared_cells], second[shared_cells];
  const int thread = blockIdx.x * block_size + threadIdx.x;
  // Long enough for the other workers to start, and of unequal length, so that they overtake.
  float sum = 1;
#pragma unroll 1
  for (int i = 0; i < rounds * (1 + blockIdx.x % 3); ++i) sum = sum * 0.5F + 1.1F * thread;
  first[threadIdx.x] = first[threadIdx.x + block_size] = second[threadIdx.x] = sum;
  __syncthreads();
  for (int i = 0; i < count; ++i) {
    const Step step = steps[i];
    if (step.action == sync_block) __syncthreads();
    if (thread < step.first || thread >= step.end) continue;
    const bool is_shared = step.memory >= buffers;
    float* memory = !is_shared ? global.of[step.memory] : step.memory == buffers ? first : second;
    const int index = (step.start + threadIdx.x * step.by_thread + blockIdx.x * step.by_block) %
                      (is_shared ? shared_cells : cells);
    float* at = memory + index;
    if (step.action == load) sum += *at;
    if (step.action == load_pair) sum += reinterpret_cast<const float2*>(memory)[index / 2].y;
    if (step.action == store) *at = sum + 1;
    if (step.action == store_byte) reinterpret_cast<char*>(memory)[index] = static_cast<char>(i);
    if (step.action == copy) *at = global.of[0][thread];
    if (step.action == add) atomicAdd(at, sum * 0.37F);
    if (step.action == ticket) sum += atomicAdd(at, 0.1F);
    if (step.action == print && threadIdx.x == 0) printf("%d at %lld\n", thread, clock64() % 1000);
  }
  sums[thread] = sum;
}

__global__ void read_all(const float* memory, float* sums) {
  for (int i = threadIdx.x; i < cells; i += blockDim.x) sums[threadIdx.x] += memory[i];
}

std::vector<Step> random_steps(std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto one_of = [&](std::initializer_list<int> choices) {
    return choices.begin()[random() % choices.size()];
  };
  std::vector<Step> steps(1 + below(5));
  for (Step& step : steps) {
    const int first = one_of({0, 0, 0, below(threads)});
    const int by_thread = one_of({1, 1, 1, 2, 3, 0});
    step = {
        static_cast<Action>(one_of({load, store, add, sync_block, below(actions), below(actions)})),
        below(buffers + 2),
        first,
        one_of({threads, threads, first + 1, first + 70}),
        one_of({0, 0, 0, 1, block_size}),
        by_thread,
        one_of({1, 1, 1, 1, 0}) * block_size * by_thread};
    // Threads often come back to the bytes that they have just touched.
    if (&step != steps.data() && below(3) == 0) {
      const Step before = (&step)[-1];
      step = {step.action,  before.memory,    step.first,     step.end,
              before.start, before.by_thread, before.by_block};
    }
  }
  return steps;
}

struct Outcome {
  std::string findings, printed;
  std::vector<unsigned> values;
  std::vector<long> footprint;
  bool is_clean = false;
};

void add_findings(Outcome& outcome) {
  for (const cudacpu::Finding& finding : cudacpu::take_findings())
    outcome.findings += finding.where + finding.what + finding.fix + "\n";
}

Outcome run(unsigned seed) {
  std::mt19937 random(seed);
  const std::vector<Step> steps = random_steps(random);
  Step* on_device = nullptr;
  Memories global{};
  float* sums = nullptr;
  cudaMalloc(&on_device, steps.size() * sizeof(Step));
  cudaMemcpy(on_device, steps.data(), steps.size() * sizeof(Step), cudaMemcpyHostToDevice);
  for (float** memory : {global.of, global.of + 1, global.of + 2, &sums}) {
    cudaMalloc(memory, cells * sizeof(float));
    const size_t filled = memory == &sums || random() % 4 != 0 ? cells : random() % threads;
    cudaMemset(*memory, 0x3c, filled * sizeof(float));
  }

  Outcome outcome;
  course::Trace trace;
  testing::internal::CaptureStdout();
  cudacpu::record_into(&trace, false);
  follow<<<blocks, block_size>>>(on_device, static_cast<int>(steps.size()), global, sums, 1100);
  cudacpu::record_into(nullptr, false);
  cudaDeviceSynchronize();
  outcome.printed = testing::internal::GetCapturedStdout();
  add_findings(outcome);
  outcome.is_clean = outcome.findings.empty();

  const course::KernelEffects& effects = *trace.at(0).effects;
  for (float* memory : {global.of[0], global.of[1], global.of[2], sums}) {
    const auto start = reinterpret_cast<std::uintptr_t>(memory);
    for (const auto* ranges : {&effects.read, &effects.written}) {
      for (const auto& [begin, end] : *ranges) {
        if (begin - start < cells * sizeof(float))
          outcome.footprint.insert(outcome.footprint.end(),
                                   {long(begin - start), long(end - start)});
      }
      outcome.footprint.push_back(-1);
    }
    // This one finds what is left unwritten.
    if (outcome.is_clean && memory != sums) read_all<<<1, 32>>>(memory, sums);
    add_findings(outcome);
    const size_t known = outcome.values.size();
    outcome.values.resize(known + cells);
    cudaDeviceSynchronize();
    cudaMemcpy(&outcome.values[known], memory, cells * sizeof(float), cudaMemcpyDeviceToHost);
    if (memory != sums) cudaFree(memory);
  }
  cudaFree(sums);
  cudaFree(on_device);
  return outcome;
}

TEST(RandomGrids, TheNumberOfCoresChangesNothing) {
  constexpr unsigned seeds = 300;
  cudacpu::hold_findings();
  unsigned clean = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    std::vector<Outcome> outcomes;
    for (const char* cores : {"cores=0", "cores=1", "cores=5"})
      cudacpu::with_settings(cores, [&] { outcomes.push_back(run(seed)); });
    clean += outcomes[0].is_clean ? 1 : 0;
    for (const Outcome& outcome : outcomes) {
      ASSERT_EQ(outcome.findings, outcomes[0].findings) << "seed " << seed;
      ASSERT_EQ(outcome.printed, outcomes[0].printed) << "seed " << seed;
      ASSERT_EQ(outcome.footprint, outcomes[0].footprint) << "seed " << seed;
      ASSERT_TRUE(outcome.values == outcomes[0].values) << "seed " << seed;
    }
  }
  EXPECT_GT(clean, seeds / 4);
  EXPECT_LT(clean, seeds * 3 / 4);
}

}  // namespace
