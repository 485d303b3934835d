// What the caches, the card's memory and atomics cost.
#include <numeric>
#include <random>

#include "calibration/stopwatch.h"

namespace course::model {
namespace {

constexpr int threads = 256;
constexpr int loads_a_thread = 4;
constexpr size_t bytes_a_block = sizeof(float4) * threads * loads_a_thread;
constexpr unsigned words_a_line = 32;

__global__ void stream_kernel(const float4* from, float4* to, unsigned blocks_a_pass) {
  const size_t first = size_t{blockIdx.x % blocks_a_pass} * threads * loads_a_thread + threadIdx.x;
  float4 values[loads_a_thread];
  for (size_t k = 0; k < loads_a_thread; ++k) {
    const auto seed = static_cast<float>(first + k);
    values[k] = from != nullptr ? __ldcg(from + first + k * threads) : float4{seed, 1, 2, 3};
  }
  for (size_t k = 0; k < loads_a_thread; ++k) {
    const float4 v = values[k];
    if (to != nullptr || v.x + v.y + v.z + v.w == -1) to[first + k * threads] = v;
  }
}

enum class Touch { cached_load, load, store, atomic, float_atomic };

// Lanes are `stride` words apart, and the addresses wrap around at `words`, a power of two.
template <Touch touch>
__global__ void touch_words(float* memory, unsigned words, unsigned stride, int rounds) {
  unsigned at = (blockIdx.x * blockDim.x + threadIdx.x) * stride;
  const unsigned step = (gridDim.x * blockDim.x + 32) * stride;
  float sum = 0;
#pragma unroll 8
  for (int round = 0; round < rounds; ++round, at += step) {
    float* word = memory + (at & (words - 1));
    if (touch == Touch::cached_load) sum += __ldca(word);
    if (touch == Touch::load) sum += __ldcg(word);
    if (touch == Touch::store) __stcg(word, 1.0f);
    if (touch == Touch::atomic) atomicAdd(reinterpret_cast<int*>(word), round);
    if (touch == Touch::float_atomic) atomicAdd(word, 1.0f);
  }
  if (sum == -1) *memory = sum;
}

// For each request of a warp.
template <Touch touch>
double request_ns(const Memory& memory, size_t bytes, unsigned stride, double sms, int rounds) {
  const auto blocks = static_cast<unsigned>(sms);
  const auto words = static_cast<unsigned>(bytes / sizeof(float));
  const auto run = [&](int count) {
    touch_words<touch><<<blocks, 1024>>>(memory.as<float>(), words, stride, count);
  };
  return ns_each(rounds, run) / (32.0 * blocks);
}

// Constant offsets, so that no arithmetic on addresses competes with the loads.
__global__ void reread(float* memory, int rounds) {
  float sum = 0;
  for (int round = 0; round < rounds; ++round) {
    const float* row = memory + threadIdx.x + size_t{words_a_line} * (round % 2);
    for (size_t k = 0; k < 32; ++k) sum += __ldca(row + k * words_a_line);
  }
  if (sum == -1) *memory = sum;
}

__global__ void chase(unsigned* memory, int steps, bool through_l1) {
  unsigned at = memory[1];
  if (through_l1) {
    for (int step = 0; step < steps; ++step) at = __ldca(memory + at);
  } else {
    for (int step = 0; step < steps; ++step) at = __ldcg(memory + at);
  }
  memory[1] = at;  // the next run goes on from here, to lines that no cache has
}

double sector_ns(const float4* from, float4* to, size_t bytes) {
  const int passes = static_cast<int>(2 * largest_bytes / bytes);
  return ns_each(passes, [&](int count) { stream_through(from, to, bytes, count); }) *
         sector_bytes / static_cast<double>(bytes);
}

// The largest ring of lines that is read at much less than L2's latency.
double l1_capacity(const Card& card, const Memory& memory) {
  constexpr size_t step = 16 << 10;
  size_t bytes = step;
  while (bytes < 64 * step &&
         chase_ns(memory.as<unsigned>(), bytes + step, true) < card.latency.l2 / 2)
    bytes += step;
  return static_cast<double>(bytes);
}

Curve l2_misses(const Card& card, const Memory& memory) {
  Curve curve;
  for (const double share : {0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1.0, 1.25, 1.5, 2.0}) {
    const size_t bytes =
        static_cast<size_t>(share * card.properties.l2_bytes) / bytes_a_block * bytes_a_block;
    const double extra = sector_ns(memory.as(), nullptr, std::min(bytes, 2 * largest_bytes)) -
                         card.chip.l2_read_sector;
    curve.bytes.push_back(static_cast<double>(bytes));
    curve.values.push_back(
        std::clamp(extra / (card.chip.read_sector - card.chip.l2_read_sector), 0.0, 1.0));
  }
  return curve;
}

}  // namespace

void stream_through(const float4* from, float4* to, size_t bytes, int passes) {
  const auto blocks = static_cast<unsigned>(bytes / bytes_a_block);
  stream_kernel<<<blocks * passes, threads>>>(from, to, blocks);
}

double chase_ns(unsigned* memory, size_t bytes, bool through_l1) {
  std::vector<unsigned> words(bytes / sizeof(unsigned));
  std::vector<unsigned> order(words.size() / words_a_line);
  std::iota(order.begin(), order.end(), 0);
  // In a random order within each stretch, so that neither prefetching nor page tables show.
  constexpr size_t stretch = 1 << 14;
  std::minstd_rand random(order.size());
  for (size_t first = 0; first < order.size(); first += stretch)
    std::shuffle(&order[first], order.data() + std::min(first + stretch, order.size()), random);
  for (size_t i = 0; i < order.size(); ++i)
    words[size_t{order[i]} * words_a_line] = order[(i + 1) % order.size()] * words_a_line;
  words[1] = order[0] * words_a_line;
  CUDA_CHECK(cudaMemcpy(memory, words.data(), bytes, cudaMemcpyDefault));
  stream_through(reinterpret_cast<float4*>(memory), nullptr, bytes);  // a copy leaves nothing in L2
  return ns_each(4096, [&](int steps) { chase<<<1, 1>>>(memory, steps, through_l1); });
}

void calibrate_memory(Card& card) {
  const Memory memory(Memory::on_device, 2 * largest_bytes);
  float4* const low = memory.as();
  float4* const high = low + largest_bytes / bytes_a_block * threads * loads_a_thread;
  const double sms = card.properties.sms;
  size_t in_l2 = 1 << 16;
  while (static_cast<double>(in_l2) * 8 <= card.properties.l2_bytes) in_l2 *= 2;
  constexpr size_t in_l1 = 16 << 10;

  card.sm.l1_request =
      ns_each(200, [&](int rounds) { reread<<<1, 1024>>>(memory.as<float>(), rounds); }) / 1024;
  // 33 words apart: each lane has a line of its own, and a bank too.
  card.sm.l1_line = request_ns<Touch::cached_load>(memory, in_l1, 33, 1, 500) / 32;
  card.sm.l2_sector = request_ns<Touch::load>(memory, in_l2, 8, 1, 200) / 32;

  ChipCosts& chip = card.chip;
  chip.l2_read_sector = sector_ns(low, nullptr, in_l2);
  chip.l2_write_sector = sector_ns(nullptr, low, in_l2);
  chip.l2_read_line = request_ns<Touch::load>(memory, in_l2, 32, sms, 100) / 32;
  chip.l2_write_line = request_ns<Touch::store>(memory, in_l2, 32, sms, 100) / 32;
  chip.read_sector = sector_ns(low, nullptr, 2 * largest_bytes);
  chip.write_sector = sector_ns(nullptr, low, 2 * largest_bytes);
  chip.turnaround =
      at_least_a_little(sector_ns(low, high, largest_bytes) - chip.read_sector - chip.write_sector);
  chip.scattered_read = request_ns<Touch::load>(memory, 2 * largest_bytes, 32, sms, 60) / 32;
  chip.scattered_write = request_ns<Touch::store>(memory, 2 * largest_bytes, 32, sms, 60) / 32;
  chip.atomic_sector = request_ns<Touch::atomic>(memory, in_l2, 32, sms, 20) / 32;
  chip.atomic_in_turn = request_ns<Touch::atomic>(memory, sizeof(float), 1, sms, 4) / 32;
  chip.float_atomic_in_turn =
      request_ns<Touch::float_atomic>(memory, sizeof(float), 1, sms, 4) / 32;
  chip.l2_misses = l2_misses(card, memory);

  card.latency.l1 = chase_ns(memory.as<unsigned>(), in_l1, true);
  // So long that few lines are read twice: a second read finds a line in the nearer half of L2.
  card.latency.l2 = chase_ns(memory.as<unsigned>(), in_l2, false);
  card.latency.memory = chase_ns(memory.as<unsigned>(), largest_bytes, false);
  chip.l1_bytes = l1_capacity(card, memory);
}

}  // namespace course::model
