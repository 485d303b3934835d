// Small kernels of the kinds that applications have.
#include "cases.h"

namespace {

using P = const Pool&;
using Byte = unsigned char;

__device__ int row() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }

__global__ void ramp(float* out) { out[global_thread()] = static_cast<float>(global_thread()); }

__global__ void invert_bytes(const Byte* in, Byte* out) {
  out[global_thread()] = ~in[global_thread()];
}

__global__ void invert_words(const uint4* in, uint4* out) {
  const uint4 v = in[global_thread()];
  out[global_thread()] = {~v.x, ~v.y, ~v.z, ~v.w};
}

__global__ void multiply_complex(const double2* a, const double2* b, double2* c) {
  const double2 x = a[global_thread()], y = b[global_thread()];
  c[global_thread()] = {x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x};
}

__global__ void split_channels(const float* in, float* out) {
  for (int channel = 0; channel < 3; ++channel)
    out[channel * all_threads() + global_thread()] = in[3 * global_thread() + channel];
}

__global__ void relax(const float* in, float* out, int across, int down) {
  const int i = (global_thread() + 1) * across + (row() + 1) * down;
  out[i] = 0.25f * (in[i - across] + in[i + across] + in[i - down] + in[i + down]);
}

__global__ void live(const Byte* in, Byte* out, int side) {
  int around = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx)
      around += in[((row() + dy) & (side - 1)) * side + ((global_thread() + dx) & (side - 1))] & 1;
  }
  out[row() * side + global_thread()] = around == 3 ? 1 : 0;
}

__global__ void outer_product(const float* x, const float* y, float* out, int n) {
  out[row() * n + global_thread()] = x[global_thread()] * y[row()];
}

__global__ void small_products(const float* a, const float* b, float* c) {
  const unsigned first = blockIdx.x * 256, y = threadIdx.x / 16, x = threadIdx.x % 16;
  float sum = 0;
  for (unsigned k = 0; k < 16; ++k) sum += a[first + y * 16 + k] * b[first + k * 16 + x];
  c[global_thread()] = sum;
}

__global__ void norm_by_block(const float* in, float* out) {
  __shared__ float squares[128];
  const float value = in[global_thread()];
  squares[threadIdx.x] = value * value;
  __syncthreads();
  for (unsigned half = 64; half > 0; half /= 2) {
    if (threadIdx.x < half) squares[threadIdx.x] += squares[threadIdx.x + half];
    __syncthreads();
  }
  out[global_thread()] = value * rsqrtf(squares[0]);
}

__global__ void norm_by_first_thread(const float* in, float* out) {
  __shared__ float scale;
  if (threadIdx.x == 0) {
    float sum = 0;
    for (unsigned k = 0; k < blockDim.x; ++k)
      sum += in[global_thread() + k] * in[global_thread() + k];
    scale = rsqrtf(sum);
  }
  __syncthreads();
  out[global_thread()] = in[global_thread()] * scale;
}

__global__ void count_odd_each(const int* keys, int* count) {
  if (keys[global_thread()] % 2 != 0) atomicAdd(count, 1);
}

__global__ void count_odd_by_block(const int* keys, int* count) {
  const int odd = __syncthreads_count(keys[global_thread()] % 2);
  if (threadIdx.x == 0) atomicAdd(count, odd);
}

__global__ void deposit(const int* keys, const float* weights, float* cells, int count) {
  atomicAdd(&cells[keys[global_thread()] % count], weights[global_thread()]);
}

__global__ void diffuse_in_shared(const float* in, float* out, int steps) {
  __shared__ float ring[256];
  float value = in[global_thread()];
  for (int step = 0; step < steps; ++step) {
    ring[threadIdx.x] = value;
    __syncthreads();
    value = 0.5f * (ring[(threadIdx.x + 1) % 256] + ring[(threadIdx.x + 255) % 256]);
    __syncthreads();
  }
  out[global_thread()] = value;
}

__global__ void rank_in_block(const int* keys, float* out) {
  __shared__ int all[128];
  const int mine = all[threadIdx.x] = keys[global_thread()];
  __syncthreads();
  int below = 0;
  for (const int other : all) below += other < mine ? 1 : 0;
  out[global_thread()] = static_cast<float>(below);
}

template <bool fast>
__global__ void harmonics(const float* in, float* out) {
  float sum = 0;
  for (int k = 1; k <= 24; ++k) {
    const float angle = static_cast<float>(k) * in[global_thread()];
    sum += fast ? __cosf(angle) : cosf(angle);
  }
  out[global_thread()] = sum;
}

__global__ void cube_roots(const float* in, float* out, int steps) {
  const float target = 1 + in[global_thread()];
  float x = 1;
  for (int step = 0; step < steps; ++step) x = (2 * x + target / (x * x)) * 0.3333333f;
  out[global_thread()] = x;
}

__global__ void find_primes(float* out) {
  const int candidate = 2 * global_thread() + 3;
  int divisor = 3;
  while (divisor * divisor <= candidate && candidate % divisor != 0) divisor += 2;
  out[global_thread()] = static_cast<float>(divisor);
}

__global__ void checksum(const int* words, float* out) {
  auto crc = static_cast<unsigned>(words[global_thread()]);
  for (int bit = 0; bit < 128; ++bit) crc = crc >> 1 ^ (0xedb88320U & -(crc & 1));
  out[global_thread()] = static_cast<float>(crc);
}

__global__ void recurrence(const float* __restrict__ in, float* __restrict__ out, int length) {
  float state = 0;
  for (int t = 0; t < length; ++t)
    state = tanhf(0.5f * state + in[t * all_threads() + global_thread()]);
  out[global_thread()] = state;
}

}  // namespace

std::vector<Case> all_cases() {
  constexpr int n = 2 * mega;
  return {
      {"ramp", [](P p) { ramp<<<10 * n / 640, 640>>>(p.c); }},
      {"invert.bytes",
       [](P p) { invert_bytes<<<8 * n / 256, 256>>>(as<Byte>(p.a), as<Byte>(p.c)); }},
      {"invert.words",
       [](P p) { invert_words<<<n / 2 / 256, 256>>>(as<uint4>(p.a), as<uint4>(p.c)); }},
      {"complex",
       [](P p) {
         multiply_complex<<<n / 256, 256>>>(as<double2>(p.a), as<double2>(p.b), as<double2>(p.c));
       }},
      {"channels", [](P p) { split_channels<<<2 * n / 512, 512>>>(p.a, p.c); }},
      {"relax.along_rows", [](P p) { relax<<<dim3(48, 768), dim3(64, 4)>>>(p.a, p.c, 1, 3074); }},
      {"relax.down_columns", [](P p) { relax<<<dim3(48, 768), dim3(64, 4)>>>(p.a, p.c, 3074, 1); }},
      {"life",
       [](P p) { live<<<dim3(64, 128), dim3(32, 16)>>>(as<Byte>(p.keys), as<Byte>(p.c), 2048); }},
      {"outer_product",
       [](P p) { outer_product<<<dim3(32, 2048), dim3(128, 2)>>>(p.a, p.b, p.c, 4096); }},
      {"small_products", [](P p) { small_products<<<n / 256, 256>>>(p.a, p.b, p.c); }},
      {"norm.block", [](P p) { norm_by_block<<<n / 128, 128>>>(p.a, p.c); }},
      {"norm.first_thread", [](P p) { norm_by_first_thread<<<n / 128, 128>>>(p.a, p.c); }},
      {"odd_keys.each", [](P p) { count_odd_each<<<n / 256, 256>>>(p.keys, as<int>(p.c)); }},
      {"odd_keys.by_block",
       [](P p) { count_odd_by_block<<<n / 256, 256>>>(p.keys, as<int>(p.c)); }},
      {"deposit.coarse", [](P p) { deposit<<<n / 256, 256>>>(p.keys, p.a, p.c, 1000); }},
      {"deposit.fine", [](P p) { deposit<<<n / 256, 256>>>(p.keys, p.a, p.c, 300000); }},
      {"diffuse", [](P p) { diffuse_in_shared<<<1500, 256>>>(p.a, p.c, 100); }},
      {"rank", [](P p) { rank_in_block<<<n / 2 / 128, 128>>>(p.keys, p.c); }},
      {"harmonics.exact", [](P p) { harmonics<false><<<n / 2 / 256, 256>>>(p.a, p.c); }},
      {"harmonics.fast", [](P p) { harmonics<true><<<n / 2 / 256, 256>>>(p.a, p.c); }},
      {"cube_roots", [](P p) { cube_roots<<<n / 2 / 256, 256>>>(p.a, p.c, 30); }},
      {"primes", [](P p) { find_primes<<<1200, 128>>>(p.c); }},
      {"checksum", [](P p) { checksum<<<n / 2 / 256, 256>>>(p.keys, p.c); }},
      {"recurrence", [](P p) { recurrence<<<50, 96>>>(p.a, p.c, 700); }},
  };
}
