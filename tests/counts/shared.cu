// Kernels of a first course, for their traffic to shared memory.
#include <initializer_list>

constexpr int block = 256, blocks = 8, side = 64, room = 1 << 16;

struct Body {
  float x, y, z;
};

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T, class Index>
__device__ void look_up(const float* in, float* out, Index index) {
  __shared__ T cells[1024];
  for (int i = threadIdx.x; i < 1024; i += block) cells[i] = reinterpret_cast<const T*>(in)[i];
  __syncthreads();
  if (const int i = index(threadIdx.x); i >= 0)
    reinterpret_cast<T*>(out)[thread()] = cells[i % 1024];
}

#define LOOK_UP(name, T, index)                       \
  __global__ void name(const float* in, float* out) { \
    look_up<T>(in, out, [](int t) { return index; }); \
  }
LOOK_UP(mirror, float, block - 1 - t)
LOOK_UP(every_second, float, 2 * t)
LOOK_UP(every_third, float, 3 * t)
LOOK_UP(one_bank, float, 32 * t)
LOOK_UP(one_word, float, t / 32)
LOOK_UP(at_random, float, static_cast<int>(t * t * 2654435761U >> 22))
LOOK_UP(bytes, char, t)
LOOK_UP(far_bytes, char, 16 * t)
LOOK_UP(doubles, double, t)
LOOK_UP(every_second_double, double, 2 * t)
LOOK_UP(one_double, double, t / 32)
LOOK_UP(doubles_in_pairs, double, t / 2)
LOOK_UP(doubles_twice, double, t % 16)
LOOK_UP(two_doubles, double, t % 2)
LOOK_UP(four_doubles, double, t % 4)
LOOK_UP(first_doubles, double, t % 32 < 16 ? t : -1)
LOOK_UP(odd_doubles, double, t % 2 == 1 ? t / 2 : -1)
LOOK_UP(quads, float4, t)
LOOK_UP(every_second_quad, float4, 2 * t)
LOOK_UP(one_quad, float4, t / 32)
LOOK_UP(two_quads, float4, t / 16)
LOOK_UP(quads_in_pairs, float4, t / 2)
LOOK_UP(quads_four_times, float4, t % 8)
LOOK_UP(first_quads, float4, t % 32 < 8 ? t : -1)
LOOK_UP(far_quads, float4, t / 8 * 8)

template <int padding>
__device__ void transpose_tile(const float* in, float* out) {
  __shared__ float tile[32][32 + padding];
  const int x = threadIdx.x, left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(top + y) * side + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * side + top + x] = tile[x][y];
}
__global__ void transpose_tiled(const float* in, float* out) { transpose_tile<0>(in, out); }
__global__ void transpose_padded(const float* in, float* out) { transpose_tile<1>(in, out); }

template <class T, class Step>
__device__ void sum_block(const float* in, float* out, Step step) {
  __shared__ T part[block];
  part[threadIdx.x] = in[thread()];
  for (int width = 1; width < block; width *= 2) {
    __syncthreads();
    step(part, static_cast<int>(threadIdx.x), width);
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}
__global__ void sum_divergent(const float* in, float* out) {
  sum_block<float>(in, out, [](float* part, int t, int width) {
    if (t % (2 * width) == 0) part[t] += part[t + width];
  });
}
__global__ void sum_interleaved(const float* in, float* out) {
  sum_block<float>(in, out, [](float* part, int t, int width) {
    if (const int i = 2 * width * t; i < block) part[i] += part[i + width];
  });
}
__global__ void sum_doubles(const float* in, float* out) {
  sum_block<double>(in, out, [](double* part, int t, int width) {
    if (const int half = block / 2 / width; t < half) part[t] += part[t + half];
  });
}
__global__ void sum_sequential(const float* in, float* out) {
  extern __shared__ float sums[];
  const unsigned t = threadIdx.x;
  sums[t] = in[thread()];
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) sums[t] += sums[t + half];
  }
  if (t == 0) out[blockIdx.x] = sums[0];
}
__global__ void sum_by_shuffles(const float* in, float* out) {
  __shared__ float of_warp[block / 32];
  float sum = in[thread()];
  for (int by = 16; by > 0; by /= 2) sum += __shfl_down_sync(~0U, sum, by);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < block / 32; ++warp) sum += of_warp[warp];
  out[blockIdx.x] = sum;
}
__global__ void scan(const float* in, float* out) {
  __shared__ float sums[block];
  const int t = threadIdx.x;
  sums[t] = in[thread()];
  for (int by = 1; by < block; by *= 2) {
    __syncthreads();
    const float left = t >= by ? sums[t - by] : 0;
    __syncthreads();
    sums[t] += left;
  }
  out[thread()] = sums[t];
}
__global__ void stencil(const float* in, float* out) {
  __shared__ float tile[block + 6];
  const int t = threadIdx.x;
  tile[t] = in[thread()];
  if (t < 6) tile[block + t] = in[thread() + block];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 7; ++k) sum += tile[t + k];
  out[thread()] = sum;
}
__global__ void four_each(const float* in, float* out) {
  __shared__ float cells[4 * block];
  for (int k = 0; k < 4; ++k) cells[4 * threadIdx.x + k] = in[k * block + thread()];
  __syncthreads();
  const float* theirs = cells + 4 * (block - 1 - threadIdx.x);
  out[thread()] = theirs[0] * theirs[1] + theirs[2];
}
__global__ void bodies(const float* in, float* out) {
  __shared__ Body others[block];
  const Body mine = reinterpret_cast<const Body*>(in)[thread()];
  others[threadIdx.x] = mine;
  __syncthreads();
  float sum = 0;
  for (const Body& other : others) sum += mine.x * other.x + mine.y * other.y + mine.z * other.z;
  out[thread()] = sum;
}
__global__ void filter(const float* in, float* out, int taps) {
  extern __shared__ float sums[];
  sums[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < taps; ++k) sum += sums[k] * in[thread() + k];
  out[thread()] = sum;
}
__global__ void histogram(const float* /*in*/, float* out) {
  __shared__ int bins[block];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[thread() * thread() * 2654435761U >> 26], 1);
  __syncthreads();
  out[thread()] = static_cast<float>(bins[threadIdx.x]);
}
__global__ void weighted_histogram(const float* /*in*/, float* out) {
  __shared__ int bins[block];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[thread() * thread() * 2654435761U >> 26], thread());
  __syncthreads();
  out[thread()] = static_cast<float>(bins[threadIdx.x]);
}

template <class T, int tile, int padding, bool swapped = false>
__device__ void multiply_tiles(const T* a, const T* b, T* c, int width) {
  __shared__ T of_a[tile][tile + padding], of_b[tile][tile + padding];
  const int x = swapped ? threadIdx.y : threadIdx.x, y = swapped ? threadIdx.x : threadIdx.y;
  const int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  T sum = 0;
  for (int first = 0; first < width; first += tile) {
    of_a[y][x] = a[row * width + first + x];
    of_b[y][x] = b[(first + y) * width + column];
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += of_a[y][k] * of_b[k][x];
    __syncthreads();
  }
  c[row * width + column] = sum;
}
#define MULTIPLY(name, T, ...)                                                         \
  __global__ void name(const void* in, void* out, int width) {                         \
    const auto* a = static_cast<const T*>(in);                                         \
    multiply_tiles<T, __VA_ARGS__>(a, a + width * width, static_cast<T*>(out), width); \
  }
MULTIPLY(multiply_16, float, 16, 0)
MULTIPLY(multiply_32, float, 32, 0)
MULTIPLY(multiply_padded, float, 16, 1)
MULTIPLY(multiply_padded_by_2, float, 16, 2)
MULTIPLY(multiply_swapped, float, 16, 0, true)
MULTIPLY(multiply_doubles, double, 16, 0)

int main() {
  float *in = nullptr, *out = nullptr;
  for (float** buffer : {&in, &out}) {
    cudaMalloc(buffer, room * sizeof(float));
    cudaMemset(*buffer, 0, room * sizeof(float));
  }
  for (const auto kernel : {mirror,
                            every_second,
                            every_third,
                            one_bank,
                            one_word,
                            at_random,
                            bytes,
                            far_bytes,
                            doubles,
                            every_second_double,
                            one_double,
                            doubles_in_pairs,
                            doubles_twice,
                            two_doubles,
                            four_doubles,
                            first_doubles,
                            odd_doubles,
                            quads,
                            every_second_quad,
                            one_quad,
                            two_quads,
                            quads_in_pairs,
                            quads_four_times,
                            first_quads,
                            far_quads,
                            sum_divergent,
                            sum_interleaved,
                            sum_doubles,
                            sum_sequential,
                            sum_by_shuffles,
                            scan,
                            stencil,
                            four_each,
                            bodies,
                            histogram,
                            weighted_histogram}) {
    kernel<<<blocks, block, block * sizeof(float)>>>(in, out);
  }
  filter<<<blocks, block, block * sizeof(float)>>>(in, out, 39);
  for (const auto kernel : {transpose_tiled, transpose_padded})
    kernel<<<dim3(side / 32, side / 32), dim3(32, 8)>>>(in, out);
  for (const auto kernel :
       {multiply_16, multiply_padded, multiply_padded_by_2, multiply_swapped, multiply_doubles})
    kernel<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(in, out, side);
  multiply_32<<<dim3(side / 32, side / 32), dim3(32, 32)>>>(in, out, side);
  const cudaError_t status = cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(out);
  return status;
}
