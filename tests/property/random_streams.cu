// Random programs of streams, events and accesses. The backend must report a race exactly when a
// plain graph of happens-before edges says that there is one.
#include <gtest/gtest.h>

#include <bitset>
#include <random>
#include <vector>

#include "cudacpu/control.h"
#include "lab.h"

namespace {

constexpr int stream_count = 4;  // the default stream, two blocking ones, and a non-blocking one
constexpr int non_blocking = 3;
constexpr int event_count = 2;
constexpr int bytes = 48;
constexpr int steps = 24;

using Ancestors = std::bitset<steps>;  // the steps that happen before a point, itself included

struct Touch {
  int step, first, count;
  bool writes;
};

class Oracle {
 public:
  Ancestors queue(int step, int stream) {
    Ancestors before = host_ | tails_[stream];
    for (int other = 0; other < stream_count; ++other) {
      const bool one_is_default = stream == 0 || other == 0;
      if (one_is_default && stream != non_blocking && other != non_blocking)
        before |= tails_[other];
    }
    return tails_[stream] = before.set(step);
  }
  void record(int step, int stream, int event) { events_[event] = queue(step, stream); }
  void wait(int step, int stream, int event) {
    tails_[stream] = queue(step, stream) | events_[event];
  }
  void sync_event(int event) { host_ |= events_[event]; }
  void sync_stream(int step, int stream) { host_ |= stream == 0 ? queue(step, 0) : tails_[stream]; }

  bool device_races(const Touch& touch, int stream) {
    const bool racing = races(touch, queue(touch.step, stream));
    touches_.push_back(touch);
    return racing;
  }
  bool host_races(const Touch& touch) const { return races(touch, host_); }

 private:
  bool races(const Touch& touch, const Ancestors& before) const {
    for (const Touch& other : touches_) {
      const bool overlap =
          touch.first < other.first + other.count && other.first < touch.first + touch.count;
      if (overlap && (touch.writes || other.writes) && !before[other.step]) return true;
    }
    return false;
  }

  Ancestors host_, tails_[stream_count], events_[event_count];
  std::vector<Touch> touches_;
};

__host__ __device__ void touch_byte(volatile char* byte, bool writes) {
  if (writes) {
    *byte = 1;
  } else {
    [[maybe_unused]] const char value = *byte;
  }
}

__global__ void touch_bytes(char* first, bool writes) { touch_byte(first + threadIdx.x, writes); }

struct Tally {
  int races = 0, clean = 0;
};

void run_program(unsigned seed, Tally& tally) {
  std::mt19937 random(seed);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  char* data = nullptr;
  cudaStream_t streams[stream_count] = {};
  cudaEvent_t events[event_count];
  CUDA_CHECK(cudaMallocHost(&data, bytes));
  memset(data, 0, bytes);
  for (int i = 1; i < stream_count; ++i) {
    CUDA_CHECK(
        cudaStreamCreateWithFlags(&streams[i], i == non_blocking ? cudaStreamNonBlocking : 0));
  }
  for (cudaEvent_t& event : events) CUDA_CHECK(cudaEventCreate(&event));

  Oracle oracle;
  bool racing = false;
  for (int step = 0; step < steps && !racing; ++step) {
    const int stream = below(stream_count), event = below(event_count), action = below(12);
    const Touch touch{step, below(bytes - 8), 1 + below(8), below(2) == 0};
    if (action < 3) {
      touch_bytes<<<1, touch.count, 0, streams[stream]>>>(data + touch.first, touch.writes);
      racing = oracle.device_races(touch, stream);
    } else if (action == 3) {
      CUDA_CHECK(cudaMemsetAsync(data + touch.first, 0, touch.count, streams[stream]));
      racing = oracle.device_races({step, touch.first, touch.count, true}, stream);
    } else if (action < 6) {
      for (int i = 0; i < touch.count; ++i) touch_byte(data + touch.first + i, touch.writes);
      racing = oracle.host_races(touch);
    } else if (action < 8) {
      CUDA_CHECK(cudaEventRecord(events[event], streams[stream]));
      oracle.record(step, stream, event);
    } else if (action < 10) {
      CUDA_CHECK(cudaStreamWaitEvent(streams[stream], events[event]));
      oracle.wait(step, stream, event);
    } else if (action == 10) {
      CUDA_CHECK(cudaEventSynchronize(events[event]));
      oracle.sync_event(event);
    } else {
      CUDA_CHECK(cudaStreamSynchronize(streams[stream]));
      oracle.sync_stream(step, stream);
    }
    ASSERT_EQ(!cudacpu::take_findings().empty(), racing) << "seed " << seed << ", step " << step;
  }
  ++(racing ? tally.races : tally.clean);
  CUDA_CHECK(cudaDeviceReset());
}

TEST(RandomStreams, FindingsMatchTheOracle) {
  cudacpu::hold_findings();
  Tally tally;
  for (unsigned seed = 1; seed <= 600 && !HasFailure(); ++seed) run_program(seed, tally);
  EXPECT_GT(tally.races, 100);
  EXPECT_GT(tally.clean, 50);
}

}  // namespace
