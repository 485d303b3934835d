// Three kinds of kernel for timing a CPU backend. It uses plain CUDA alone, so that version 1.0 can
// run it too. Prints the median milliseconds of each as JSON.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <vector>

#include "lab.h"

constexpr int block_size = 256;

__global__ void add(const float* a, const float* b, float* c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

// With 256 threads, each passes eight barriers.
__global__ void tree_sum(const float* a, float* sums) {
  __shared__ float partial[block_size];
  const int t = threadIdx.x;
  partial[t] = a[blockIdx.x * block_size + t];
  for (int step = block_size / 2; step > 0; step /= 2) {
    __syncthreads();
    if (t < step) partial[t] += partial[t + step];
  }
  if (t == 0) sums[blockIdx.x] = partial[0];
}

__global__ void multiply(const float* a, const float* b, float* c, int n) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

// Small whole numbers, so that every sum is exact.
float input(int i) { return static_cast<float>(i % 13); }

template <class Launch, class Expected>
double verified_ms(float* c, int count, Launch launch, Expected expected) {
  std::vector<double> samples;
  for (int round = 0; round < 3; ++round) {
    CUDA_CHECK(cudaMemset(c, 0xff, count * sizeof(float)));
    const auto start = std::chrono::steady_clock::now();
    launch();
    CUDA_CHECK(cudaDeviceSynchronize());
    samples.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count());
  }
  std::vector<float> results(count);
  CUDA_CHECK(cudaMemcpy(results.data(), c, count * sizeof(float), cudaMemcpyDeviceToHost));
  for (int i = 0; i < count; ++i) {
    if (results[i] == expected(i)) continue;
    std::fprintf(stderr, "bench: result %d is wrong\n", i);
    std::exit(1);
  }
  std::sort(samples.begin(), samples.end());
  return samples[1];
}

int main() {
  const int n = 1 << 24, blocks = 2048, side = 384;
  std::vector<float> host(2 * n);
  for (int i = 0; i < 2 * n; ++i) host[i] = input(i);
  float *a = nullptr, *c = nullptr;
  CUDA_CHECK(cudaMalloc(&a, host.size() * sizeof(float)));
  CUDA_CHECK(cudaMalloc(&c, n * sizeof(float)));
  CUDA_CHECK(cudaMemcpy(a, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice));
  const float* b = a + n;

  const double add_ms = verified_ms(
      c, n, [&] { add<<<n / block_size, block_size>>>(a, b, c, n); },
      [&](int i) { return input(i) + input(n + i); });
  const double tree_sum_ms = verified_ms(
      c, blocks, [&] { tree_sum<<<blocks, block_size>>>(a, c); },
      [&](int block) {
        float sum = 0;
        for (int t = 0; t < block_size; ++t) sum += input(block * block_size + t);
        return sum;
      });
  const double matmul_ms = verified_ms(
      c, side * side,
      [&] { multiply<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(a, b, c, side); },
      [&](int i) {
        float sum = 0;
        for (int k = 0; k < side; ++k)
          sum += input(i / side * side + k) * input(n + k * side + i % side);
        return sum;
      });
  std::printf("{\"add\": %f, \"tree_sum\": %f, \"matmul\": %f}\n", add_ms, tree_sum_ms, matmul_ms);
  CUDA_CHECK(cudaFree(a));
  CUDA_CHECK(cudaFree(c));
}
