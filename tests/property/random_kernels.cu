// Seeded random kernels get a race exactly when a plain happens-before oracle finds one.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "cudacpu/control.h"

namespace {

constexpr int blocks = 2, block_size = 64, threads = blocks * block_size;
constexpr int cells = 96, steps_a_kernel = 24;

enum Action { load, store, add, sync_block, sync_lanes, signal_block, signal_grid };

// Each thread goes through the steps in order, and does its part of each.
struct Step {
  Action action;
  int first, count;  // the threads that take part; a signal goes from `first` to thread `count`
  bool in_shared;
  bool as_bytes;
  int start, stride;  // in halves of an element, from one thread to the next

  __host__ __device__ bool includes(int thread) const {
    return first <= thread && thread < first + count;
  }
  __host__ __device__ int element_of(int thread) const {
    return (start + (thread - first) * stride / 2) % cells;
  }
};

__device__ int make_access(const Step& step, int* memory, int thread, int value) {
  int* word = memory + step.element_of(thread);
  char* byte = reinterpret_cast<char*>(memory) + step.element_of(thread);
  if (step.action == load) return step.as_bytes ? *byte : *word;
  if (step.action == store) *word = value;
  if (step.action == add) atomicAdd(word, 1 << 24);
  return 0;
}

// Without fences the analysis takes shortcuts, so both kinds of kernel are tried.
template <bool signals>
__global__ void follow(const Step* steps, int count, int* global, int* flags, int* sums) {
  __shared__ int shared[cells];
  const int thread = blockIdx.x * block_size + threadIdx.x;
  for (int i = threadIdx.x; i < cells; i += block_size) shared[i] = 0;
  __syncthreads();
  int sum = 0;
  // Long enough for a second worker to take the other block.
#pragma unroll 1
  for (int i = 0; !signals && i < 200 * count; ++i) sum = sum * 3 + 1;
  for (int i = 0; i < count; ++i) {
    const Step step = steps[i];
    if (step.action == sync_block) {
      __syncthreads();
    } else if (step.action == sync_lanes) {
      if (step.includes(thread)) __syncwarp(~0U >> (32 - step.count) << step.first % 32);
    } else if (step.action < sync_block) {
      if (step.includes(thread))
        sum +=
            make_access(step, step.in_shared ? shared : global, thread, 1 + i * threads + thread);
    } else if (signals && thread == step.first) {
      step.action == signal_grid ? __threadfence() : __threadfence_block();
      atomicExch(flags + i, 1);
    } else if (signals && thread == step.count) {
      while (atomicAdd(flags + i, 0) == 0) {
      }
      __threadfence();
    }
  }
  sums[thread] = sum;
}

// A vector clock for each thread, and every pair of accesses compared.
class Oracle {
 public:
  // Whether the step races with itself or an earlier one.
  bool races_in(const Step& step) {
    ++now_;
    if (step.action < sync_block) return add_accesses(step);
    if (step.action == sync_lanes) synchronise(step.first, step.count);
    for (int block = 0; block < blocks && step.action == sync_block; ++block)
      synchronise(block * block_size, block_size);
    if (step.action < signal_block) return false;
    Knowledge& sender = threads_[step.first];
    if (step.action == signal_grid) sender.fenced_for_grid = sender.known;
    const bool same_block = step.first / block_size == step.count / block_size;
    Knowledge& receiver = threads_[step.count];
    join(receiver.known, same_block ? sender.known : sender.fenced_for_grid);
    receiver.fenced_for_grid = receiver.known;
    return false;
  }

 private:
  using Clock = std::array<int, threads>;  // by thread: its latest step that is known

  struct Knowledge {
    Clock known = {};
    Clock fenced_for_grid = {};
  };

  struct Access {
    int thread, time, word;
    Action action;
  };

  static void join(Clock& clock, const Clock& other) {
    for (int i = 0; i < threads; ++i) clock[i] = std::max(clock[i], other[i]);
  }

  void synchronise(int first, int count) {
    Knowledge all;
    for (int thread = first; thread < first + count; ++thread) {
      join(all.known, threads_[thread].known);
      join(all.fenced_for_grid, threads_[thread].fenced_for_grid);
    }
    std::fill_n(threads_.begin() + first, count, all);
  }

  bool add_accesses(const Step& step) {
    bool races = false;
    for (int thread = step.first; thread < step.first + step.count; ++thread) {
      const int memory = step.in_shared ? 1 + thread / block_size : 0;
      const int word = memory * cells + step.element_of(thread) / (step.as_bytes ? 4 : 1);
      Clock& known = threads_[thread].known;
      known[thread] = now_;
      for (const Access& other : accesses_) {
        const bool conflicts =
            other.word == word && (other.action != step.action || step.action == store);
        races |= conflicts && known[other.thread] < other.time;
      }
      accesses_.push_back({thread, now_, word, step.action});
    }
    return races;
  }

  int now_ = 0;
  std::array<Knowledge, threads> threads_;
  std::vector<Access> accesses_;
};

Step random_step(std::mt19937& random, bool signals) {
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto one_of = [&](std::initializer_list<int> choices) {
    return choices.begin()[random() % choices.size()];
  };
  // A few threads do most of the work, so that signals and parts of warps come to matter.
  const auto a_thread = [&] { return one_of({0, 0, 32, 64}) + one_of({0, 0, 0, 1, 8, 16}); };
  const int roll = below(signals ? 26 : 20);
  const int first = a_thread();
  if (roll >= 20) {
    const int receiver = a_thread();
    return {roll < 22 ? signal_block : signal_grid,
            first,
            receiver == first ? first + 1 : receiver,
            false,
            false,
            0,
            0};
  }
  if (roll == 19) return {sync_block, 0, threads, false, false, 0, 0};
  if (roll >= 15)
    return {sync_lanes, first, std::min(one_of({2, 9, 17, 32, 32}), 32 - first % 32), false, false,
            0,          0};
  const auto action = static_cast<Action>(one_of({load, load, store, store, add}));
  return {action,
          first,
          std::min(one_of({1, 1, 1, 2, 8, 32, 70}), threads - first),
          below(2) == 0,
          action == load && below(5) == 0,
          one_of({0, 0, 1, 15, below(cells)}),
          one_of({0, 1, 2, 2, 2, 4, 34})};
}

// No step races, unless the kernel is to have a race: then one does.
std::vector<Step> random_kernel(std::mt19937& random, bool signals, bool racy) {
  std::vector<Step> steps;
  Oracle oracle;
  const auto racing_from = random() % steps_a_kernel;
  while (steps.size() < steps_a_kernel || racy) {
    const Step step = random_step(random, signals);
    Oracle after = oracle;
    if (after.races_in(step)) {
      // One that races with itself would be too easy.
      if (!racy || steps.size() < racing_from || Oracle().races_in(step)) continue;
      racy = false;
    }
    oracle = after;
    steps.push_back(step);
  }
  return steps;
}

std::vector<cudacpu::Finding> findings_in(const std::vector<Step>& steps, bool signals) {
  Step* on_device = nullptr;
  int* memory = nullptr;
  const size_t bytes = (cells + threads + steps.size()) * sizeof(int);
  cudaMalloc(&on_device, steps.size() * sizeof(Step));
  cudaMalloc(&memory, bytes);
  cudaMemcpy(on_device, steps.data(), steps.size() * sizeof(Step), cudaMemcpyHostToDevice);
  cudaMemset(memory, 0, bytes);
  (signals ? follow<true> : follow<false>)<<<blocks, block_size>>>(
      on_device, static_cast<int>(steps.size()), memory, memory + cells + threads, memory + cells);
  cudaFree(on_device);
  cudaFree(memory);
  return cudacpu::take_findings();
}

TEST(RandomKernels, RaceExactlyWhenTheOracleSays) {
  cudacpu::hold_findings();
  for (unsigned seed = 0; seed < 1200; ++seed) {
    std::mt19937 random(seed);
    const bool signals = seed % 2 == 1;
    const bool racy = seed % 4 >= 2;
    std::vector<cudacpu::Finding> findings;
    cudacpu::with_settings("cores=" + std::to_string(seed % 3), [&] {
      findings = findings_in(random_kernel(random, signals, racy), signals);
    });
    EXPECT_EQ(!findings.empty(), racy) << "seed " << seed;
    for (const cudacpu::Finding& finding : findings)
      EXPECT_EQ(finding.kind, "race") << finding.what;
  }
}

}  // namespace
