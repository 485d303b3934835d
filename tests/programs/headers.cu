// The toolkit's headers for device code. Each thread checks itself, and the host prints "done".
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include <cmath>
#include <cstdio>
#include <cuda/atomic>
#include <cuda/barrier>
#include <new>
#include <numeric>
#include <vector>

namespace cg = cooperative_groups;

#define EXPECT(...) \
  if (!(__VA_ARGS__)) printf("thread %u: line %d is wrong\n", threadIdx.x, __LINE__)

namespace {

__global__ void groups(const int* counting) {
  const cg::thread_block block = cg::this_thread_block();
  const int me = counting[block.thread_rank()];
  const auto tile = cg::tiled_partition<16>(block);
  EXPECT(cg::reduce(tile, me, cg::plus<int>()) == me / 16 * 256 + 120);
  EXPECT(cg::reduce(tile, 0.5F, cg::plus<float>()) == 8);
  EXPECT(cg::inclusive_scan(tile, 1) == me % 16 + 1);
  const auto alike = cg::labeled_partition(tile, me % 2);
  EXPECT(alike.size() == 8 && alike.shfl(me, 0) == me / 16 * 16 + me % 2);
  const auto pair_of_warps = cg::tiled_partition<64>(block);
  EXPECT(cg::reduce(pair_of_warps, me, cg::greater<int>()) == me / 64 * 64 + 63);
}

__global__ void copies(const int* counting, int* arrivals) {
  const cg::thread_block block = cg::this_thread_block();
  const int me = static_cast<int>(threadIdx.x);
  __shared__ __align__(16) int staged[3][128];
  cg::memcpy_async(block, staged[0], counting, sizeof staged[0]);
  cg::wait(block);
  EXPECT(staged[0][127 - me] == 127 - me);

  __pipeline_memcpy_async(&staged[1][me], counting + me, sizeof(int),
                          me % 2 == 0 ? 0 : sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  EXPECT(staged[1][me] == (me % 2 == 0 ? me : 0));

  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ __align__(8) char room[sizeof(Barrier)];
  auto& barrier = *reinterpret_cast<Barrier*>(room);
  if (me == 0) init(&barrier, 128);
  block.sync();
  cuda::memcpy_async(block, staged[2], counting, cuda::aligned_size_t<16>(sizeof staged[2]),
                     barrier);
  barrier.arrive_and_wait();
  EXPECT(staged[2][127 - me] == 127 - me);

  const cuda::atomic_ref<int, cuda::thread_scope_device> count(*arrivals);
  count.fetch_add(1);
  barrier.arrive_and_wait();
  EXPECT(count.load() == 128);
}

__device__ bool is_near(double got, double want, double error) {
  return fabs(got - want) <= error * fabs(want);
}

__global__ void numbers(const int* counting) {
  const auto x = static_cast<float>(counting[threadIdx.x] + 1);
  const __half half = __float2half(x);
  EXPECT(__half2float(half * __float2half(0.5F) + half) == 1.5F * x);
  EXPECT(is_near(__high2float(h2sqrt(__hmul2(__half2half2(half), __half2half2(half)))), x, 2e-3));
  EXPECT(is_near(__bfloat162float(__float2bfloat16(x) / __float2bfloat16(3)), x / 3, 8e-3));
  EXPECT(is_near(sinf(1e6F * x), sin(1e6 * x), 1e-6) &&
         is_near(powf(x, 2.5F), pow(double{x}, 2.5), 1e-6));
  EXPECT(is_near(exp(log(double{x})), x, 1e-14) && is_near(cbrt(double{x} * x * x), x, 1e-15));
  EXPECT(is_near(erff(x / 50), erf(x / 50.0), 1e-6) &&
         is_near(tgammaf(x / 9), tgamma(x / 9.0), 1e-5));
  EXPECT(is_near(atan(tan(x / 100.0)), x / 100.0, 1e-14) && fmodf(7 * x + 0.5F, x) == 0.5F);
  EXPECT(is_near(sin(1e22 * x) * sin(1e22 * x) + cos(1e22 * x) * cos(1e22 * x), 1, 1e-15));
}

}  // namespace

int main() {
  std::vector<int> host(128);
  std::iota(host.begin(), host.end(), 0);
  int* counting = nullptr;
  cudaMalloc(&counting, 129 * sizeof(int));
  cudaMemset(counting + 128, 0, sizeof(int));
  cudaMemcpy(counting, host.data(), 128 * sizeof(int), cudaMemcpyHostToDevice);
  groups<<<1, 128>>>(counting);
  copies<<<1, 128>>>(counting, counting + 128);
  numbers<<<1, 128>>>(counting);
  std::puts(cudaFree(counting) == cudaSuccess && cudaGetLastError() == cudaSuccess ? "done"
                                                                                   : "failed");
}
