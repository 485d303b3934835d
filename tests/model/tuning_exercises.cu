// More cases that the model's form was chosen on. Its published errors come from others.
#include "cases.h"

namespace {

using P = const Pool&;

__device__ int row() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }

__global__ void saxpy(const float* x, float* y, int offset) {
  const int i = global_thread() + offset;
  y[i] = 0.5f * x[i] + 0.25f * y[i];
}

__global__ void saxpy_pairs(const float2* x, float2* y, int pairs) {
  for (int i = global_thread(); i < pairs; i += all_threads())
    y[i] = {0.5f * x[i].x + 0.25f * y[i].x, 0.5f * x[i].y + 0.25f * y[i].y};
}

__global__ void add_matrices(const float* a, const float* b, float* c, int across, int down) {
  const int i = global_thread() * across + row() * down;
  c[i] = a[i] + b[i];
}

__global__ void edges(const unsigned char* in, unsigned char* out, int width) {
  const int i = (row() + 1) * width + global_thread() + 1;
  const int dx = in[i - width + 1] + 2 * in[i + 1] + in[i + width + 1] - in[i - width - 1] -
                 2 * in[i - 1] - in[i + width - 1];
  const int dy = in[i + width - 1] + 2 * in[i + width] + in[i + width + 1] - in[i - width - 1] -
                 2 * in[i - width] - in[i - width + 1];
  out[i] = min(255, abs(dx) + abs(dy));
}

__global__ void pool_largest(const float* in, float* out, int width) {
  const float* corner = in + 2 * (size_t{1} * row() * width + global_thread());
  out[row() * width / 2 + global_thread()] =
      fmaxf(fmaxf(corner[0], corner[1]), fmaxf(corner[width], corner[width + 1]));
}

__global__ void rotate(const float* in, float* out, int n) {
  const auto x = static_cast<float>(global_thread()), y = static_cast<float>(row());
  const int from_x = static_cast<int>(0.8f * x + 0.6f * y) & (n - 1);
  const int from_y = static_cast<int>(0.8f * y - 0.6f * x) & (n - 1);
  out[row() * n + global_thread()] = in[from_y * n + from_x];
}

template <bool spreads_out>
__global__ void dot(const float* a, const float* b, float* out) {
  __shared__ float part[512];
  const unsigned t = threadIdx.x;
  part[t] = a[global_thread()] * b[global_thread()];
  for (unsigned width = 1; width < 512; width *= 2) {
    __syncthreads();
    const unsigned i = spreads_out ? 2 * width * t : t, other = spreads_out ? width : 256 / width;
    if (t < 256 / width) part[i] += part[i + other];
  }
  if (t == 0) out[blockIdx.x] = part[0];
}

__global__ void dot_by_warps(const float* a, const float* b, float* total) {
  float sum = a[global_thread()] * b[global_thread()];
  for (int d = 1; d < 32; d *= 2) sum += __shfl_xor_sync(~0U, sum, d);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void softmax_thread(const float* in, float* out, int width) {
  const int first = global_thread() * width;
  float sum = 0;
  for (int i = first; i < first + width; ++i) sum += expf(in[i]);
  for (int i = first; i < first + width; ++i) out[i] = expf(in[i]) / sum;
}

__global__ void softmax_warp(const float* in, float* out, int width) {
  const int first = global_thread() / 32 * width, lane = global_thread() % 32;
  float sum = 0;
  for (int i = first + lane; i < first + width; i += 32) sum += expf(in[i]);
  for (int d = 1; d < 32; d *= 2) sum += __shfl_xor_sync(~0U, sum, d);
  for (int i = first + lane; i < first + width; i += 32) out[i] = expf(in[i]) / sum;
}

__global__ void keep_small(const float* in, float* out, unsigned* count, unsigned mask) {
  const float value = in[global_thread()];
  if (value < 0.3f) out[atomicAdd(count, 1U) & mask] = value;
}

__global__ void count_letters(const unsigned char* text, int* counts, int n) {
  __shared__ int own[26];
  if (threadIdx.x < 26) own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = global_thread(); i < n; i += all_threads()) atomicAdd(&own[text[i] % 26], 1);
  __syncthreads();
  if (threadIdx.x < 26) atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

__global__ void search(const float* wanted, const float* table, float* out, int n) {
  int low = 0;
  for (int step = n / 2; step > 0; step /= 2)
    low += table[low + step] < wanted[global_thread()] ? step : 0;
  out[global_thread()] = static_cast<float>(low);
}

__global__ void look_up_rows(const int* keys, const float* table, float* out, int rows) {
  out[global_thread()] = table[keys[global_thread() / 64] % rows * 64 + global_thread() % 64];
}

template <int pitch>
__global__ void distances(const float* points, float* out, int n) {
  __shared__ float left[32][pitch], right[32][pitch];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  left[y][x] = points[(blockIdx.y * 32 + y) * 32 + x];
  right[y][x] = points[(blockIdx.x * 32 + y) * 32 + x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 32; ++k) sum += fabsf(left[y][k] - right[x][k]);
  out[row() * n + global_thread()] = sum;
}

__global__ void potential(const float4* charges, float* out, int n) {
  __shared__ float4 near[128];
  const float x = 0.001f * static_cast<float>(global_thread());
  float sum = 0;
  for (int first = 0; first < n; first += 128) {
    near[threadIdx.x] = charges[first + threadIdx.x];
    __syncthreads();
    for (const float4 q : near) sum += q.w * rsqrtf((x - q.x) * (x - q.x) + q.y * q.y + q.z * q.z);
    __syncthreads();
  }
  out[global_thread()] = sum;
}

template <class Real>
__global__ void swing(const float* angles, float* out, int steps) {
  Real angle = angles[global_thread()], speed = 0;
  for (int step = 0; step < steps; ++step) {
    speed -= Real{1} / 64 * angle * (1 - angle * angle * (Real{1} / 6));
    angle += Real{1} / 64 * speed;
  }
  out[global_thread()] = static_cast<float>(angle);
}

__global__ void activate(const float* in, float* out) {
  const float x = 4 * in[global_thread()] - 2;
  out[global_thread()] =
      0.5f * x * (1 + tanhf(0.8f * (x + 0.045f * x * x * x))) + powf(x * x + 1, 0.3f);
}

__global__ void greatest_divisors(const int* keys, float* out) {
  int a = keys[2 * size_t{1} * global_thread()], b = keys[2 * global_thread() + 1];
  while (b != 0) {
    const int rest = a % b;
    a = b;
    b = rest;
  }
  out[global_thread()] = static_cast<float>(a);
}

__global__ void running_sums(const float* in, float* out, int height) {
  float sum = 0;
  for (int y = 0; y < height; ++y) {
    sum += in[y * all_threads() + global_thread()];
    out[y * all_threads() + global_thread()] = sum;
  }
}

}  // namespace

std::vector<Case> all_cases() {
  using Byte = unsigned char;
  constexpr int n = 4 * mega;
  return {
      {"saxpy.offset", [](P p) { saxpy<<<3 * n / 384, 384>>>(p.a, p.c, 3); }},
      {"saxpy.small_blocks", [](P p) { saxpy<<<3 * n / 96, 96>>>(p.a, p.c, 0); }},
      {"saxpy.pairs",
       [](P p) { saxpy_pairs<<<264, 512>>>(as<float2>(p.a), as<float2>(p.c), 3 * n / 2); }},
      {"matrices.by_rows",
       [](P p) { add_matrices<<<dim3(80, 320), dim3(32, 8)>>>(p.a, p.b, p.c, 1, 2560); }},
      {"matrices.by_columns",
       [](P p) { add_matrices<<<dim3(80, 320), dim3(32, 8)>>>(p.a, p.b, p.c, 2560, 1); }},
      {"edges",
       [](P p) { edges<<<dim3(60, 540), dim3(64, 4)>>>(as<Byte>(p.a), as<Byte>(p.c), 3872); }},
      {"pooling", [](P p) { pool_largest<<<dim3(128, 128), dim3(16, 16)>>>(p.a, p.c, 4096); }},
      {"rotate", [](P p) { rotate<<<dim3(128, 128), dim3(16, 16)>>>(p.a, p.c, 2048); }},
      {"dot.spread_out", [](P p) { dot<true><<<n / 512, 512>>>(p.a, p.b, p.c); }},
      {"dot.packed", [](P p) { dot<false><<<n / 512, 512>>>(p.a, p.b, p.c); }},
      {"dot.by_warps", [](P p) { dot_by_warps<<<n / 512, 512>>>(p.a, p.b, p.c); }},
      {"softmax.thread", [](P p) { softmax_thread<<<64, 128>>>(p.a, p.c, 320); }},
      {"softmax.warp", [](P p) { softmax_warp<<<2048, 128>>>(p.a, p.c, 320); }},
      {"keep_small",
       [](P p) { keep_small<<<n / 256, 256>>>(p.a, p.c, as<unsigned>(p.c + 2L * n), n - 1); }},
      {"letters", [](P p) { count_letters<<<528, 512>>>(as<Byte>(p.keys), as<int>(p.c), 4 * n); }},
      {"search", [](P p) { search<<<n / 4 / 256, 256>>>(p.a, p.b, p.c, n); }},
      {"look_up", [](P p) { look_up_rows<<<2 * n / 256, 256>>>(p.keys, p.a, p.c, 400000); }},
      {"distances.square",
       [](P p) { distances<32><<<dim3(48, 48), dim3(32, 32)>>>(p.a, p.c, 1536); }},
      {"distances.padded",
       [](P p) { distances<33><<<dim3(48, 48), dim3(32, 32)>>>(p.a, p.c, 1536); }},
      {"potential", [](P p) { potential<<<792, 128>>>(as<float4>(p.a), p.c, 512); }},
      {"swing.floats", [](P p) { swing<float><<<1000, 192>>>(p.a, p.c, 600); }},
      {"swing.doubles", [](P p) { swing<double><<<1000, 192>>>(p.a, p.c, 600); }},
      {"activate", [](P p) { activate<<<n / 256, 256>>>(p.a, p.c); }},
      {"divisors", [](P p) { greatest_divisors<<<n / 4 / 256, 256>>>(p.keys, p.c); }},
      {"running_sums", [](P p) { running_sums<<<40, 64>>>(p.a, p.c, 1000); }},
  };
}
