// Tensor cores against plain loops. Each thread checks itself, and the host prints "done". The
// places of elements in registers are those of NVIDIA's PTX manual.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>
#include <type_traits>

namespace wmma = nvcuda::wmma;

#define EXPECT(...) \
  if (!(__VA_ARGS__)) printf("thread %u: line %d is wrong\n", threadIdx.x, __LINE__)

namespace {

// Small whole numbers, so that every format holds them and their sums exactly.
__device__ float a_at(int row, int k) { return static_cast<float>((row * 7 + k * k) % 11 - 5); }
__device__ float b_at(int k, int column) {
  return static_cast<float>((k * 5 + column * column * column) % 7 - 3);
}
__device__ float c_at(int row, int column) { return static_cast<float>(row - 3 * column); }

__device__ float answer_at(int row, int column, int depth) {
  float sum = c_at(row, column);
  for (int k = 0; k < depth; ++k) sum += a_at(row, k) * b_at(k, column);
  return sum;
}

constexpr int pitch = 40;

__device__ int place(bool by_rows, int row, int column) {
  return by_rows ? row * pitch + column : column * pitch + row;
}

// C is stored the other way than it is loaded.
template <int m, int n, int k, class Factor, class Stored, class Sum, bool a_by_rows,
          bool b_by_rows>
__device__ void multiply_with_wmma(void* global) {
  __shared__ __align__(32) Stored a[32 * pitch];
  __shared__ __align__(32) Sum c[32 * pitch];
  auto* b = static_cast<Stored*>(global);
  const int lane = static_cast<int>(threadIdx.x);
  for (int i = 0; i < k; ++i) {
    if (lane < m) a[place(a_by_rows, lane, i)] = static_cast<Stored>(a_at(lane, i));
    if (lane < n) b[place(b_by_rows, i, lane)] = static_cast<Stored>(b_at(i, lane));
  }
  for (int i = 0; i < n && lane < m; ++i)
    c[place(a_by_rows, lane, i)] = static_cast<Sum>(c_at(lane, i));
  __syncwarp();
  using LayoutOfA = std::conditional_t<a_by_rows, wmma::row_major, wmma::col_major>;
  using LayoutOfB = std::conditional_t<b_by_rows, wmma::row_major, wmma::col_major>;
  wmma::fragment<wmma::matrix_a, m, n, k, Factor, LayoutOfA> of_a;
  wmma::fragment<wmma::matrix_b, m, n, k, Factor, LayoutOfB> of_b;
  wmma::fragment<wmma::accumulator, m, n, k, Sum> sums;
  wmma::load_matrix_sync(of_a, a, pitch);
  wmma::load_matrix_sync(of_b, b, pitch);
  wmma::load_matrix_sync(sums, c, pitch, a_by_rows ? wmma::mem_row_major : wmma::mem_col_major);
  wmma::mma_sync(sums, of_a, of_b, sums);
  for (Sum& sum : sums.x) sum = static_cast<Sum>(2 * static_cast<float>(sum));
  wmma::store_matrix_sync(c, sums, pitch, a_by_rows ? wmma::mem_col_major : wmma::mem_row_major);
  __syncwarp();
  for (int i = 0; i < n && lane < m; ++i)
    EXPECT(static_cast<float>(c[place(!a_by_rows, lane, i)]) == 2 * answer_at(lane, i, k));
  __syncwarp();
}

template <int m, int n, int k, class Factor, class Stored, class Sum>
__device__ void in_both_layouts(void* global) {
  multiply_with_wmma<m, n, k, Factor, Stored, Sum, true, true>(global);
  multiply_with_wmma<m, n, k, Factor, Stored, Sum, false, false>(global);
}

__global__ void wmma_in_halves(void* global) {
  in_both_layouts<16, 16, 16, half, half, float>(global);
  in_both_layouts<32, 8, 16, half, half, half>(global);
  in_both_layouts<8, 32, 16, half, half, float>(global);
}

__global__ void wmma_in_other_formats(void* global) {
#if __CUDA_ARCH__ >= 800
  in_both_layouts<32, 8, 16, __nv_bfloat16, __nv_bfloat16, float>(global);
  in_both_layouts<16, 16, 8, wmma::precision::tf32, float, float>(global);
  const float step = 0x1p-10F, one = static_cast<float>(blockDim.x) / 32;
  EXPECT(wmma::__float_to_tf32(one + step / 2) == 1 + step);
  EXPECT(wmma::__float_to_tf32(-one - step / 4) == -1);
#endif
}

#if __CUDA_ARCH__ >= 800
__device__ unsigned two_halves(float low, float high) {
  return __half_as_ushort(__float2half(low)) | __half_as_ushort(__float2half(high)) << 16;
}
#endif

__global__ void mma_by_hand() {
#if __CUDA_ARCH__ >= 800
  const int group = static_cast<int>(threadIdx.x / 4), member = static_cast<int>(threadIdx.x % 4);
  const auto of_a = [&](int down, int k) {
    return two_halves(a_at(group + down, 2 * member + k), a_at(group + down, 2 * member + k + 1));
  };
  const auto of_b = [&](int k) {
    return two_halves(b_at(2 * member + k, group), b_at(2 * member + k + 1, group));
  };
  float d[4], e[4];
  for (int i = 0; i < 4; ++i) d[i] = e[i] = c_at(group + i / 2 * 8, 2 * member + i % 2);
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(of_a(0, 0)), "r"(of_a(8, 0)), "r"(of_a(0, 8)), "r"(of_a(8, 8)), "r"(of_b(0)),
        "r"(of_b(8)));
  const auto bits = [](float x) { return __float_as_uint(x); };
  asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(e[0]), "+f"(e[1]), "+f"(e[2]), "+f"(e[3])
      : "r"(bits(a_at(group, member))), "r"(bits(a_at(group + 8, member))),
        "r"(bits(a_at(group, member + 4))), "r"(bits(a_at(group + 8, member + 4))),
        "r"(bits(b_at(member, group))), "r"(bits(b_at(member + 4, group))));
  for (int i = 0; i < 4; ++i) {
    EXPECT(d[i] == answer_at(group + i / 2 * 8, 2 * member + i % 2, 16));
    EXPECT(e[i] == answer_at(group + i / 2 * 8, 2 * member + i % 2, 8));
  }
#endif
}

// Lane i names row 31 - i, and each element holds its own index.
__global__ void tiles_by_hand() {
  __shared__ __align__(16) unsigned short rows[32][8];
  const unsigned lane = threadIdx.x, group = lane / 4, member = lane % 4;
  for (unsigned i = 0; i < 8; ++i) rows[lane][i] = static_cast<unsigned short>(8 * lane + i);
  __syncwarp();
  const auto named = static_cast<unsigned>(__cvta_generic_to_shared(rows[31 - lane]));
  unsigned plain[4], turned[2];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(plain[0]), "=r"(plain[1]), "=r"(plain[2]), "=r"(plain[3])
               : "r"(named)
               : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(turned[0]), "=r"(turned[1])
               : "r"(named)
               : "memory");
  const auto at = [](unsigned tile, unsigned row, unsigned column) {
    return 8 * (31 - 8 * tile - row) + column;
  };
  for (unsigned tile = 0; tile < 4; ++tile)
    EXPECT(plain[tile] == (at(tile, group, 2 * member) | at(tile, group, 2 * member + 1) << 16));
  for (unsigned tile = 0; tile < 2; ++tile)
    EXPECT(turned[tile] == (at(tile, 2 * member, group) | at(tile, 2 * member + 1, group) << 16));
  unsigned moved = 0;
  asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(moved) : "r"(plain[1]));
  EXPECT(moved == turned[1]);
#if __CUDA_ARCH__ >= 900
  __syncwarp();
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(named),
               "r"(turned[1]), "r"(turned[0])
               : "memory");
  __syncwarp();
  for (unsigned i = 0; i < 8; ++i) EXPECT(rows[lane][i] == 8 * (lane < 16 ? lane : lane ^ 8) + i);
#endif
}

}  // namespace

int main() {
  void* global = nullptr;
  cudaMalloc(&global, sizeof(float) * 32 * pitch);
  wmma_in_halves<<<1, 32>>>(global);
  wmma_in_other_formats<<<1, 32>>>(global);
  mma_by_hand<<<1, 32>>>();
  tiles_by_hand<<<1, 32>>>();
  const cudaError_t status = cudaDeviceSynchronize();
  cudaFree(global);
  std::puts(status == cudaSuccess ? "done" : cudaGetErrorName(status));
}
