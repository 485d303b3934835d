// Whether something waits is read from a query about slow work: done, or not ready yet.
#include <vector>

#include "conformance.h"

using course::Buffer;
using course::Memory;
using course::Stream;

namespace {

__global__ void spin(long long cycles) {
  const long long start = clock64();
  while (clock64() - start < cycles) {
  }
}

__global__ void greet() { printf("greeting\n"); }

class Ordering : public Cuda {
 protected:
  void SetUp() override {
    Cuda::SetUp();
    if (IsSkipped()) return;
    EXPECT_OK(cudaEventCreate(&start_));
    EXPECT_OK(cudaEventCreate(&done_));
    quick_work(nullptr);  // loading a kernel waits for the device, so get that over with
    EXPECT_OK(cudaDeviceSynchronize());
  }

  // A fifth of a second on a GPU. The CPU backend needs no delay to keep work unfinished.
  void slow_work(cudaStream_t stream) const {
    EXPECT_OK(cudaEventRecord(start_, stream));
    spin<<<1, 1, 0, stream>>>(course::platform::is_gpu() ? 400000000 : 0);
    EXPECT_OK(cudaEventRecord(done_, stream));
  }
  static void quick_work(cudaStream_t stream) { spin<<<1, 1, 0, stream>>>(0); }

  bool slow_work_was_awaited() const {
    const bool awaited = cudaEventQuery(done_) == cudaSuccess;
    EXPECT_OK(cudaDeviceSynchronize());
    return awaited;
  }

  bool waits(cudaStream_t waiting, cudaStream_t busy) const {
    slow_work(busy);
    quick_work(waiting);
    EXPECT_OK(cudaStreamSynchronize(waiting));
    return slow_work_was_awaited();
  }

  cudaEvent_t start_ = nullptr, done_ = nullptr;
};

TEST_F(Ordering, TheDefaultStreamOrdersOnlyAgainstBlockingStreams) {
  const Stream blocking, other, free_running(cudaStreamNonBlocking);
  EXPECT_TRUE(waits(blocking.get(), blocking.get()));
  EXPECT_TRUE(waits(nullptr, blocking.get()));
  EXPECT_TRUE(waits(blocking.get(), nullptr));
  EXPECT_TRUE(waits(cudaStreamPerThread, nullptr));
  EXPECT_FALSE(waits(blocking.get(), other.get()));
  EXPECT_FALSE(waits(nullptr, free_running.get()));
  EXPECT_FALSE(waits(free_running.get(), nullptr));
}

TEST_F(Ordering, SynchronizingTheDefaultStreamWaitsForBlockingStreams) {
  const Stream blocking;
  slow_work(blocking.get());
  EXPECT_OK(cudaStreamSynchronize(nullptr));
  EXPECT_TRUE(slow_work_was_awaited());
}

TEST_F(Ordering, SynchronizingAnEmptyStreamDoesNotWaitForTheDefaultStream) {
  const Stream blocking;
  slow_work(nullptr);
  EXPECT_OK(cudaStreamSynchronize(blocking.get()));
  EXPECT_FALSE(slow_work_was_awaited());
}

TEST_F(Ordering, AStreamWaitsForTheRecordThatCameBeforeTheWait) {
  const Stream first, second;
  EXPECT_OK(cudaStreamWaitEvent(second.get(), done_));
  EXPECT_FALSE(waits(second.get(), first.get()));
  slow_work(first.get());
  EXPECT_OK(cudaStreamWaitEvent(second.get(), done_));
  quick_work(second.get());
  EXPECT_OK(cudaStreamSynchronize(second.get()));
  EXPECT_TRUE(slow_work_was_awaited());
}

TEST_F(Ordering, WhichCallsMakeTheHostWait) {
  const Buffer<char> device(Memory::device, 64), other(Memory::device, 64),
      pinned(Memory::pinned, 64);
  std::vector<char> pageable(64);
  const auto blocks = [&](auto call) {
    EXPECT_OK(call());  // the first use may load code, which waits
    slow_work(nullptr);
    EXPECT_OK(call());
    return slow_work_was_awaited();
  };
  EXPECT_TRUE(
      blocks([&] { return cudaMemcpy(pageable.data(), device.data(), 64, cudaMemcpyDefault); }));
  EXPECT_TRUE(
      blocks([&] { return cudaMemcpy(device.data(), pinned.data(), 64, cudaMemcpyDefault); }));
  EXPECT_TRUE(blocks([&] { return cudaMemset(pinned.data(), 0, 64); }));
  EXPECT_FALSE(
      blocks([&] { return cudaMemcpy(other.data(), device.data(), 64, cudaMemcpyDefault); }));
  EXPECT_FALSE(
      blocks([&] { return cudaMemcpyAsync(pinned.data(), device.data(), 64, cudaMemcpyDefault); }));
  EXPECT_FALSE(blocks([&] { return cudaMemset(device.data(), 0, 64); }));
}

TEST_F(Ordering, FreeingWaitsForTheDeviceAndDestroyingAStreamDoesNot) {
  cudaStream_t stream = nullptr;
  void *device = nullptr, *pinned = nullptr;
  EXPECT_OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  EXPECT_OK(cudaMalloc(&device, 64));
  EXPECT_OK(cudaMallocHost(&pinned, 64));
  slow_work(stream);
  EXPECT_OK(cudaFree(device));
  EXPECT_TRUE(slow_work_was_awaited());
  slow_work(stream);
  EXPECT_OK(cudaFreeHost(pinned));
  EXPECT_TRUE(slow_work_was_awaited());
  slow_work(stream);
  EXPECT_OK(cudaStreamDestroy(stream));
  EXPECT_FALSE(slow_work_was_awaited());
}

TEST_F(Ordering, NotReadyIsAnAnswerAndNotTheLastError) {
  const Stream stream;
  float ms = 0;
  slow_work(stream.get());
  EXPECT_EQ(cudaStreamQuery(stream.get()), cudaErrorNotReady);
  EXPECT_OK(cudaGetLastError());
  while (cudaStreamQuery(stream.get()) == cudaErrorNotReady) {
  }
  EXPECT_OK(cudaEventElapsedTime(&ms, start_, done_));
  slow_work(stream.get());
  EXPECT_EQ(cudaEventElapsedTime(&ms, start_, done_), cudaErrorNotReady);
  EXPECT_OK(cudaGetLastError());
  EXPECT_OK(cudaDeviceSynchronize());
}

TEST_F(Ordering, DevicePrintfAppearsWhenTheHostWaits) {
  testing::internal::CaptureStdout();
  greet<<<1, 2>>>();
  printf("launched\n");
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "launched\ngreeting\ngreeting\n");
}

}  // namespace
