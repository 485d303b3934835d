// Written once the model was fixed, for its published errors. A change to the model needs new ones.
#include "cases.h"

namespace {

using P = const Pool&;
using Byte = unsigned char;

constexpr int whole_pool = pool_floats - 1;

__device__ int row() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }

__global__ void descend(float* weights, const float* slopes, float* speeds) {
  const int i = global_thread();
  speeds[i] = 0.9f * speeds[i] + 0.1f * slopes[i];
  weights[i] = speeds[i];
}

__global__ void quantise(const float* in, Byte* out) {
  out[global_thread()] = static_cast<Byte>(255 * in[global_thread()]);
}

__global__ void turn_image(const float* in, float* out, int side, bool quarter) {
  const int x = global_thread(), y = row();
  out[y * side + x] = quarter ? in[(side - 1 - x) * side + y] : in[y * side + side - 1 - x];
}

__global__ void move_particles(const float* in, float* out, int apart, int between_fields) {
  for (int axis = 0; axis < 3; ++axis) {
    const int i = global_thread() * apart + axis * between_fields;
    out[i] = in[i] + 0.01f * in[i + 3 * between_fields];
  }
}

__global__ void find_edges(const float* in, float* out, int width) {
  const float* at = in + (row() + 1) * width + global_thread() + 1;
  const float x = at[1 - width] + 2 * at[1] + at[1 + width] - at[-1 - width] - 2 * at[-1];
  const float y = at[width - 1] + 2 * at[width] - at[-1 - width] - 2 * at[-width];
  out[row() * width + global_thread()] = sqrtf(x * x + y * y);
}

__global__ void edge_lengths(const int2* ends, const float2* points, float* out, int mask) {
  const int2 edge = ends[global_thread()];
  const float2 a = points[edge.x & mask], b = points[edge.y & mask];
  out[global_thread()] = fabsf(a.x - b.x) + fabsf(a.y - b.y);
}

__global__ void embed(const int* words, const float* table, float* out) {
  const int word = words[global_thread() / 16] & whole_pool / 16;
  out[global_thread()] = table[word * 16 + global_thread() % 16];
}

__global__ void set_bits(const int* keys, int* filter) {
  const int key = keys[global_thread()];
  atomicOr(&filter[key & whole_pool], 1 << (key >> 26));
}

__global__ void reverse_order(const float* in, float* out, int bits) {
  out[__brev(global_thread()) >> (32 - bits)] = in[global_thread()];
}

__global__ void dot_by_tree(const float* a, const float* b, float* total) {
  __shared__ float cells[1024];
  const unsigned t = threadIdx.x;
  cells[t] = a[global_thread()] * b[global_thread()];
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (t < half) cells[t] += cells[t + half];
    __syncthreads();
  }
  if (t == 0) atomicAdd(total, cells[0]);
}

__global__ void dot_by_warp(const float* a, const float* b, float* total) {
  float sum = a[global_thread()] * b[global_thread()];
  for (int half = 16; half > 0; half /= 2) sum += __shfl_down_sync(~0U, sum, half);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void butterflies(const float* in, float* out) {
  __shared__ float cells[512];
  float value = in[global_thread()];
  for (unsigned bit = 1; bit < 512; bit *= 2) {
    cells[threadIdx.x] = value;
    __syncthreads();
    value = cells[threadIdx.x ^ bit] + ((threadIdx.x & bit) != 0 ? -value : value);
    __syncthreads();
  }
  out[global_thread()] = value;
}

__global__ void cheapest_paths(const float* costs, float* out, int rows) {
  __shared__ float best[2][130];
  const unsigned t = threadIdx.x + 1;
  for (unsigned k = threadIdx.x; k < 130; k += 128) best[0][k] = best[1][k] = 0;
  for (int y = 0; y < rows; ++y) {
    __syncthreads();
    const float* above = best[y % 2];
    best[1 - y % 2][t] = costs[y * all_threads() + global_thread()] +
                         fminf(above[t], fminf(above[t - 1], above[t + 1]));
  }
  out[global_thread()] = best[rows % 2][t];
}

__global__ void count_letters(const Byte* text, int* counts) {
  __shared__ int own[32];
  if (threadIdx.x < 32) own[threadIdx.x] = 0;
  __syncthreads();
  for (int k = 0; k < 16; ++k) atomicAdd(&own[text[k * all_threads() + global_thread()] % 26], 1);
  __syncthreads();
  if (threadIdx.x < 26) atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

__global__ void encipher(const uint2* in, uint2* out) {
  uint2 v = in[global_thread()];
  for (unsigned round = 0, key = 0; round < 32; ++round, key += 0x9e3779b9) {
    v.x += (v.y << 4 ^ v.y >> 5) ^ (v.y + key);
    v.y += (v.x << 4 ^ v.x >> 5) ^ (v.x + key);
  }
  out[global_thread()] = v;
}

__global__ void hailstones(int* out) {
  int steps = 0;
  for (unsigned long long x = global_thread() + 1; x != 1; ++steps)
    x = x % 2 == 0 ? x / 2 : 3 * x + 1;
  out[global_thread()] = steps;
}

template <class Real>
__global__ void integrate(float* out, int slices) {
  Real sum = 0, x = Real(1e-6) * static_cast<Real>(global_thread());
  for (int k = 0; k < slices; ++k, x += Real(1e-3)) sum += 4 / (1 + x * x);
  out[global_thread()] = static_cast<float>(sum);
}

__global__ void potentials(const float4* atoms, int count, float* out) {
  const float x = 1e-5f * static_cast<float>(global_thread());
  float sum = 0;
  for (int k = 0; k < count; ++k) {
    const float4 atom = atoms[k];
    sum += atom.w * rsqrtf((atom.x - x) * (atom.x - x) + atom.y * atom.y + atom.z * atom.z);
  }
  out[global_thread()] = sum;
}

}  // namespace

std::vector<Case> all_cases() {
  constexpr int n = 2 * mega;
  static const auto edges = [](P p, int points) {
    edge_lengths<<<n / 256, 256>>>(as<int2>(p.keys), as<float2>(p.a), p.c, points - 1);
  };
  return {
      {"descend", [](P p) { descend<<<3 * n / 512, 512>>>(p.c, p.a, p.c + 4 * n); }},
      {"quantise", [](P p) { quantise<<<5 * n / 256, 256>>>(p.a, as<Byte>(p.c)); }},
      {"turn.mirror",
       [](P p) { turn_image<<<dim3(80, 320), dim3(32, 8)>>>(p.a, p.c, 2560, false); }},
      {"turn.quarter",
       [](P p) { turn_image<<<dim3(80, 320), dim3(32, 8)>>>(p.a, p.c, 2560, true); }},
      {"particles.by_field", [](P p) { move_particles<<<n / 256, 256>>>(p.a, p.c, 1, n); }},
      {"particles.by_particle", [](P p) { move_particles<<<n / 256, 256>>>(p.a, p.c, 6, 1); }},
      {"edges", [](P p) { find_edges<<<dim3(160, 128), dim3(16, 16)>>>(p.a, p.c, 2562); }},
      {"lengths.small", [](P p) { edges(p, mega / 4); }},
      {"lengths.middling", [](P p) { edges(p, 8 * mega); }},
      {"lengths.large", [](P p) { edges(p, 16 * mega); }},
      {"embed", [](P p) { embed<<<3 * n / 256, 256>>>(p.keys, p.a, p.c); }},
      {"filter", [](P p) { set_bits<<<n / 2 / 128, 128>>>(p.keys, as<int>(p.c)); }},
      {"reverse", [](P p) { reverse_order<<<n / 256, 256>>>(p.a, p.c, 21); }},
      {"dot.tree", [](P p) { dot_by_tree<<<2 * n / 1024, 1024>>>(p.a, p.b, p.c); }},
      {"dot.warps", [](P p) { dot_by_warp<<<2 * n / 256, 256>>>(p.a, p.b, p.c); }},
      {"butterflies", [](P p) { butterflies<<<2 * n / 512, 512>>>(p.a, p.c); }},
      {"paths", [](P p) { cheapest_paths<<<600, 128>>>(p.a, p.c, 50); }},
      {"letters", [](P p) { count_letters<<<2000, 256>>>(as<Byte>(p.keys), as<int>(p.c)); }},
      {"encipher", [](P p) { encipher<<<n / 2 / 256, 256>>>(as<uint2>(p.keys), as<uint2>(p.c)); }},
      {"hailstones", [](P p) { hailstones<<<1000, 256>>>(as<int>(p.c)); }},
      {"integrate.floats", [](P p) { integrate<float><<<1500, 256>>>(p.c, 100); }},
      {"integrate.doubles", [](P p) { integrate<double><<<1500, 256>>>(p.c, 100); }},
      {"few_integrals", [](P p) { integrate<float><<<8, 96>>>(p.c, 1500); }},
      {"potentials", [](P p) { potentials<<<1800, 128>>>(as<float4>(p.a), 300, p.c); }},
  };
}
