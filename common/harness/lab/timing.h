// One sample of time, and the summary of many.
#pragma once

#include <algorithm>
#include <vector>

#include "event_timer.h"
#include "harness/platform/platform.h"

namespace course {

// By events on the default stream.
template <class Work>
double event_ms(Work work) {
  EventTimer timer;
  timer.start();
  work();
  return timer.stop_ms();
}

// Set while a run is verified or counted, which must launch exactly once.
inline bool is_examined_run = false;

// An untimed launch first keeps the GPU busy while the timed one is queued, so the time that the
// host takes to launch stays out of the sample.
template <class Launch>
double kernel_ms(Launch&& launch) {
  EventTimer timer;
  if (!is_examined_run) launch();
  timer.start();
  launch();
  return timer.stop_ms();
}

// By the host's clock, whatever is still queued afterwards.
template <class Work>
double host_ms(Work work) {
  const double start = platform::host_clock_ms();
  work();
  return platform::host_clock_ms() - start;
}

// By the host's clock, from an idle GPU to an idle GPU, so work on any stream counts.
template <class Work>
double wall_ms(Work work) {
  CUDA_CHECK(cudaDeviceSynchronize());
  return host_ms([&] {
    work();
    CUDA_CHECK(cudaDeviceSynchronize());
  });
}

struct Summary {
  double median;
  double spread;  // the middle half's range over the median
};

inline Summary summarize(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const auto quantile = [&](double share) {
    const double position = share * static_cast<double>(samples.size() - 1);
    const auto below = static_cast<std::size_t>(position);
    const std::size_t above = std::min(below + 1, samples.size() - 1);
    return samples[below] +
           (samples[above] - samples[below]) * (position - static_cast<double>(below));
  };
  const double median = quantile(0.5);
  return {median, median > 0 ? (quantile(0.75) - quantile(0.25)) / median : 0};
}

}  // namespace course
