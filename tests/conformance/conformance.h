// These cases say how CUDA behaves. A GPU and the CPU backend must both pass every one.
#pragma once

#include <gtest/gtest.h>

#include "harness/lab/buffer.h"
#include "harness/platform/platform.h"
#include "lab.h"

#define EXPECT_OK(...) EXPECT_EQ((__VA_ARGS__), cudaSuccess)

template <class T>
struct Zeros : course::Buffer<T> {
  explicit Zeros(size_t count) : course::Buffer<T>(course::Memory::device, count) {
    EXPECT_OK(cudaMemset(this->data(), 0, this->bytes()));
  }
};

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    if (status != cudaSuccess) GTEST_SKIP() << "no GPU: " << cudaGetErrorString(status);
    (void)cudaGetLastError();
  }
};
