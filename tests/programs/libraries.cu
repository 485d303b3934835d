// Thrust and CUB, at sizes that take many blocks. Prints what is wrong, and then "done".
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <algorithm>
#include <cstdio>
#include <cub/block/block_reduce.cuh>
#include <cub/device/device_histogram.cuh>
#include <numeric>
#include <vector>

namespace {

struct IsOdd {
  __host__ __device__ bool operator()(int v) const { return v % 2 != 0; }
};

struct ByLastDigit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

struct Difference {
  __host__ __device__ int operator()(int a, int b) const { return a - b; }
};

__global__ void sum_block(const int* v, int* sum) {
  using Reduce = cub::BlockReduce<int, 96>;
  __shared__ Reduce::TempStorage storage;
  const int total = Reduce(storage).Sum(v[threadIdx.x]);
  if (threadIdx.x == 0) *sum = total;
}

void expect(const char* name, const thrust::device_vector<int>& got, const std::vector<int>& want) {
  std::vector<int> seen(want.size());
  thrust::copy_n(got.begin(), want.size(), seen.begin());
  if (seen != want) std::printf("%s is wrong\n", name);
}

}  // namespace

int main() {
  std::vector<int> host(100003), want(host.size());
  for (size_t i = 0; i < host.size(); ++i) host[i] = static_cast<int>(i * i % 1009);
  const thrust::device_vector<int> v(host.begin(), host.end());
  thrust::device_vector<int> out(v.size());
  const int* raw = thrust::raw_pointer_cast(v.data());
  int* raw_out = thrust::raw_pointer_cast(out.data());

  if (thrust::reduce(v.begin(), v.end()) != std::accumulate(host.begin(), host.end(), 0))
    std::puts("reduce is wrong");

  thrust::inclusive_scan(v.begin(), v.end(), out.begin());
  std::partial_sum(host.begin(), host.end(), want.begin());
  expect("scan", out, want);

  thrust::transform(out.begin(), out.end(), v.begin(), out.begin(), Difference());
  std::transform(want.begin(), want.end(), host.begin(), want.begin(), Difference());
  expect("transform", out, want);

  out = v;
  want = host;
  thrust::sort(out.begin(), out.end());
  std::sort(want.begin(), want.end());
  expect("radix sort", out, want);

  thrust::stable_sort(out.begin(), out.end(), ByLastDigit());
  std::stable_sort(want.begin(), want.end(), ByLastDigit());
  expect("merge sort", out, want);

  thrust::copy_if(v.begin(), v.end(), out.begin(), IsOdd());
  want.erase(std::copy_if(host.begin(), host.end(), want.begin(), IsOdd()), want.end());
  expect("copy_if", out, want);

  sum_block<<<1, 96>>>(raw, raw_out);
  expect("block reduce", out, {std::accumulate(host.begin(), host.begin() + 96, 0)});

  size_t bytes = 0;
  const int count = static_cast<int>(v.size());
  cub::DeviceHistogram::HistogramEven(nullptr, bytes, raw, raw_out, 129, 0, 1024, count);
  thrust::device_vector<char> scratch(bytes);
  cub::DeviceHistogram::HistogramEven(thrust::raw_pointer_cast(scratch.data()), bytes, raw, raw_out,
                                      129, 0, 1024, count);
  want.assign(128, 0);
  for (const int value : host) ++want[value / 8];
  expect("histogram", out, want);
  std::puts("done");
}
