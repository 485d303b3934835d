// The parts of C++ that need the runtime's help in a kernel.
#include <string>
#include <vector>

#include "conformance.h"

namespace {

__global__ void print_every_kind() {
  printf("%d|%5.2f|%-4s|%llu|%c|%%|%#x|%e|%hd|%ld\n", -3, 2.5F, "ab", 1ULL << 40, 'q', 255U, 1e-9,
         static_cast<short>(-7), -5L);
}

TEST_F(Cuda, PrintfFormatsEveryKindOfArgument) {
  testing::internal::CaptureStdout();
  print_every_kind<<<1, 1>>>();
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "-3| 2.50|ab  |1099511627776|q|%|0xff|1.000000e-09|-7|-5\n");
}

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int corners() const { return 0; }
};

struct Polygon : Shape {
  __device__ explicit Polygon(int sides) : sides(sides) {}
  __device__ int corners() const override { return sides; }
  int sides;
};

struct Slot {
  Shape* shape;
};

__global__ void make_shapes(Slot* slots) {
  slots[threadIdx.x].shape =
      threadIdx.x % 2 == 0 ? new Shape : new Polygon(static_cast<int>(threadIdx.x));
}

__global__ void use_shapes(Slot* slots, int* corners) {
  corners[threadIdx.x] = slots[threadIdx.x].shape->corners();
  delete slots[threadIdx.x].shape;
  corners[4] = malloc(1 << 30) == nullptr ? 1 : 0;
}

TEST_F(Cuda, ObjectsOnTheDeviceHeapOutliveTheirKernel) {
  const Zeros<Slot> slots(4);
  const Zeros<int> corners(5);
  make_shapes<<<1, 4>>>(slots.data());
  use_shapes<<<1, 4>>>(slots.data(), corners.data());
  EXPECT_EQ(corners.download(), (std::vector<int>{0, 1, 0, 3, 1}));
}

__device__ int squares[4] = {0, 1, 4, 9};
__device__ int* middle = squares + 2;

struct Table {
  char scale;
  short entries[9];
};

__global__ void look_up(Table table, int* out) {
  out[threadIdx.x] = table.entries[*middle + threadIdx.x] * table.scale;
}

TEST_F(Cuda, VariablesHaveTheirFirstValuesAndArgumentsCanBeIndexed) {
  const Zeros<int> out(2);
  look_up<<<1, 2>>>(Table{2, {0, 0, 0, 0, -5, 6}}, out.data());
  EXPECT_EQ(out.download(), (std::vector<int>{-10, 12}));

  size_t bytes = 0;
  int* address = nullptr;
  int last = 0;
  EXPECT_OK(cudaGetSymbolSize(&bytes, squares));
  EXPECT_OK(cudaGetSymbolAddress(reinterpret_cast<void**>(&address), squares));
  EXPECT_OK(cudaMemcpy(&last, address + 3, sizeof last, cudaMemcpyDeviceToHost));
  EXPECT_EQ(bytes, 16U);
  EXPECT_EQ(last, 9);
  EXPECT_EQ(cudaMemcpyToSymbol(last, &last, sizeof last), cudaErrorInvalidSymbol);
}

__global__ void __launch_bounds__(128) fill_shared(int* out, int count) {
  __shared__ int fixed[256];
  extern __shared__ int large[];
  fixed[threadIdx.x] = 1;
  large[count - 1 - threadIdx.x] = count;
  __syncthreads();
  *out = large[count - 1] + fixed[0];
}

TEST_F(Cuda, AttributesDescribeAKernelAndAllowItMoreSharedMemory) {
  const Zeros<int> out(1);
  cudaFuncAttributes attributes{};
  EXPECT_OK(cudaFuncGetAttributes(&attributes, fill_shared));
  EXPECT_EQ(attributes.sharedSizeBytes, 1024U);
  EXPECT_EQ(attributes.maxThreadsPerBlock, 128);
  EXPECT_EQ(attributes.maxDynamicSharedSizeBytes, 47 << 10);
  EXPECT_GT(attributes.numRegs, 0);

  fill_shared<<<1, 256, 4096>>>(out.data(), 1024);
  EXPECT_NE(cudaGetLastError(), cudaSuccess);
  fill_shared<<<1, 32, 60000>>>(out.data(), 15000);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  EXPECT_OK(cudaFuncSetAttribute(fill_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
  fill_shared<<<1, 32, 60000>>>(out.data(), 15000);
  EXPECT_EQ(out.download()[0], 15001);
}

}  // namespace
