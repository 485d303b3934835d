#include <numeric>
#include <thread>
#include <vector>

#include "conformance.h"

using course::Buffer;
using course::Memory;
using course::Stream;

namespace {

__global__ void number_threads(int* out) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const unsigned i = block * blockDim.x * blockDim.y * blockDim.z + thread;
  out[i] = static_cast<int>(i);
}

TEST_F(Cuda, EveryThreadOfA3DGridRunsOnce) {
  const Buffer<int> out(Memory::device, size_t{3} * 5 * 7 * 2 * 3 * 4);
  out.poison();
  number_threads<<<dim3(3, 5, 7), dim3(2, 3, 4)>>>(out.data());
  std::vector<int> want(out.size());
  std::iota(want.begin(), want.end(), 0);
  EXPECT_EQ(out.download(), want);
}

template <int threads>
__global__ void sum_indices(int* total) {
  __shared__ int partial[threads];
  extern __shared__ int doubled[];
  const unsigned t = threadIdx.x;
  doubled[t] = static_cast<int>(2 * (blockIdx.x * threads + t));
  __syncthreads();
  partial[t] = doubled[threads - 1 - t] / 2;
  for (unsigned step = threads / 2; step > 0; step /= 2) {
    __syncthreads();
    if (t < step) partial[t] += partial[t + step];
  }
  if (t == 0) atomicAdd(total, partial[0]);
}

TEST_F(Cuda, SharedMemoryAndBarriersReduce) {
  const Buffer<int> total(Memory::device, 1);
  EXPECT_OK(cudaMemset(total.data(), 0, sizeof(int)));
  sum_indices<128><<<5, 128, 128 * sizeof(int)>>>(total.data());
  EXPECT_EQ(total.download()[0], 639 * 640 / 2);
}

__global__ void use_atomics(int* v) {
  const int i = static_cast<int>(threadIdx.x);
  atomicAdd(v, 2);
  atomicMax(v + 1, i);
  atomicMin(v + 2, -i);
  atomicOr(v + 3, 1 << i % 8);
  if (atomicCAS(v + 4, 0, 7) == 0) atomicSub(v + 5, 1);
  atomicInc(reinterpret_cast<unsigned*>(v + 6), 9);
}

TEST_F(Cuda, AtomicsCountEveryThread) {
  const Buffer<int> v(Memory::device, 7);
  EXPECT_OK(cudaMemset(v.data(), 0, v.bytes()));
  use_atomics<<<1, 103>>>(v.data());
  EXPECT_EQ(v.download(), (std::vector<int>{206, 102, -102, 255, 7, -1, 3}));
}

__constant__ float offsets[2];
__device__ int launches_seen;

__global__ void use_math(float* out, float x, const float* unused, int scale = 3) {
  *reinterpret_cast<float4*>(out) =
      make_float4(rsqrtf(x), fmaf(x, 2, offsets[1]), __saturatef(x), min(x, 1.5f));
  out[4] = static_cast<float>(__popc(0xF0F) * scale + (unused == nullptr ? 0 : 100));
  ++launches_seen;
}

TEST_F(Cuda, MathSymbolsAndArgumentConversions) {
  const Buffer<float> out(Memory::device, 5);
  const float host_offsets[] = {1, 10};
  int seen = 0;
  EXPECT_OK(cudaMemcpyToSymbol(offsets, host_offsets, sizeof host_offsets));
  use_math<<<1, 1>>>(out.data(), 4, NULL, 1);  // NOLINT(modernize-use-nullptr): students write it
  use_math<<<1, 1>>>(out.data(), 4, nullptr);
  EXPECT_EQ(out.download(), (std::vector<float>{0.5, 18, 1, 1.5, 24}));
  EXPECT_OK(cudaMemcpyFromSymbol(&seen, launches_seen, sizeof seen));
  EXPECT_EQ(seen, 2);
}

template <class T>
__global__ void set(T* target, T value) {
  *target = value;
}

TEST_F(Cuda, ArgumentsAreCopiedAtTheLaunchAndPinnedMemoryIsMapped) {
  const Buffer<int> pinned(Memory::pinned, 3);
  for (int i = 0; i < 3;) {
    int* target = pinned.data() + i;
    set<<<2, 2>>>(target, ++i);
  }
  EXPECT_EQ(pinned.download(), (std::vector<int>{1, 2, 3}));
}

TEST_F(Cuda, HostThreadsWorkOnTheirOwnStreams) {
  const Buffer<int> out(Memory::device, 4);
  std::vector<std::thread> threads(4);
  for (int i = 0; i < 4; ++i) {
    threads[i] = std::thread([&out, i] {
      const Stream stream(cudaStreamNonBlocking);
      for (int k = 0; k <= 50; ++k) set<<<1, 1, 0, stream.get()>>>(out.data() + i, k * i);
      EXPECT_OK(cudaStreamSynchronize(stream.get()));
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(out.download(), (std::vector<int>{0, 50, 100, 150}));
}

TEST_F(Cuda, AHostFunctionSeesEarlierWorkOfItsStream) {
  const Buffer<int> pinned(Memory::pinned, 2);
  const Stream stream;
  set<<<1, 1, 0, stream.get()>>>(pinned.data(), 21);
  const auto twice = [](void* data) { static_cast<int*>(data)[1] = 2 * *static_cast<int*>(data); };
  EXPECT_OK(cudaLaunchHostFunc(stream.get(), twice, pinned.data()));
  EXPECT_OK(cudaStreamSynchronize(stream.get()));
  EXPECT_EQ(pinned.data()[1], 42);
}

TEST_F(Cuda, PointersKnowTheirKind) {
  const Buffer<char> device(Memory::device, 8), pinned(Memory::pinned, 8),
      pageable(Memory::pageable, 8);
  const auto kind = [](const void* pointer) {
    cudaPointerAttributes attributes{};
    EXPECT_OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
  };
  EXPECT_EQ(kind(device.data() + 3), cudaMemoryTypeDevice);
  EXPECT_EQ(kind(pinned.data()), cudaMemoryTypeHost);
  EXPECT_EQ(kind(pageable.data()), cudaMemoryTypeUnregistered);
  EXPECT_EQ(reinterpret_cast<size_t>(device.data()) % 256, 0U);
}

}  // namespace
