// The ways in which the calibration takes a time. All give nanoseconds.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include "lab.h"
#include "model/card.h"

namespace course::model {

void calibrate_sm(Card& card);
void calibrate_memory(Card& card);
void calibrate_link(Card& card);
void calibrate_calls(Card& card);

// A difference of two times can come out below zero, and a card file holds none such.
inline double at_least_a_little(double ns) { return std::max(ns, 1e-6); }

// After one run to warm up.
template <class Sample>
double median_of(int samples, Sample sample) {
  sample();
  std::vector<double> values(samples);
  for (double& value : values) value = sample();
  std::sort(values.begin(), values.end());
  return values[samples / 2];
}

template <class Work>
double host_ns(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

// From an idle card to an idle card.
template <class Work>
double wall_ns(Work work, int samples = 7) {
  return median_of(samples, [&] {
    CUDA_CHECK(cudaDeviceSynchronize());
    return host_ns([&] {
      work();
      CUDA_CHECK(cudaDeviceSynchronize());
    });
  });
}

// Keeps the default stream busy for a few milliseconds, so that the host gets ahead of the card.
void hold_the_card();

// The card's own time for work that is all queued before it starts.
template <class Work>
double card_ns(Work work) {
  EventTimer timer;
  return median_of(5, [&] {
    hold_the_card();
    timer.start();
    work();
    CUDA_CHECK_LAUNCH();
    return 1e6 * timer.stop_ms();
  });
}

// What one more of `count` things takes. Every fixed cost drops out.
template <class Work>
double ns_each(int count, Work work) {
  return at_least_a_little(card_ns([&] { work(2 * count); }) - card_ns([&] { work(count); })) /
         count;
}

template <class Measure>
Curve curve_of(size_t smallest, size_t largest, size_t step, Measure measure) {
  Curve curve;
  for (size_t bytes = smallest; bytes <= largest; bytes *= step) {
    curve.bytes.push_back(static_cast<double>(bytes));
    curve.values.push_back(at_least_a_little(measure(bytes)));
  }
  return curve;
}

constexpr size_t largest_bytes = size_t{256} << 20;

// Memory that holds no zeros, since a card can be faster on those.
class Memory {
 public:
  enum Place { on_device, pinned };

  Memory(Place place, size_t bytes) : place_(place) {
    CUDA_CHECK(place == pinned ? cudaMallocHost(&data_, bytes) : cudaMalloc(&data_, bytes));
    CUDA_CHECK(cudaMemset(data_, 0x3d, bytes));
  }
  ~Memory() { (void)(place_ == pinned ? cudaFreeHost(data_) : cudaFree(data_)); }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  template <class T = float4>
  T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  Place place_;
  void* data_ = nullptr;
};

// Reads `from` and writes `to`, 16 bytes a lane; either may be null. Passes over `bytes` repeat.
void stream_through(const float4* from, float4* to, size_t bytes, int passes = 1);

// The wait for each load of a chain through `bytes`, with one load in each line.
double chase_ns(unsigned* memory, size_t bytes, bool through_l1);

}  // namespace course::model
