// What calls cost the host, and the gaps between a stream's items on the card.
#include "calibration/stopwatch.h"

namespace course::model {
namespace {

constexpr int batch = 100;
constexpr size_t medium_bytes = 1 << 20;  // quickly done, and past any short cut for tiny sizes

template <int instance>
__global__ void empty() {}

void launch(cudaStream_t stream = nullptr) { empty<0><<<1, 1, 0, stream>>>(); }

template <class Call>
double call_ns(Call call) {
  return median_of(15,
                   [&] {
                     CUDA_CHECK(cudaDeviceSynchronize());
                     return host_ns([&] {
                       for (int i = 0; i < batch; ++i) call();
                     });
                   }) /
         batch;
}

template <class Items>
double gap_ns(Items items) {
  return ns_each(batch / 2, [&](int count) {
    for (int i = 0; i < count; ++i) items();
  });
}

// Times two calls, of which the second undoes the first.
template <class Make, class Undo>
void time_pair(Curve& making, Curve& undoing, Make make, Undo undo) {
  std::vector<double> undone;
  making = curve_of(1 << 16, largest_bytes, 8, [&](size_t bytes) {
    std::vector<double> times;
    const double ns = median_of(3, [&] {
      const double made = host_ns([&] { CUDA_CHECK(make(bytes)); });
      times.push_back(host_ns([&] { CUDA_CHECK(undo()); }));
      return made;
    });
    std::sort(times.begin(), times.end());
    undone.push_back(times[1]);
    return ns;
  });
  undoing = {making.bytes, undone};
}

void time_allocations(Calls& calls) {
  void* pointer = nullptr;
  std::vector<char> pageable(largest_bytes, 1);
  time_pair(
      calls.allocate, calls.release, [&](size_t bytes) { return cudaMalloc(&pointer, bytes); },
      [&] { return cudaFree(pointer); });
  time_pair(
      calls.allocate_pinned, calls.release_pinned,
      [&](size_t bytes) { return cudaMallocHost(&pointer, bytes); },
      [&] { return cudaFreeHost(pointer); });
  time_pair(
      calls.pin, calls.unpin,
      [&](size_t bytes) { return cudaHostRegister(pageable.data(), bytes, 0); },
      [&] { return cudaHostUnregister(pageable.data()); });
}

double graph_gap_ns(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t launchable = nullptr;
  CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < batch; ++i) launch(stream);
  CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
  CUDA_CHECK(cudaGraphInstantiateWithFlags(&launchable, graph, 0));
  const double ns = card_ns([&] { CUDA_CHECK(cudaGraphLaunch(launchable, nullptr)); }) / batch;
  CUDA_CHECK(cudaGraphExecDestroy(launchable));
  CUDA_CHECK(cudaGraphDestroy(graph));
  return ns;
}

// The card has been busy for long, so a sleeping thread really sleeps.
double long_wait_ns(unsigned event_flags) {
  cudaEvent_t event = nullptr;
  CUDA_CHECK(cudaEventCreateWithFlags(&event, event_flags));
  const double ns = wall_ns([&] {
    hold_the_card();
    CUDA_CHECK(cudaEventRecord(event));
    CUDA_CHECK(cudaEventSynchronize(event));
  });
  CUDA_CHECK(cudaEventDestroy(event));
  return ns;
}

}  // namespace

void calibrate_calls(Card& card) {
  Calls& calls = card.calls;
  Gaps& gaps = card.gaps;
  const Memory host(Memory::pinned, 1 << 10), device(Memory::on_device, 2 * medium_bytes);
  cudaStream_t stream = nullptr;
  cudaEvent_t timed = nullptr, marker = nullptr;
  CUDA_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CUDA_CHECK(cudaEventCreate(&timed));
  CUDA_CHECK(cudaEventCreateWithFlags(&marker, cudaEventDisableTiming));
  const auto download = [&] {
    CUDA_CHECK(cudaMemcpyAsync(host.as(), device.as(), 1 << 10, cudaMemcpyDefault));
  };
  const auto follow = [&](cudaStream_t later, cudaStream_t earlier) {
    CUDA_CHECK(cudaEventRecord(marker, earlier));
    CUDA_CHECK(cudaStreamWaitEvent(later, marker));
    launch(later);
  };

  CUDA_CHECK(cudaDeviceSynchronize());
  calls.first_in_file = host_ns([] { launch(); });
  calls.launch = call_ns([] { launch(); });
  double firsts[] = {host_ns([] { empty<1><<<1, 1>>>(); }), host_ns([] { empty<2><<<1, 1>>>(); }),
                     host_ns([] { empty<3><<<1, 1>>>(); })};
  std::sort(firsts, firsts + 3);
  calls.first_launch = firsts[1];
  calls.copy = call_ns(download);
  calls.record = call_ns([&] { CUDA_CHECK(cudaEventRecord(timed)); });
  calls.wait = call_ns([&] { CUDA_CHECK(cudaStreamWaitEvent(stream, timed)); });
  calls.query = median_of(5, [&] {
    hold_the_card();
    CUDA_CHECK(cudaEventRecord(marker));
    const double ns = host_ns([&] {
      for (int i = 0; i < batch; ++i) (void)cudaEventQuery(marker);
    });
    CUDA_CHECK(cudaDeviceSynchronize());
    return ns / batch;
  });
  calls.stream = call_ns([] {
                   cudaStream_t made = nullptr;
                   CUDA_CHECK(cudaStreamCreate(&made));
                   CUDA_CHECK(cudaStreamDestroy(made));
                 }) /
                 2;
  calls.event = call_ns([] {
                  cudaEvent_t made = nullptr;
                  CUDA_CHECK(cudaEventCreate(&made));
                  CUDA_CHECK(cudaEventDestroy(made));
                }) /
                2;

  gaps.kernel = gap_ns([] { launch(); });
  gaps.graph_kernel = graph_gap_ns(stream);
  gaps.memset = gap_ns([&] { CUDA_CHECK(cudaMemsetAsync(device.as(), 1, medium_bytes)); });
  gaps.copy_on_card = gap_ns([&] {
    CUDA_CHECK(cudaMemcpyAsync(device.as(), device.as<char>() + medium_bytes, medium_bytes,
                               cudaMemcpyDefault));
  });
  gaps.record = at_least_a_little(gap_ns([&] {
                                    launch();
                                    CUDA_CHECK(cudaEventRecord(timed));
                                  }) -
                                  gaps.kernel);
  gaps.change_of_stream = at_least_a_little(
      gap_ns([&] { follow(stream, nullptr), follow(nullptr, stream); }) / 2 - gaps.kernel);

  // Only the sum of the way there and the way back can be measured.
  const double round_trip = call_ns([] {
    launch();
    CUDA_CHECK(cudaDeviceSynchronize());
  });
  gaps.start = calls.wake = at_least_a_little(round_trip - calls.launch - gaps.kernel) / 2;
  calls.wake_from_sleep = calls.wake + at_least_a_little(long_wait_ns(cudaEventBlockingSync) -
                                                         long_wait_ns(cudaEventDefault));
  time_allocations(calls);
  CUDA_CHECK(cudaEventDestroy(timed));
  CUDA_CHECK(cudaEventDestroy(marker));
  CUDA_CHECK(cudaStreamDestroy(stream));
}

}  // namespace course::model
