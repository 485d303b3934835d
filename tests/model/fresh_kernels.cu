// Written once the model was fixed, for its published errors. A change to the model needs new ones.
#include "cases.h"

namespace {

using P = const Pool&;

constexpr int whole_pool = pool_floats - 1;

__device__ int row() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }

__global__ void blend(const float* a, const float* b, float* out, float share) {
  const int i = global_thread();
  out[i] = share * a[i] + (1 - share) * b[i];
}

__global__ void differences(const float* in, float* out, int n) {
  for (int i = global_thread(); i < n; i += all_threads()) out[i] = in[i + 1] - in[i];
}

__global__ void lengths(const float* points, float* out, int along, int across) {
  const float* point = &points[global_thread() * across];
  const float x = point[0], y = point[along], z = point[2 * along];
  out[global_thread()] = sqrtf(x * x + y * y + z * z);
}

__global__ void halve_image(const float* in, float* out, int width) {
  const float* corner = &in[2 * row() * 2 * width + 2 * global_thread()];
  out[row() * width + global_thread()] =
      0.25f * (corner[0] + corner[1] + corner[2 * width] + corner[2 * width + 1]);
}

__global__ void laplace(const float* in, float* out, int side) {
  const int i = (static_cast<int>(blockIdx.z + 1) * side + row()) * side + global_thread();
  out[i] = in[i - 1] + in[i + 1] + in[i - side] + in[i + side] + in[i - side * side] +
           in[i + side * side] - 6 * in[i];
}

__global__ void column_means(const float* in, float* out, int height) {
  float sum = 0;
  for (int y = 0; y < height; ++y) sum += in[y * all_threads() + global_thread()];
  out[global_thread()] = sum / static_cast<float>(height);
}

__global__ void edge_lengths(const int2* edges, const float* places, float* out, int mask) {
  const int2 edge = edges[global_thread()];
  out[global_thread()] = fabsf(places[edge.x & mask] - places[edge.y & mask]);
}

__global__ void ranks_of_pages(const int* links, const float* ranks, float* out) {
  float sum = 0;
  for (int k = 0; k < 6; ++k) sum += ranks[links[k * all_threads() + global_thread()] & whole_pool];
  out[global_thread()] = 0.15f + 0.85f * sum / 6;
}

__global__ void reverse_bits(const float* in, float* out, int bits) {
  out[__brev(global_thread()) >> (32 - bits)] = in[global_thread()];
}

__global__ void tally(const int* ballots, int* votes, int mask) {
  atomicAdd(&votes[(ballots[global_thread()] >> 4) & mask], 1);
}

__global__ void tally_by_block(const int* ballots, int* votes, int n) {
  __shared__ int own[64];
  if (threadIdx.x < 64) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = global_thread(); i < n; i += all_threads())
    atomicAdd(&own[(ballots[i] >> 4) & 63], 1);
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(&votes[threadIdx.x], own[threadIdx.x]);
}

__global__ void variances(const float* in, float* out) {
  __shared__ float sums[256], squares[256];
  const unsigned t = threadIdx.x;
  const float x = in[global_thread()];
  sums[t] = x;
  squares[t] = x * x;
  for (unsigned half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (t < half) {
      sums[t] += sums[t + half];
      squares[t] += squares[t + half];
    }
  }
  if (t == 0) out[blockIdx.x] = squares[0] / 256 - sums[0] * sums[0] / (256 * 256);
}

__global__ void odd_even_sort(const float* in, float* out) {
  __shared__ float values[128];
  const unsigned t = threadIdx.x;
  for (unsigned i = t; i < 128; i += 64) values[i] = in[blockIdx.x * 128 + i];
  for (unsigned step = 0; step < 128; ++step) {
    __syncthreads();
    const unsigned left = 2 * t + step % 2;
    if (left == 127) continue;
    const float a = values[left], b = values[left + 1];
    values[left] = fminf(a, b);
    values[left + 1] = fmaxf(a, b);
  }
  __syncthreads();
  for (unsigned i = t; i < 128; i += 64) out[blockIdx.x * 128 + i] = values[i];
}

__global__ void walsh(const float* in, float* out) {
  float value = in[global_thread()];
  for (int bit = 1; bit < 32; bit *= 2) {
    const float other = __shfl_xor_sync(~0U, value, bit);
    value = (threadIdx.x & bit) != 0 ? other - value : other + value;
  }
  out[global_thread()] = value;
}

__global__ void nearest_code(const int* words, const int* codes, int* out, int count) {
  const int word = words[global_thread()];
  int least = 32;
  for (int k = 0; k < count; ++k) least = min(least, __popc(word ^ codes[k]));
  out[global_thread()] = least;
}

template <class Real>
__global__ void logistic_map(const float* in, float* out, int steps) {
  const Real rate = 3 + in[global_thread()];
  Real x = 0.5;
  for (int step = 0; step < steps; ++step) x = rate * x * (1 - x);
  out[global_thread()] = static_cast<float>(x);
}

__global__ void orbit(const float* in, float* out, int steps) {
  float x = 1 + in[global_thread()], y = 0, vx = 0, vy = 0.8f;
  for (int step = 0; step < steps; ++step) {
    const float inverse = rsqrtf(x * x + y * y);
    const float pull = 0.01f * inverse * inverse * inverse;
    vx -= pull * x;
    vy -= pull * y;
    x += 0.01f * vx;
    y += 0.01f * vy;
  }
  out[global_thread()] = x + y;
}

__global__ void entropies(const float* in, float* out) {
  float sum = 0;
  for (int k = 0; k < 16; ++k) {
    const float p = 0.001f + in[k * all_threads() + global_thread()];
    sum -= p * logf(p);
  }
  out[global_thread()] = sum;
}

}  // namespace

std::vector<Case> all_cases() {
  constexpr int n = 2 * mega;
  return {
      {"blend", [](P p) { blend<<<3 * n / 256, 256>>>(p.a, p.b, p.c, 0.3f); }},
      {"differences", [](P p) { differences<<<1000, 256>>>(p.a, p.c, 4 * n); }},
      {"lengths.structs", [](P p) { lengths<<<2 * n / 256, 256>>>(p.a, p.c, 1, 3); }},
      {"lengths.arrays", [](P p) { lengths<<<2 * n / 256, 256>>>(p.a, p.c, 2 * n, 1); }},
      {"halve", [](P p) { halve_image<<<dim3(128, 96), dim3(16, 16)>>>(p.a, p.c, 2048); }},
      {"laplace", [](P p) { laplace<<<dim3(6, 24, 120), dim3(32, 8)>>>(p.a, p.c, 192); }},
      {"means.wide", [](P p) { column_means<<<1000, 256>>>(p.a, p.c, 48); }},
      {"means.tall", [](P p) { column_means<<<40, 256>>>(p.a, p.c, 1200); }},
      {"edges.small",
       [](P p) { edge_lengths<<<n / 256, 256>>>(as<int2>(p.keys), p.a, p.c, mega / 2 - 1); }},
      {"edges.large",
       [](P p) { edge_lengths<<<n / 256, 256>>>(as<int2>(p.keys), p.a, p.c, whole_pool); }},
      {"pages", [](P p) { ranks_of_pages<<<3000, 256>>>(p.keys, p.a, p.c); }},
      {"bit_reversal", [](P p) { reverse_bits<<<2 * n / 256, 256>>>(p.a, p.c, 22); }},
      {"tally.few", [](P p) { tally<<<n / 256, 256>>>(p.keys, as<int>(p.c), 63); }},
      {"tally.many", [](P p) { tally<<<n / 256, 256>>>(p.keys, as<int>(p.c), 65535); }},
      {"tally.by_block", [](P p) { tally_by_block<<<512, 256>>>(p.keys, as<int>(p.c), n); }},
      {"variances", [](P p) { variances<<<2 * n / 256, 256>>>(p.a, p.c); }},
      {"sort", [](P p) { odd_even_sort<<<6000, 64>>>(p.a, p.c); }},
      {"walsh", [](P p) { walsh<<<3 * n / 256, 256>>>(p.a, p.c); }},
      {"codes", [](P p) { nearest_code<<<2000, 256>>>(p.keys, p.keys + n, as<int>(p.c), 200); }},
      {"logistic.floats", [](P p) { logistic_map<float><<<3000, 256>>>(p.a, p.c, 300); }},
      {"logistic.doubles", [](P p) { logistic_map<double><<<3000, 256>>>(p.a, p.c, 300); }},
      {"orbits.many", [](P p) { orbit<<<2400, 256>>>(p.a, p.c, 100); }},
      {"orbits.few", [](P p) { orbit<<<16, 128>>>(p.a, p.c, 2000); }},
      {"entropies", [](P p) { entropies<<<2000, 256>>>(p.a, p.c); }},
  };
}
