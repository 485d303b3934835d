// Tables, lines and long sums, on which the rules for division and for queues were chosen.
#include "cases.h"

namespace {

using P = const Pool&;
using Byte = unsigned char;

constexpr int whole_pool = pool_floats - 1;

__device__ int row() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }

__global__ void choose(const int* masks, const float* a, const float* b, float* out) {
  const int i = global_thread();
  out[i] = masks[i] % 2 == 0 ? a[i] : b[i];
}

__global__ void threshold(const uchar4* in, Byte* out) {
  const uchar4 pixel = in[global_thread()];
  out[global_thread()] = pixel.x + pixel.y + pixel.z > 380 ? 255 : 0;
}

__global__ void enlarge(const float* in, float* out, int width) {
  out[row() * width + global_thread()] = in[row() / 3 * width + global_thread() / 3];
}

__global__ void scale_lines(const float* in, float* out, int length, int along, int across) {
  for (int k = 0; k < length; ++k) {
    const int i = global_thread() * across + k * along;
    out[i] = 2 * in[i];
  }
}

__global__ void erode(const float* in, float* out, int width) {
  float least = 1;
  for (int y = 0; y < 5; ++y) {
    for (int x = 0; x < 5; ++x) least = fminf(least, in[(row() + y) * width + global_thread() + x]);
  }
  out[row() * width + global_thread()] = least;
}

__global__ void interpolate(const int* places, const float* table, float* out, int mask) {
  const int at = places[global_thread()] & mask & ~1;
  out[global_thread()] = 0.5f * (table[at] + table[at + 1]);
}

__global__ void join(const int* keys, const float* prices, const float* weights, float* out) {
  const int key = keys[global_thread()] & whole_pool;
  out[global_thread()] = prices[key] * weights[key];
}

__global__ void shuffle_pairs(const float2* in, float2* out) {
  out[(global_thread() * 40503U + 17) & whole_pool / 2] = in[global_thread()];
}

__global__ void index_of_least(const float* in, int* out) {
  __shared__ float values[128];
  __shared__ int places[128];
  const unsigned t = threadIdx.x;
  values[t] = in[global_thread()];
  places[t] = global_thread();
  for (unsigned half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (t < half && values[t + half] < values[t]) {
      values[t] = values[t + half];
      places[t] = places[t + half];
    }
  }
  if (t == 0) out[blockIdx.x] = places[0];
}

__global__ void row_sums_by_atomics(const float* in, float* sums, int width) {
  atomicAdd(&sums[global_thread() / width], in[global_thread()]);
}

__global__ void row_sums_by_warps(const float* in, float* sums, int width) {
  float sum = 0;
  for (int k = global_thread() % 32; k < width; k += 32)
    sum += in[global_thread() / 32 * width + k];
  for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(~0U, sum, half);
  if (threadIdx.x % 32 == 0) sums[global_thread() / 32] = sum;
}

__global__ void automaton(const int* in, int* out, int steps) {
  __shared__ int cells[2][512];
  const unsigned t = threadIdx.x;
  cells[0][t] = in[global_thread()];
  for (int step = 0; step < steps; ++step) {
    __syncthreads();
    const int* old = cells[step % 2];
    cells[1 - step % 2][t] = old[(t + 511) % 512] ^ (old[t] | old[(t + 1) % 512]);
  }
  out[global_thread()] = cells[steps % 2][t];
}

__global__ void correlate(const float* signal, const float* taps, float* out) {
  __shared__ float near[256 + 64], weights[64];
  near[threadIdx.x] = signal[global_thread()];
  if (threadIdx.x < 64) {
    near[256 + threadIdx.x] = signal[global_thread() + 256];
    weights[threadIdx.x] = taps[threadIdx.x];
  }
  __syncthreads();
  float sum = 0;
  for (unsigned k = 0; k < 64; ++k) sum += weights[k] * near[threadIdx.x + k];
  out[global_thread()] = sum;
}

__global__ void powers(const int* bases, unsigned* out, unsigned modulus) {
  unsigned base = bases[global_thread()] % modulus, power = 1;
  for (unsigned exponent = 0x1b5ad3; exponent != 0; exponent /= 2) {
    if (exponent % 2 != 0) power = power * base % modulus;
    base = base * base % modulus;
  }
  out[global_thread()] = power;
}

__global__ void digit_sums(const int* numbers, int* out) {
  int sum = 0;
  for (int rest = numbers[global_thread()]; rest != 0; rest /= 10) sum += rest % 10;
  out[global_thread()] = sum;
}

template <class Real>
__global__ void continued_fraction(const float* in, float* out, int depth) {
  const Real x = in[global_thread()];
  Real value = 1;
  for (int k = depth; k > 0; --k) value = static_cast<Real>(2 * k - 1) + x / value;
  out[global_thread()] = static_cast<float>(value);
}

__global__ void bell_curves(const float* in, const float* centres, float* out, int count) {
  const float x = in[global_thread()];
  float sum = 0;
  for (int k = 0; k < count; ++k) sum += expf(-(x - centres[k]) * (x - centres[k]));
  out[global_thread()] = sum;
}

}  // namespace

std::vector<Case> all_cases() {
  constexpr int n = 2 * mega;
  return {
      {"choose", [](P p) { choose<<<2 * n / 256, 256>>>(p.keys, p.a, p.b, p.c); }},
      {"threshold",
       [](P p) { threshold<<<5 * n / 512, 512>>>(as<uchar4>(p.keys), as<Byte>(p.c)); }},
      {"enlarge", [](P p) { enlarge<<<dim3(48, 750), dim3(64, 4)>>>(p.a, p.c, 3072); }},
      {"lines.down", [](P p) { scale_lines<<<600, 256>>>(p.a, p.c, 40, 600 * 256, 1); }},
      {"lines.across", [](P p) { scale_lines<<<600, 256>>>(p.a, p.c, 40, 1, 40); }},
      {"erode", [](P p) { erode<<<dim3(60, 135), dim3(32, 8)>>>(p.a, p.c, 1924); }},
      {"table.small", [](P p) { interpolate<<<3 * n / 512, 256>>>(p.keys, p.a, p.c, mega - 1); }},
      {"table.middling",
       [](P p) { interpolate<<<3 * n / 512, 256>>>(p.keys, p.a, p.c, whole_pool / 4); }},
      {"table.large", [](P p) { interpolate<<<3 * n / 512, 256>>>(p.keys, p.a, p.c, whole_pool); }},
      {"join", [](P p) { join<<<6000, 256>>>(p.keys, p.a, p.b, p.c); }},
      {"pairs", [](P p) { shuffle_pairs<<<6000, 256>>>(as<float2>(p.a), as<float2>(p.c)); }},
      {"least", [](P p) { index_of_least<<<2 * n / 128, 128>>>(p.a, as<int>(p.c)); }},
      {"row_sums.atomics", [](P p) { row_sums_by_atomics<<<12000, 256>>>(p.a, p.c, 192); }},
      {"row_sums.warps", [](P p) { row_sums_by_warps<<<2000, 256>>>(p.a, p.c, 192); }},
      {"automaton", [](P p) { automaton<<<800, 512>>>(p.keys, as<int>(p.c), 100); }},
      {"correlate", [](P p) { correlate<<<n / 256, 256>>>(p.a, p.b, p.c); }},
      {"powers", [](P p) { powers<<<n / 256, 256>>>(p.keys, as<unsigned>(p.c), 65521); }},
      {"digits", [](P p) { digit_sums<<<2 * n / 256, 256>>>(p.keys, as<int>(p.c)); }},
      {"fraction.floats", [](P p) { continued_fraction<float><<<3000, 256>>>(p.a, p.c, 50); }},
      {"fraction.doubles", [](P p) { continued_fraction<double><<<3000, 256>>>(p.a, p.c, 50); }},
      {"lone_fraction", [](P p) { continued_fraction<float><<<4, 64>>>(p.a, p.c, 1200); }},
      {"bells.many_points", [](P p) { bell_curves<<<3000, 256>>>(p.a, p.b, p.c, 64); }},
      {"bells.many_curves", [](P p) { bell_curves<<<100, 256>>>(p.a, p.b, p.c, 1920); }},
  };
}
