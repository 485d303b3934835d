// More cases that the model's form was chosen on. Its published errors come from others.
#include "cases.h"

namespace {

using P = const Pool&;

__device__ int column() { return global_thread(); }
__device__ int row() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }

struct Particle {
  float x, y, z, vx, vy, vz;
};

__global__ void drift_structs(Particle* particles) {
  Particle& p = particles[global_thread()];
  p.x += 0.01f * p.vx;
  p.y += 0.01f * p.vy;
  p.z += 0.01f * p.vz;
}

__global__ void drift_arrays(float* places, const float* speeds, int n) {
  for (int axis = 0; axis < 3; ++axis)
    places[axis * n + global_thread()] += 0.01f * speeds[axis * n + global_thread()];
}

__global__ void to_grey(const unsigned char* rgb, unsigned char* grey) {
  const int i = global_thread();
  grey[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

__global__ void mirror(const float* in, float* out, int n) {
  out[global_thread()] = in[n - 1 - global_thread()];
}

// An odd factor makes this a permutation.
__global__ void shuffle_out(const float* in, float* out, unsigned mask) {
  out[global_thread() * 40503U & mask] = in[global_thread()];
}

__global__ void heat(const float* in, float* out, int n) {
  const int x = column() + 1, y = row() + 1, pitch = n + 2;
  for (int z = 1; z <= 16; ++z) {
    const int i = (z * pitch + y) * pitch + x;
    out[i] = (in[i - 1] + in[i + 1] + in[i - pitch] + in[i + pitch] + in[i - pitch * pitch] +
              in[i + pitch * pitch]) /
             6;
  }
}

constexpr int taps = 33;
__constant__ float weights[taps];

__global__ void filter_global(const float* in, const float* own_weights, float* out) {
  float sum = 0;
  for (int k = 0; k < taps; ++k) sum += own_weights[k] * in[global_thread() + k];
  out[global_thread()] = sum;
}

__global__ void filter_shared(const float* in, float* out) {
  __shared__ float tile[256 + taps];
  const int t = static_cast<int>(threadIdx.x);
  tile[t] = in[global_thread()];
  if (t < taps) tile[256 + t] = in[global_thread() + 256];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < taps; ++k) sum += weights[k] * tile[t + k];
  out[global_thread()] = sum;
}

__global__ void matvec_thread(const float* matrix, const float* x, float* y, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += matrix[global_thread() * n + k] * x[k];
  y[global_thread()] = sum;
}

__global__ void matvec_warp(const float* matrix, const float* x, float* y, int n) {
  const int line = global_thread() / 32, lane = global_thread() % 32;
  float sum = 0;
  for (int k = lane; k < n; k += 32) sum += matrix[line * n + k] * x[k];
  for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0U, sum, d);
  if (lane == 0) y[line] = sum;
}

__global__ void scan_shared(const float* in, float* out) {
  __shared__ float sums[2][512];
  const int t = static_cast<int>(threadIdx.x);
  int from = 0;
  sums[0][t] = in[global_thread()];
  __syncthreads();
  for (int d = 1; d < 512; d *= 2, from ^= 1) {
    sums[from ^ 1][t] = sums[from][t] + (t >= d ? sums[from][t - d] : 0);
    __syncthreads();
  }
  out[global_thread()] = sums[from][t];
}

__global__ void scan_shuffles(const float* in, float* out) {
  __shared__ float totals[16];
  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  float sum = in[global_thread()];
  for (unsigned d = 1; d < 32; d *= 2) {
    const float before = __shfl_up_sync(~0U, sum, d);
    if (lane >= d) sum += before;
  }
  if (lane == 31) totals[warp] = sum;
  __syncthreads();
  for (unsigned earlier = 0; earlier < warp; ++earlier) sum += totals[earlier];
  out[global_thread()] = sum;
}

__global__ void bitonic(const int* keys, float* out) {
  __shared__ int sorted[256];
  const unsigned t = threadIdx.x;
  sorted[t] = keys[global_thread()];
  __syncthreads();
  for (unsigned size = 2; size <= 256; size *= 2) {
    for (unsigned d = size / 2; d > 0; d /= 2) {
      if ((t ^ d) > t && (sorted[t] > sorted[t ^ d]) == ((t & size) == 0)) {
        const int mine = sorted[t];
        sorted[t] = sorted[t ^ d];
        sorted[t ^ d] = mine;
      }
      __syncthreads();
    }
  }
  out[global_thread()] = static_cast<float>(sorted[t]);
}

// Each thread works out `side` by `side` results of a 64 by 64 tile.
template <int side>
__global__ void product(const float* a, const float* b, float* c, int n) {
  constexpr int across = 64 / side;
  __shared__ float left[16][65], right[16][64];
  const int t = static_cast<int>(threadIdx.x), x = t % across, y = t / across;
  const int top = static_cast<int>(blockIdx.y) * 64, first = static_cast<int>(blockIdx.x) * 64;
  float sums[side][side] = {};
  for (int k0 = 0; k0 < n; k0 += 16) {
    for (int i = t; i < 1024; i += across * across) {
      left[i % 16][i / 16] = a[(top + i / 16) * n + k0 + i % 16];
      right[i / 64][i % 64] = b[(k0 + i / 64) * n + first + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
      for (int i = 0; i < side; ++i) {
        for (int j = 0; j < side; ++j)
          sums[i][j] += left[k][y + i * across] * right[k][x + j * across];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < side; ++i) {
    for (int j = 0; j < side; ++j)
      c[(top + y + i * across) * n + first + x + j * across] = sums[i][j];
  }
}

__global__ void price_options(const float* prices, const float* years, float* out) {
  const float price = 50 + 100 * prices[global_thread()], time = 0.25f + years[global_thread()];
  const float spread = 0.3f * sqrtf(time);
  const float d = (logf(price / 100) + 0.065f * time) / spread;
  out[global_thread()] = price * normcdff(d) - 100 * expf(-0.02f * time) * normcdff(d - spread);
}

__global__ void throw_darts(float* out, int darts) {
  unsigned state = 2654435761U * (global_thread() + 1);
  int inside = 0;
  for (int dart = 0; dart < darts; ++dart) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    const float x = static_cast<float>(state & 0xffff) / 65536,
                y = static_cast<float>(state >> 16) / 65536;
    inside += x * x + y * y < 1 ? 1 : 0;
  }
  out[global_thread()] = static_cast<float>(inside);
}

__global__ void integrate(float* out, int steps) {
  double sum = 0;
  for (int i = global_thread(); i < steps; i += all_threads()) {
    const double x = (i + 0.5) / steps;
    sum += 4 / (1 + x * x);
  }
  out[global_thread()] = static_cast<float>(sum);
}

__global__ void count_hailstones(float* out) {
  int steps = 0;
  for (unsigned long long v = global_thread() + 1; v != 1; ++steps)
    v = v % 2 == 0 ? v / 2 : 3 * v + 1;
  out[global_thread()] = static_cast<float>(steps);
}

__global__ void sparse_rows(const int* columns, const float* values, const float* x, float* y,
                            int mask) {
  float sum = 0;
  for (int k = global_thread() * 12; k < (global_thread() + 1) * 12; ++k)
    sum += values[k] * x[columns[k] & mask];
  y[global_thread()] = sum;
}

__global__ void follow_links(const int* next, float* out, int mask) {
  int at = global_thread();
  for (int hop = 0; hop < 200; ++hop) at = (next[at] + hop) & mask;
  out[global_thread()] = static_cast<float>(at);
}

__global__ void largest_each(const int* keys, int* largest) {
  atomicMax(largest + global_thread() % 64, keys[global_thread()]);
}

__global__ void largest_by_block(const int* keys, int* largest) {
  __shared__ int own[64];
  if (threadIdx.x < 64) own[threadIdx.x] = 0;
  __syncthreads();
  atomicMax(own + threadIdx.x % 64, keys[global_thread()]);
  __syncthreads();
  if (threadIdx.x < 64) atomicMax(largest + threadIdx.x, own[threadIdx.x]);
}

__global__ void nearest_centre(const float2* points, const float2* centres, float* out) {
  const float2 point = points[global_thread()];
  float best = 1e9f;
  for (int k = 0; k < 64; ++k) {
    const float dx = point.x - centres[k].x, dy = point.y - centres[k].y;
    best = fminf(best, dx * dx + dy * dy);
  }
  out[global_thread()] = best;
}

}  // namespace

std::vector<Case> all_cases() {
  using Byte = unsigned char;
  constexpr int n = 2 * mega;
  return {
      {"drift.structs", [](P p) { drift_structs<<<2 * n / 256, 256>>>(as<Particle>(p.c)); }},
      {"drift.arrays", [](P p) { drift_arrays<<<2 * n / 256, 256>>>(p.c, p.a, 2 * n); }},
      {"grey", [](P p) { to_grey<<<4 * n / 512, 512>>>(as<Byte>(p.a), as<Byte>(p.c)); }},
      {"reorder.mirror", [](P p) { mirror<<<n / 128, 128>>>(p.a, p.c, n); }},
      {"reorder.scatter", [](P p) { shuffle_out<<<n / 128, 128>>>(p.a, p.c, n - 1); }},
      {"heat", [](P p) { heat<<<dim3(16, 128), dim3(32, 4)>>>(p.a, p.c, 512); }},
      {"filter.global", [](P p) { filter_global<<<n / 256, 256>>>(p.a, p.b, p.c); }},
      {"filter.shared", [](P p) { filter_shared<<<n / 256, 256>>>(p.a, p.c); }},
      {"matvec.thread", [](P p) { matvec_thread<<<64, 128>>>(p.a, p.b, p.c, 1000); }},
      {"matvec.warp", [](P p) { matvec_warp<<<2048, 128>>>(p.a, p.b, p.c, 1000); }},
      {"scan.shared", [](P p) { scan_shared<<<2 * n / 512, 512>>>(p.a, p.c); }},
      {"scan.shuffles", [](P p) { scan_shuffles<<<2 * n / 512, 512>>>(p.a, p.c); }},
      {"bitonic", [](P p) { bitonic<<<n / 2 / 256, 256>>>(p.keys, p.c); }},
      {"product.2_by_2", [](P p) { product<2><<<dim3(12, 12), 1024>>>(p.a, p.b, p.c, 768); }},
      {"product.4_by_4", [](P p) { product<4><<<dim3(12, 12), 256>>>(p.a, p.b, p.c, 768); }},
      {"options", [](P p) { price_options<<<2 * n / 256, 256>>>(p.a, p.b, p.c); }},
      {"darts.many_blocks", [](P p) { throw_darts<<<1024, 128>>>(p.c, 400); }},
      {"darts.few_blocks", [](P p) { throw_darts<<<16, 128>>>(p.c, 25600); }},
      {"integrate", [](P p) { integrate<<<528, 256>>>(p.c, 8 * n); }},
      {"hailstones", [](P p) { count_hailstones<<<1024, 128>>>(p.c); }},
      {"sparse", [](P p) { sparse_rows<<<1024, 256>>>(p.keys, p.a, p.b, p.c, mega / 4 - 1); }},
      {"links", [](P p) { follow_links<<<64, 64>>>(p.keys, p.c, n - 1); }},
      {"largest.each", [](P p) { largest_each<<<2 * n / 1024, 1024>>>(p.keys, as<int>(p.c)); }},
      {"largest.by_block",
       [](P p) { largest_by_block<<<2 * n / 1024, 1024>>>(p.keys, as<int>(p.c)); }},
      {"centres",
       [](P p) { nearest_centre<<<mega / 256, 256>>>(as<float2>(p.a), as<float2>(p.b), p.c); }},
  };
}
