// The H100's own instructions, a function each, for the tests that use them.
#pragma once

#include <cuda.h>

#include <cstdint>

__device__ inline unsigned in_shared(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// `swizzle` is 0 for none, and 1, 2 or 3 for 128, 64 or 32 bytes.
__device__ inline std::uint64_t describe(const void* tile, unsigned leading = 128,
                                         unsigned stride = 256, std::uint64_t swizzle = 0,
                                         std::uint64_t first_row = 0) {
  return in_shared(tile) >> 4 | leading << 12 | std::uint64_t{stride} << 28 | first_row << 49 |
         swizzle << 62;
}

__device__ inline void fence_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void commit_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int left>
__device__ void await_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(left) : "memory");
}

// 64 x 16 times 16 x 8, in halves.
__device__ inline void multiply(float (&sums)[4], std::uint64_t a, std::uint64_t b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "l"(a), "l"(b)
      : "memory");
}

__device__ inline void fence_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ inline void init_barrier(std::uint64_t* barrier, int arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(in_shared(barrier)), "r"(arrivals)
               : "memory");
}

__device__ inline void arrive(std::uint64_t* barrier, int bytes = 0) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(in_shared(barrier)),
               "r"(bytes)
               : "memory");
}

__device__ inline bool is_open(std::uint64_t* barrier, int parity) {
  int answer = 0;
  asm volatile(
      "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
      : "=r"(answer)
      : "r"(in_shared(barrier)), "r"(parity)
      : "memory");
  return answer != 0;
}

__device__ inline void load_box(void* tile, const CUtensorMap& map, int x, int y,
                                std::uint64_t* barrier) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
      "%3}], [%4];" ::"r"(in_shared(tile)),
      "l"(&map), "r"(x), "r"(y), "r"(in_shared(barrier))
      : "memory");
}

__device__ inline void store_box(const CUtensorMap& map, int x, int y, const void* tile) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
      "cp.async.bulk.commit_group;" ::"l"(&map),
      "r"(x), "r"(y), "r"(in_shared(tile))
      : "memory");
}

__device__ inline void await_stores() { asm volatile("cp.async.bulk.wait_group 0;" ::: "memory"); }
