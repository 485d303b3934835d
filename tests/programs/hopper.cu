// Prints a checksum of what each form of wgmma, of a tensor map and of a wmma fragment gives.
// hopper_answers.txt is its output on a card. Build it with -gencode=arch=compute_90a,code=sm_90a.
#include "hopper.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>
#include <string>
#include <vector>

namespace {
namespace wmma = nvcuda::wmma;

constexpr int words = 8192;  // of shared memory, of the tensor and of a result

__host__ __device__ unsigned scrambled(unsigned i) {
  i = (i + 1) * 0x9E3779B1U;
  return (i ^ i >> 15) * 0x85EBCA6BU >> 8;
}

// Small whole numbers, so that every format holds them and their sums exactly.
template <class T>
__device__ unsigned word_of(unsigned i) {
  T numbers[4 / sizeof(T)];
  for (T& number : numbers) number = static_cast<T>(static_cast<float>((i = scrambled(i)) % 7) - 3);
  unsigned word = 0;
  memcpy(&word, numbers, sizeof word);
  return word;
}

struct Layout {
  unsigned start, leading, stride, swizzle, first_row;
};

// 64 x 24 results. %12 and %13 are the descriptors, and %14 to %17 are A in registers.
#define FLOATS "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11}"
#define HALVES "{%0, %1, %2, %3, %4, %5}"
#define HELD "{%14, %15, %16, %17}"
#define PRODUCT(name, T, Sum, form)                                                               \
  __global__ void name(Layout at, unsigned* out) {                                                \
    __shared__ __align__(1024) unsigned tiles[words];                                             \
    for (unsigned i = threadIdx.x; i < words; i += blockDim.x) tiles[i] = word_of<T>(i);          \
    unsigned d[12], a[4];                                                                         \
    for (int i = 0; i < 12; ++i) d[i] = word_of<Sum>(threadIdx.x * 12 + i);                       \
    for (int i = 0; i < 4; ++i) a[i] = word_of<T>(threadIdx.x * 4 + i);                           \
    const auto tile = [&](int first) {                                                            \
      return describe(tiles + first + at.start / 4, at.leading, at.stride, at.swizzle,            \
                      at.first_row);                                                              \
    };                                                                                            \
    fence_proxy();                                                                                \
    __syncthreads();                                                                              \
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n24" form             \
                 "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"            \
                 : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]),        \
                   "+r"(d[6]), "+r"(d[7]), "+r"(d[8]), "+r"(d[9]), "+r"(d[10]), "+r"(d[11])       \
                 : "l"(tile(0)), "l"(tile(words / 2)), "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]) \
                 : "memory");                                                                     \
    for (int i = 0; i < 12; ++i)                                                                  \
      out[threadIdx.x % 128 * 12 + i + threadIdx.x / 128 * 2048] = d[i];                          \
  }

PRODUCT(halves, half, float, "k16.f32.f16.f16 " FLOATS ", %12, %13, 1, 1, 1, 0, 0")
PRODUCT(a_transposed, half, float, "k16.f32.f16.f16 " FLOATS ", %12, %13, 1, -1, 1, 1, 0")
PRODUCT(b_transposed, half, float, "k16.f32.f16.f16 " FLOATS ", " HELD ", %13, 1, -1, -1, 1")
PRODUCT(half_sums, half, half, "k16.f16.f16.f16 " HALVES ", %12, %13, 1, 1, -1, 0, 0")
PRODUCT(brain_floats, __nv_bfloat16, float, "k16.f32.bf16.bf16 " FLOATS ", %12, %13, 0, 1, 1, 1, 1")
PRODUCT(tf32, float, float, "k8.f32.tf32.tf32 " FLOATS ", %12, %13, 1, 1, 1")
PRODUCT(tf32_held, float, float, "k8.f32.tf32.tf32 " FLOATS ", " HELD ", %13, 1, 1, 1")

// Each element is its own index.
template <class Use, int m, int n, int k, class T, class Stored, class Layout = void>
__global__ void fragment(unsigned* out) {
  __shared__ __align__(32) Stored matrix[32 * 32];
  for (int i = static_cast<int>(threadIdx.x); i < 32 * 32; i += 32)
    matrix[i] = static_cast<Stored>(static_cast<float>(i));
  __syncwarp();
  wmma::fragment<Use, m, n, k, T, Layout> held;
  if constexpr (std::is_void_v<Layout>) {
    wmma::load_matrix_sync(held, matrix, 32, wmma::mem_row_major);
  } else {
    wmma::load_matrix_sync(held, matrix, 32);
  }
  for (int i = 0; i < held.num_elements; ++i)
    out[threadIdx.x * 16 + i] = static_cast<unsigned>(static_cast<float>(held.x[i]));
}

__device__ void wait_a_while(std::uint64_t* barrier) {
  for (int tries = 0; tries < 1 << 12 && !is_open(barrier, 0); ++tries) __nanosleep(100);
}

// A third coordinate makes it a box of rank 3.
__global__ void load_tile(const __grid_constant__ CUtensorMap map, int3 corner, int bytes,
                          int first, unsigned* out) {
  __shared__ __align__(1024) unsigned tile[words];
  __shared__ std::uint64_t barrier;
  for (int i = 0; i < words; ++i) tile[i] = 7;
  init_barrier(&barrier, 1);
  fence_proxy();
  arrive(&barrier, bytes);
  if (corner.z == 0) {
    load_box(tile + first, map, corner.x, corner.y, &barrier);
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.tile.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3, %4}], [%5];" ::"r"(in_shared(tile)),
        "l"(&map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(in_shared(&barrier))
        : "memory");
  }
  wait_a_while(&barrier);
  for (int i = 0; i < words && is_open(&barrier, 0); ++i) out[i] = tile[i];
}

__global__ void store_tile(const __grid_constant__ CUtensorMap map, int x, int y) {
  __shared__ __align__(1024) unsigned tile[words];
  for (int i = 0; i < words; ++i) tile[i] = scrambled(i);
  fence_proxy();
  store_box(map, x, y, tile);
  await_stores();
}

unsigned *tensor, *result;

// The sign of a zero is left out.
void print_result(const std::string& name) {
  std::vector<unsigned> all(words);
  const cudaError_t status =
      cudaMemcpy(all.data(), result, sizeof(unsigned) * words, cudaMemcpyDeviceToHost);
  unsigned sum = 0;
  for (const unsigned word : all)
    sum = (sum ^ sum >> 13) * 0x01000193U + (word == 1U << 31 ? 0 : word);
  std::printf("%s: %08x %s\n", name.c_str(), sum, cudaGetErrorName(status));
  cudaMemset(result, 0, sizeof(unsigned) * words);
}

void print_products(const std::string& name, void (*kernel)(Layout, unsigned*)) {
  const Layout layouts[] = {{0, 128, 256, 0, 0},     {48, 1040, 144, 0, 0},
                            {0, 2048, 1024, 1, 0},   {96, 2048, 1024, 1, 0},
                            {384, 2048, 1024, 1, 3}, {384, 2048, 1024, 1, 0},
                            {32, 1024, 512, 2, 0},   {0, 512, 256, 3, 0}};
  for (const Layout& layout : layouts) {
    // A transposed piece must start a row of the swizzle.
    Layout used = layout;
    if (name.find("transposed") != std::string::npos && layout.swizzle != 0)
      used.start = layout.start / 128 * 128;
    kernel<<<1, 256>>>(used, result);
    print_result(name + " in layout " + std::to_string(&layout - layouts));
  }
}

template <int m, int n, int k, class T, class Stored>
void print_fragments(const std::string& name) {
  fragment<wmma::matrix_a, m, n, k, T, Stored, wmma::row_major><<<1, 32>>>(result);
  print_result("A by rows, " + name);
  fragment<wmma::matrix_a, m, n, k, T, Stored, wmma::col_major><<<1, 32>>>(result);
  print_result("A by columns, " + name);
  fragment<wmma::matrix_b, m, n, k, T, Stored, wmma::row_major><<<1, 32>>>(result);
  print_result("B by rows, " + name);
  fragment<wmma::matrix_b, m, n, k, T, Stored, wmma::col_major><<<1, 32>>>(result);
  print_result("B by columns, " + name);
  fragment<wmma::accumulator, m, n, k, float, float><<<1, 32>>>(result);
  print_result("sums, " + name);
  if constexpr (std::is_same_v<T, half>) {
    fragment<wmma::accumulator, m, n, k, half, half><<<1, 32>>>(result);
    print_result("sums in halves, " + name);
  }
}

// A tensor of 3 planes of 20 rows of 72 elements.
struct Map {
  CUresult encode(unsigned* memory) {
    const cuuint64_t sizes[] = {72, 20, 3};
    return cuTensorMapEncodeTiled(
        &map, type, rank, memory, sizes, strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
        swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  }

  cuuint32_t box[3];
  CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_NONE;
  CUtensorMapDataType type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  cuuint32_t rank = 2;
  cuuint32_t steps[3] = {1, 1, 1};
  cuuint64_t strides[2] = {320, 6400};
  CUtensorMap map = {};
};

void print_box(const std::string& name, Map map, int3 corner, int bytes, int first = 0) {
  const CUresult status = map.encode(tensor);
  if (status == CUDA_SUCCESS) load_tile<<<1, 1>>>(map.map, corner, bytes, first, result);
  print_result("load of " + name + ", status " + std::to_string(status));
  if (map.rank != 2 || corner.x < 0 || map.encode(result) != CUDA_SUCCESS) return;
  store_tile<<<1, 1>>>(map.map, corner.x, corner.y);
  print_result("store of " + name);
}

void print_boxes() {
  constexpr auto none = CU_TENSOR_MAP_SWIZZLE_NONE, widest = CU_TENSOR_MAP_SWIZZLE_128B;
  constexpr auto of_halves = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  print_box("a plain box", {{24, 5}}, {8, 3}, 240);
  print_box("a box past the end", {{24, 9}}, {56, 15}, 432);
  print_box("a box before the start", {{24, 9}}, {-8, -2}, 432);
  print_box("a swizzle of 32", {{16, 18}, CU_TENSOR_MAP_SWIZZLE_32B}, {8, 1}, 576);
  print_box("a swizzle of 64", {{32, 18}, CU_TENSOR_MAP_SWIZZLE_64B}, {8, 1}, 1152);
  print_box("a swizzle of 128", {{64, 18}, widest}, {16, 1}, 2304);
  print_box("a swizzle from its fourth row", {{64, 18}, widest}, {16, 1}, 2304, 96);
  print_box("rows narrower than the swizzle", {{32, 18}, widest}, {16, 1}, 1152);
  print_box("floats", {{32, 4}, widest, CU_TENSOR_MAP_DATA_TYPE_FLOAT32}, {4, 1}, 512);
  print_box("TF32", {{32, 16}, none, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32}, {4, 1}, 2048);
  print_box("every third row", {{16, 10}, none, of_halves, 2, {1, 3}}, {8, 2}, 128);
  print_box("three dimensions", {{16, 6, 3}, none, of_halves, 3}, {8, 16, 1}, 576);
  print_box("a side over 256", {{8, 257}}, {}, 0);
  print_box("a side of 0", {{8, 0}}, {}, 0);
  print_box("a row of 24 bytes", {{12, 4}}, {}, 0);
  print_box("rows wider than the swizzle", {{72, 4}, widest}, {}, 0);
  print_box("a stride of 328 bytes", {{8, 4}, none, of_halves, 2, {1, 1}, {328}}, {}, 0);
  print_box("a rank of 0", {{8, 4}, none, of_halves, 0}, {}, 0);
}

}  // namespace

int main() {
  std::vector<unsigned> numbers(words);
  // Floats near 1, of which some lie halfway between two in TF32.
  for (int i = 0; i < words; ++i)
    numbers[i] = 0x3f000000 | (scrambled(i) & (i % 2 == 0 ? ~0xfffU : ~0U));
  cudaMalloc(&tensor, sizeof(unsigned) * words);
  cudaMalloc(&result, sizeof(unsigned) * words);
  cudaMemcpy(tensor, numbers.data(), sizeof(unsigned) * words, cudaMemcpyHostToDevice);
  cudaMemset(result, 0, sizeof(unsigned) * words);
  print_fragments<16, 16, 16, half, half>("16 x 16");
  print_fragments<32, 8, 16, half, half>("32 x 8");
  print_fragments<8, 32, 16, half, half>("8 x 32");
  print_fragments<16, 16, 16, __nv_bfloat16, __nv_bfloat16>("bfloat16");
  print_fragments<8, 32, 16, __nv_bfloat16, __nv_bfloat16>("bfloat16, 8 x 32");
  print_fragments<16, 16, 8, wmma::precision::tf32, float>("TF32");
  print_products("halves", halves);
  print_products("A transposed", a_transposed);
  print_products("B transposed", b_transposed);
  print_products("sums in halves", half_sums);
  print_products("bfloat16, both transposed", brain_floats);
  print_products("TF32", tf32);
  print_products("TF32 in registers", tf32_held);
  print_boxes();
  cudaFree(tensor);
  cudaFree(result);
}
