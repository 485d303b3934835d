// Kernels of a first course, for their traffic to global memory.
#include <initializer_list>

constexpr int n = 1 << 13, side = 64, room = 40 * n;

struct Particle {
  float x, y, z, mass;
};
struct alignas(16) AlignedParticle {
  float x, y, z, mass;
};
struct Pixel {
  unsigned char red, green, blue;
};

__constant__ float weights[5] = {1, 4, 6, 4, 1};
__device__ float table[1024];

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int row() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ int scattered(int i) { return static_cast<int>(i * 2654435761U >> 19); }

__global__ void add(const float* a, const float* b, float* c, int count) {
  if (const int i = thread(); i < count) c[i] = a[i] + b[i];
}
__global__ void saxpy(const float* __restrict__ x, float* __restrict__ y, int count) {
  for (int i = thread(); i < count; i += gridDim.x * blockDim.x) y[i] += 2 * x[i];
}
__global__ void chunk_each(const float* in, float* out, int each) {
  for (int k = 0; k < each; ++k) out[thread() * each + k] = in[thread() * each + k];
}
__global__ void stride_2(const float* in, float* out) { out[thread()] = in[2 * thread()]; }
__global__ void strided(const float* in, float* out, int by) { out[by * thread()] = in[thread()]; }
__global__ void offset(const float* in, float* out, int by) {
  out[thread() + by] = in[thread() + by];
}
__global__ void reversed(const float* in, float* out) { out[thread()] = in[n - 1 - thread()]; }
__global__ void broadcast(const float* in, float* out) { out[thread()] = in[blockIdx.x]; }
__global__ void odd_threads(const float* in, float* out) {
  if (thread() % 2 == 1) out[thread()] = in[thread()];
}
__global__ void two_ways(const float* a, const float* b, float* out) {
  const int i = thread();
  if (i % 3 == 0) {
    out[i] = a[i] * a[i + 1];
  } else {
    out[i + n] = b[i];
  }
}
__global__ void gather(const float* in, float* out) { out[thread()] = in[scattered(thread())]; }
__global__ void scatter(const float* in, float* out) { out[thread() * 37 % n] = in[thread()]; }
__global__ void one_member(const Particle* in, float* out) { out[thread()] = in[thread()].mass; }
__global__ void whole_struct(const Particle* in, Particle* out) { out[thread()] = in[thread()]; }
__global__ void aligned_struct(const AlignedParticle* in, float* out) {
  const AlignedParticle p = in[thread()];
  out[thread()] = p.mass * (p.x + p.y + p.z);
}
__global__ void grey(const Pixel* in, unsigned char* out) {
  const Pixel p = in[thread()];
  out[thread()] = (p.red + p.green + p.blue) / 3;
}
__global__ void copy_shorts(const short* in, short* out) { out[thread()] = in[thread()]; }
__global__ void copy_doubles(const double* in, double* out) { out[thread()] = in[thread() + 1]; }
__global__ void copy_float2(const float2* in, float2* out) { out[thread()] = in[thread()]; }
__global__ void copy_float3(const float3* in, float3* out) { out[thread()] = in[thread()]; }
__global__ void copy_float4(const float4* in, float4* out) { out[thread()] = in[thread()]; }
__global__ void shifted_float4(const float4* in, float4* out) {
  out[thread() + 1] = in[thread() + 1];
}
__global__ void same_float4(const float4* in, float4* out) { out[thread()] = in[thread() % 4]; }
__global__ void same_double(const double* in, double* out) { out[thread()] = in[thread() % 8]; }
__global__ void gather_float4(const float4* in, float4* out) {
  out[thread()] = in[scattered(thread()) % 64];
}
__global__ void four_neighbours(const float* in, float* out) {
  const float* mine = in + 4 * thread();
  out[thread()] = mine[0] + mine[1] + mine[2] + mine[3];
}
__global__ void from_table(float* out) {
  const float* mine = table + 4 * threadIdx.x;
  out[thread()] = mine[0] + mine[1] + mine[2] + mine[3];
}
__global__ void convolve(const float* in, float* out) {
  float sum = 0;
  for (int k = 0; k < 5; ++k) sum += weights[k] * in[thread() + k];
  out[thread()] = sum;
}
__global__ void stencil_2d(const float* in, float* out) {
  const int x = thread(), y = row(), i = y * side + x;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
    out[i] = in[i - 1] + in[i + 1] + in[i - side] + in[i + side] - 4 * in[i];
}
__global__ void transpose(const float* in, float* out) {
  out[thread() * side + row()] = in[row() * side + thread()];
}
__global__ void row_sums(const float* in, float* out, int width) {
  float sum = 0;
  for (int k = 0; k < width; ++k) sum += in[thread() * width + k];
  out[thread()] = sum;
}
__global__ void multiply(const float* a, const float* b, float* c, int width) {
  float sum = 0;
  for (int k = 0; k < width; ++k) sum += a[row() * width + k] * b[k * width + thread()];
  c[row() * width + thread()] = sum;
}
__global__ void multiply_in_place(const float* a, const float* b, float* c, int width) {
  for (int k = 0; k < width; ++k)
    c[thread() * width + row()] += a[thread() * width + k] * b[k * width + row()];
}
__global__ void atomic_sum(const float* in, float* total) { atomicAdd(total, in[thread()]); }
__global__ void local_array(const float* in, float* out) {
  float mine[16];
  for (int k = 0; k < 16; ++k) mine[k] = in[k * n + thread()];
  out[thread()] = mine[scattered(thread()) % 16];
}

template <class In, class Out>
void on_all(void (*kernel)(const In*, Out*), const void* in, void* out) {
  kernel<<<n / 256, 256>>>(static_cast<const In*>(in), static_cast<Out*>(out));
}

int main() {
  float *in = nullptr, *out = nullptr;
  for (float** buffer : {&in, &out}) {
    cudaMalloc(buffer, room * sizeof(float));
    cudaMemset(*buffer, 0, room * sizeof(float));
  }
  const dim3 tiles(side / 16, side / 16), tile(16, 16);
  add<<<n / 256, 256>>>(in, in + n, out, n - 50);
  add<<<n / 100, 100>>>(in, in + n, out, n);
  saxpy<<<3, 128>>>(in, out, n);
  chunk_each<<<4, 64>>>(in, out, 10);
  for (const int by : {3, 32}) strided<<<n / 256, 256>>>(in, out, by);
  for (const int by : {1, 8}) offset<<<n / 256, 256>>>(in, out, by);
  for (const auto kernel : {stride_2, reversed, broadcast, odd_threads, gather, scatter,
                            four_neighbours, convolve, atomic_sum, local_array}) {
    on_all(kernel, in, out);
  }
  for (const auto kernel : {copy_float4, shifted_float4, same_float4, gather_float4})
    on_all(kernel, in, out);
  on_all(one_member, in, out);
  on_all(whole_struct, in, out);
  on_all(aligned_struct, in, out);
  on_all(grey, in, out);
  on_all(copy_shorts, in, out);
  on_all(copy_doubles, in, out);
  on_all(same_double, in, out);
  on_all(copy_float2, in, out);
  on_all(copy_float3, in, out);
  two_ways<<<n / 256, 256>>>(in, in + n, out);
  from_table<<<n / 256, 256>>>(out);
  stencil_2d<<<tiles, tile>>>(in, out);
  transpose<<<tiles, tile>>>(in, out);
  row_sums<<<2, 128>>>(in, out, 50);
  multiply<<<tiles, tile>>>(in, in + n, out, side);
  multiply_in_place<<<tiles, tile>>>(in, in + n, out, side);
  const cudaError_t status = cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(out);
  return status;
}
