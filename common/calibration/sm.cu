// What an SM's instructions cost: at full load, and for a warp on its own.
#include "calibration/stopwatch.h"

namespace course::model {
namespace {

enum class Step {
  fma,
  logic,
  multiply,
  fp64,
  special,
  shuffle,
  shared,
  shared_atomic,
  shared_float_atomic,
  barrier
};

constexpr int steps_a_round = 64;
constexpr int most_threads = 1024;

// Each chain's step needs the result of the one before. `zero` keeps the compiler from folding.
template <Step step, int chains>
__global__ void run_chains(int* out, int zero, int rounds) {
  __shared__ int words[most_threads + chains];
  const int thread = static_cast<int>(threadIdx.x);
  for (int k = 0; k < chains; ++k) words[thread + k] = zero;
  __syncthreads();
  using Value = std::conditional_t<
      step == Step::fp64, double,
      std::conditional_t<step == Step::fma || step == Step::special, float, int>>;
  Value values[chains];
  for (int k = 0; k < chains; ++k) values[k] = static_cast<Value>(zero * (thread + k));
  const auto factor = static_cast<Value>(zero + 1);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < steps_a_round; ++i) {
      for (Value& v : values) {
        if constexpr (step == Step::fma || step == Step::fp64) v = v * factor + 1;
        if constexpr (step == Step::logic) v = static_cast<int>(__funnelshift_l(v, v, factor));
        if constexpr (step == Step::multiply) v = v * v + factor;
        if constexpr (step == Step::special) asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(v));
        if constexpr (step == Step::shuffle) v = __shfl_xor_sync(~0U, v, 1);
        if constexpr (step == Step::shared)
          v = *reinterpret_cast<volatile int*>(reinterpret_cast<char*>(words) + v);
        if constexpr (step == Step::shared_atomic) atomicAdd(&words[thread], zero);
        if constexpr (step == Step::shared_float_atomic)
          atomicAdd(reinterpret_cast<float*>(&words[thread]), 1.0f);
        if constexpr (step == Step::barrier) __syncthreads();
      }
    }
  }
  Value sum = 0;
  for (const Value v : values) sum += v;
  if (zero != 0) *out = static_cast<int>(sum) + words[thread];
}

template <Step step>
double busy_ns(const Card& card) {
  constexpr int chains = 4, warps = most_threads / 32;
  const auto sms = static_cast<unsigned>(card.properties.sms);
  const auto run = [&](int rounds) {
    run_chains<step, chains><<<sms, most_threads>>>(nullptr, 0, rounds);
  };
  return ns_each(100, run) / (steps_a_round * chains * warps);
}

template <Step step>
double wait_ns(int threads = 32) {
  const auto run = [&](int rounds) { run_chains<step, 1><<<1, threads>>>(nullptr, 0, rounds); };
  return ns_each(200, run) / steps_a_round;
}

__global__ void add_to_few_floats(float* out, int rounds) {
  __shared__ float sums[4];
  float* sum = &sums[threadIdx.x % 4];
  if (threadIdx.x < 4) *sum = 0;
  __syncthreads();
  for (int round = 0; round < rounds; ++round) atomicAdd(sum, 1.0f);
  __syncthreads();
  if (out != nullptr) *out = *sum;
}

// For each try. Eight lanes share an address, so a warp needs eight, and other warps get in
// its way as they do in a histogram.
double contested_float_atomic_ns(const Card& card) {
  const auto sms = static_cast<unsigned>(card.properties.sms);
  const auto run = [&](int rounds) {
    add_to_few_floats<<<4 * sms, most_threads / 4>>>(nullptr, rounds);
  };
  return ns_each(50, run) / (8.0 * most_threads / 32);
}

__global__ void do_nothing() {}

template <int sums>
__global__ void count_up(float* out, float step, int rounds) {
  float value = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < sums; ++i) value += step;
  }
  if (value < 0) *out = value;
}

template <int sums>
double round_ns() {
  return ns_each(10000, [](int rounds) { count_up<sums><<<1, 32>>>(nullptr, 1, rounds); });
}

// With so much shared memory that an SM holds one block at a time.
double block_turnover_ns(const Card& card, int threads) {
  const int bytes = static_cast<int>(card.properties.shared_bytes_an_sm * 0.6);
  CUDA_CHECK(cudaFuncSetAttribute(do_nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  const int sms = static_cast<int>(card.properties.sms);
  return ns_each(200, [&](int waves) { do_nothing<<<waves * sms, threads, bytes>>>(); });
}

}  // namespace

void calibrate_sm(Card& card) {
  card.sm.issue = busy_ns<Step::fma>(card);
  card.sm.logic = busy_ns<Step::logic>(card);
  card.sm.multiply = busy_ns<Step::multiply>(card);
  card.sm.fp64 = busy_ns<Step::fp64>(card);
  card.sm.special = busy_ns<Step::special>(card);
  card.sm.shuffle = busy_ns<Step::shuffle>(card);
  card.sm.barrier = busy_ns<Step::barrier>(card);
  card.sm.wavefront = busy_ns<Step::shared>(card);
  card.sm.shared_float_atomic = contested_float_atomic_ns(card);
  card.sm.shared_atomic = busy_ns<Step::shared_atomic>(card);

  Latencies& latency = card.latency;
  latency.arithmetic = wait_ns<Step::fma>();
  latency.fp64 = wait_ns<Step::fp64>();
  latency.special = wait_ns<Step::special>();
  latency.shuffle = wait_ns<Step::shuffle>();
  latency.shared = wait_ns<Step::shared>();
  latency.shared_float_atomic = wait_ns<Step::shared_float_atomic>();
  latency.barrier = wait_ns<Step::barrier>(32 * warps_of_barrier_latency);
  // A long round hides its count and comparison. A short one waits for both, and their predicate.
  latency.branch = at_least_a_little(round_ns<16>() - 15 * latency.arithmetic);
  latency.predicate = at_least_a_little(round_ns<1>() - latency.branch - 2 * latency.arithmetic);

  card.chip.block_start = ns_each(100000, [](int blocks) { do_nothing<<<blocks, 32>>>(); });
  const double small = block_turnover_ns(card, 32), large = block_turnover_ns(card, most_threads);
  latency.block_warp = at_least_a_little((large - small) / 31);
  latency.block = small - latency.block_warp;
}

}  // namespace course::model
