// Given: the H100's own instructions, for task 5. Each device function wraps a line of PTX, which
// is NVIDIA's assembly language.
#pragma once

#include <cuda.h>
#include <cuda_fp16.h>

#include <cstdint>

#include "lab.h"

// nvcc compiles device code once for each kind of card, and only sm_90a has these instructions.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define HAS_HOPPER 1
#define ON_HOPPER(...) asm volatile(__VA_ARGS__)
#else
#define HAS_HOPPER 0
#define ON_HOPPER(...) __trap()
#endif

// The host sees no HAS_HOPPER, so it reads the answer off a kernel that is never launched.
template <int unused = 0>
__global__ void __launch_bounds__(HAS_HOPPER ? 32 : 64) hopper_probe() {}

inline bool runs_hopper_code() {
  cudaFuncAttributes attributes{};
  CUDA_CHECK(cudaFuncGetAttributes(&attributes, hopper_probe<>));
  return attributes.maxThreadsPerBlock == 32;
}

// Describes a matrix to the copy engine, which then moves boxes of `box_rows` rows of 128 bytes.
// It swizzles them: piece p of 16 bytes in row r lands at place p ^ (r % 8) of that row. So the
// tensor cores meet no bank conflicts, without any padding.
template <class T>
CUtensorMap map_of(const T* matrix, int rows, int columns, unsigned box_rows) {
  // This function is the driver's. Asking cudart for it saves linking another library.
  static const auto encode = [] {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    CUDA_CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                                cudaEnableDefault));
#else
    CUDA_CHECK(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault));
#endif
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(columns), static_cast<cuuint64_t>(rows)};
  const cuuint64_t row_bytes[] = {columns * sizeof(T)};
  const cuuint32_t box[] = {128 / sizeof(T), box_rows}, steps[] = {1, 1};
  CUtensorMap map{};
  const CUresult status = encode(
      &map, sizeof(T) == 2 ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2,
      const_cast<T*>(matrix), sizes, row_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  const cudaError_t tensor_map_is_valid =
      status == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue;
  CUDA_CHECK(tensor_map_is_valid);
  return map;
}

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// A barrier object in shared memory. It goes through phases 0, 1, 2 and so on. A phase ends when it
// has had its arrivals, and the copies that report to it have brought all the expected bytes.
struct Barrier {
  // One thread calls this, and then the block waits at __syncthreads().
  __device__ void init(int arrivals) {
    ON_HOPPER("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async.shared::cta;" : : "r"(
                  shared_address(this)),
              "r"(arrivals) : "memory");
  }

  __device__ void arrive() {
    ON_HOPPER("mbarrier.arrive.shared.b64 _, [%0];" : : "r"(shared_address(this)) : "memory");
  }

  __device__ void arrive_and_expect(int bytes) {
    ON_HOPPER("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" : : "r"(shared_address(this)),
              "r"(bytes) : "memory");
  }

  // The hardware keeps only whether a phase is odd or even, so wait for none but the present one
  // or the one before. Phase -1 counts as over from the start.
  __device__ void wait_for_phase(int phase) {
    ON_HOPPER(
        "{ .reg .pred over;"
        "again: mbarrier.try_wait.parity.shared.b64 over, [%0], %1;"
        "@!over bra again; }" : : "r"(shared_address(this)),
        "r"(phase & 1) : "memory");
  }

  std::uint64_t state;
};

// One thread starts the copy of a box into a tile, which must start at a multiple of 1024 bytes.
__device__ inline void load_box(void* tile, const CUtensorMap& map, int row, int column,
                                Barrier& reports_to) {
  ON_HOPPER(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3}], [%4];" : : "r"(shared_address(tile)),
      "l"(&map), "r"(column), "r"(row), "r"(shared_address(&reports_to)) : "memory");
}

// Opens a batch. All 128 threads of a warpgroup call this, start_product and finish_products.
__device__ inline void begin_products() { ON_HOPPER("wgmma.fence.sync.aligned;" : : : "memory"); }

// A tile as wgmma takes it: its address, the bytes from 8 rows to the next 8, and its swizzle.
__device__ inline std::uint64_t describe(const half* first) {
  return shared_address(first) / 16 | std::uint64_t{1024 / 16} << 32 | std::uint64_t{1} << 62;
}

// Starts adding 16 steps along k to 64 x 256 sums, of which each thread holds 128. `a` and `b`
// point to the first of those 16 columns, in the first of 64 and of 256 rows of a tile.
__device__ inline void start_product(float (&sums)[128], const half* a, const half* b) {
#define FOUR(i) "+f"(sums[i]), "+f"(sums[(i) + 1]), "+f"(sums[(i) + 2]), "+f"(sums[(i) + 3])
#define SIXTEEN(i) FOUR(i), FOUR((i) + 4), FOUR((i) + 8), FOUR((i) + 12)
  ON_HOPPER(
      "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "
      "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, "
      "%87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103,"
      " %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, "
      "%118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
      "}, %128, %129, 1, 1, 1, 0, 0;" : SIXTEEN(0),
      SIXTEEN(16), SIXTEEN(32), SIXTEEN(48), SIXTEEN(64), SIXTEEN(80), SIXTEEN(96),
      SIXTEEN(112) : "l"(describe(a)), "l"(describe(b)) : "memory");
#undef SIXTEEN
#undef FOUR
}

// Waits until the batch has read its tiles, and has added to the sums.
__device__ inline void finish_products(float (&sums)[128]) {
  ON_HOPPER("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : : : "memory");
  // This keeps the compiler from using a sum any earlier.
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

// Stores the 64 x 256 sums from `corner` on. Each warp has 16 rows. Of every 8 columns, a lane
// holds two neighbours in row lane / 4, and the two that lie 8 rows further down.
__device__ inline void store_sums(const float (&sums)[128], float* corner, int width) {
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32 % 4;
  float* first = &corner[(16 * warp + lane / 4) * width + lane % 4 * 2];
#pragma unroll
  for (int i = 0; i < 128; i += 2)
    *reinterpret_cast<float2*>(&first[i % 4 * 4 * width + i / 4 * 8]) = {sums[i], sums[i + 1]};
}

// The rest lets the copy engine store results, which is faster, and which task 5 does not ask for.
// It sees a thread's stores to shared memory only after this fence.
__device__ inline void show_to_copy_engine() {
  ON_HOPPER("fence.proxy.async.shared::cta;" : : : "memory");
}

__device__ inline void store_box(const CUtensorMap& map, int row, int column, const void* tile) {
  ON_HOPPER(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
      "cp.async.bulk.commit_group;" : : "l"(&map),
      "r"(column), "r"(row), "r"(shared_address(tile)) : "memory");
}

// Until only this thread's latest `left` boxes may still be reading their tiles.
template <int left>
__device__ void await_stored_boxes() {
  ON_HOPPER("cp.async.bulk.wait_group.read %0;" : : "n"(left) : "memory");
}
