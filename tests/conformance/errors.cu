#include <string>
#include <thread>
#include <vector>

#include "conformance.h"

using course::Buffer;
using course::Memory;

namespace {

__global__ void nothing() {}
__global__ void store(int* target, int index) { target[index] = 1; }
__global__ void store_wide(float4* target) { *target = make_float4(1, 2, 3, 4); }

bool is_bad_shape(cudaError_t error) {
  return error == cudaErrorInvalidValue || error == cudaErrorInvalidConfiguration;
}

TEST_F(Cuda, PeekKeepsAnErrorAndGetClearsIt) {
  EXPECT_EQ(cudaSetDevice(99), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  EXPECT_OK(cudaGetLastError());
}

TEST_F(Cuda, AnErrorOutlivesALaterSuccessAndYieldsToALaterError) {
  void* pointer = nullptr;
  EXPECT_EQ(cudaMalloc(&pointer, size_t{1} << 40), cudaErrorMemoryAllocation);
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorMemoryAllocation);
  EXPECT_EQ(cudaSetDevice(-1), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
}

TEST_F(Cuda, TheLastErrorBelongsToOneThread) {
  std::thread([] { EXPECT_EQ(cudaSetDevice(99), cudaErrorInvalidDevice); }).join();
  EXPECT_OK(cudaGetLastError());
}

TEST_F(Cuda, ErrorsHaveNamesAndTexts) {
  const auto described = [](int code) {
    const auto error = static_cast<cudaError_t>(code);
    return std::string(cudaGetErrorName(error)) + ": " + cudaGetErrorString(error);
  };
  EXPECT_EQ(described(0), "cudaSuccess: no error");
  EXPECT_EQ(described(1), "cudaErrorInvalidValue: invalid argument");
  EXPECT_EQ(described(2), "cudaErrorMemoryAllocation: out of memory");
  EXPECT_EQ(described(101), "cudaErrorInvalidDevice: invalid device ordinal");
  EXPECT_EQ(described(400), "cudaErrorInvalidResourceHandle: invalid resource handle");
  EXPECT_EQ(described(600), "cudaErrorNotReady: device not ready");
  EXPECT_EQ(described(700), "cudaErrorIllegalAddress: an illegal memory access was encountered");
  EXPECT_EQ(described(716), "cudaErrorMisalignedAddress: misaligned address");
}

TEST_F(Cuda, BadLaunchShapesAreRefusedAtOnce) {
  const dim3 shapes[][2] = {
      {1, 1025}, {0, 1}, {1, 0}, {1, dim3(32, 33)}, {1, dim3(1, 1, 65)}, {dim3(1, 65536), 1}};
  for (const auto& shape : shapes) {
    nothing<<<shape[0], shape[1]>>>();
    EXPECT_TRUE(is_bad_shape(cudaGetLastError()));
    EXPECT_OK(cudaDeviceSynchronize());
  }
  nothing<<<1, 1, 49 << 10>>>();
  EXPECT_TRUE(is_bad_shape(cudaGetLastError()));
  nothing<<<dim3(1, 65535), dim3(1, 1, 64), 48 << 10>>>();
  EXPECT_OK(cudaGetLastError());
  EXPECT_OK(cudaDeviceSynchronize());
}

TEST_F(Cuda, EachMemoryHasItsOwnFree) {
  void *device = nullptr, *pinned = nullptr;
  std::vector<char> pageable(64);
  EXPECT_OK(cudaMalloc(&device, 1024));
  EXPECT_OK(cudaMallocHost(&pinned, 1024));
  EXPECT_EQ(cudaFree(pinned), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFreeHost(device), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(pageable.data()), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFree(static_cast<char*>(device) + 4), cudaErrorInvalidValue);
  EXPECT_OK(cudaFree(device));
  EXPECT_OK(cudaFreeHost(pinned));
  EXPECT_EQ(cudaFree(device), cudaErrorInvalidValue);
  EXPECT_OK(cudaFree(nullptr));
  EXPECT_OK(cudaFreeHost(nullptr));
}

TEST_F(Cuda, NothingIsAFineSize) {
  int anything = 0;
  void* pointer = &anything;
  EXPECT_OK(cudaMalloc(&pointer, 0));
  EXPECT_EQ(pointer, nullptr);
  EXPECT_OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
}

TEST_F(Cuda, CopiesAreCheckedForSizeAndDirection) {
  const Buffer<char> device(Memory::device, 1000), pinned(Memory::pinned, 1000);
  std::vector<char> host(4000);
  EXPECT_EQ(cudaMemcpy(device.data(), host.data(), 4000, cudaMemcpyHostToDevice),
            cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(device.data(), host.data(), 8, cudaMemcpyDeviceToHost),
            cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(host.data(), device.data(), 8, cudaMemcpyHostToDevice),
            cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpy(nullptr, host.data(), 8, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemset(device.data(), 0, 4000), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemset(host.data(), 0, 8), cudaErrorInvalidValue);
  EXPECT_OK(cudaMemcpy(device.data(), pinned.data(), 8, cudaMemcpyDeviceToHost));
  EXPECT_OK(cudaMemcpy(device.data(), pinned.data(), 8, cudaMemcpyDefault));
}

TEST_F(Cuda, MemoryIsRegisteredOnce) {
  std::vector<char> host(1 << 16);
  void* mapped = nullptr;
  EXPECT_EQ(cudaHostGetDevicePointer(&mapped, host.data(), 0), cudaErrorInvalidValue);
  EXPECT_OK(cudaHostRegister(host.data(), host.size(), cudaHostRegisterMapped));
  EXPECT_EQ(cudaHostRegister(host.data(), host.size(), 0), cudaErrorHostMemoryAlreadyRegistered);
  EXPECT_OK(cudaHostGetDevicePointer(&mapped, host.data(), 0));
  EXPECT_OK(cudaHostUnregister(host.data()));
  EXPECT_EQ(cudaHostUnregister(host.data()), cudaErrorHostMemoryNotRegistered);
}

TEST_F(Cuda, ElapsedTimeNeedsTwoRecordedTimingEvents) {
  cudaEvent_t never, recorded, untimed;
  float ms = -1;
  EXPECT_OK(cudaEventCreate(&never));
  EXPECT_OK(cudaEventCreate(&recorded));
  EXPECT_OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  EXPECT_OK(cudaEventRecord(recorded));
  EXPECT_OK(cudaEventRecord(untimed));
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_OK(cudaEventQuery(never));
  EXPECT_OK(cudaEventSynchronize(never));
  EXPECT_EQ(cudaEventElapsedTime(&ms, never, recorded), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(cudaEventElapsedTime(&ms, recorded, untimed), cudaErrorInvalidResourceHandle);
  EXPECT_OK(cudaEventElapsedTime(&ms, recorded, recorded));
  EXPECT_EQ(ms, 0);
}

TEST_F(Cuda, ASmallOverrunGivesNoError) {
  const Buffer<int> values(Memory::device, 1000);
  store<<<1, 1>>>(values.data(), 1000);
  EXPECT_OK(cudaDeviceSynchronize());
}

[[noreturn]] void print_answers_and_exit() {
  void* pointer = nullptr;
  const cudaError_t answers[] = {cudaGetLastError(), cudaDeviceSynchronize(), cudaGetLastError(),
                                 cudaGetLastError(), cudaMalloc(&pointer, 4)};
  for (const cudaError_t answer : answers) fprintf(stderr, "%d,", answer);
  exit(0);
}

void write_through_null() {
  store<<<1, 1>>>(nullptr, 0);
  print_answers_and_exit();
}

void write_misaligned() {
  const Buffer<float> values(Memory::device, 16);
  store_wide<<<1, 1>>>(reinterpret_cast<float4*>(values.data() + 1));
  print_answers_and_exit();
}

TEST_F(Cuda, AFaultSurfacesAtTheSyncAndSticks) {
  EXPECT_EXIT(write_through_null(), testing::ExitedWithCode(0), "0,700,700,0,700,");
  EXPECT_EXIT(write_misaligned(), testing::ExitedWithCode(0), "0,716,716,0,716,");
}

}  // namespace
