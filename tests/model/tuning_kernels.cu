// The kernels that the model's form was chosen on. Its published errors come from other kernels.
#include "cases.h"

namespace {

__global__ void add(const float* a, const float* b, float* c, int n) {
  const int i = global_thread();
  if (i < n) c[i] = a[i] + b[i];
}

__global__ void add_striding(const float* a, const float* b, float* c, int n) {
  for (int i = global_thread(); i < n; i += all_threads()) c[i] = a[i] + b[i];
}

__global__ void add_vectors(const float4* a, const float4* b, float4* c) {
  const int i = global_thread();
  const float4 x = a[i], y = b[i];
  c[i] = {x.x + y.x, x.y + y.y, x.z + y.z, x.w + y.w};
}

__global__ void add_stretches(const float* a, const float* b, float* c, int each) {
  const int first = global_thread() * each;
  for (int i = first; i < first + each; ++i) c[i] = a[i] + b[i];
}

__global__ void move(const float* in, float* out, int in_stride, int out_stride) {
  const size_t i = global_thread();
  out[i * out_stride] = in[i * in_stride];
}

__global__ void gather(const float* in, const int* keys, float* out, int mask) {
  out[global_thread()] = in[keys[global_thread()] & mask];
}

__global__ void transpose_plain(const float* in, float* out, int n) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x,
                 y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

template <int padding>
__global__ void transpose_tiled(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + padding];
  const unsigned left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
  for (unsigned k = 0; k < 32; k += 8)
    tile[threadIdx.y + k][x] = in[(top + threadIdx.y + k) * n + left + x];
  __syncthreads();
  for (unsigned k = 0; k < 32; k += 8)
    out[(left + threadIdx.y + k) * n + top + x] = tile[x][threadIdx.y + k];
}

template <bool coalesced>
__global__ void product_plain(const float* a, const float* b, float* c, int n) {
  const int x = global_thread(), y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const int row = coalesced ? y : x, column = coalesced ? x : y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

template <int side>
__global__ void product_tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float left[side][side], right[side][side];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  const unsigned row = blockIdx.y * side + y, column = blockIdx.x * side + x;
  float sum = 0;
  for (int first = 0; first < n; first += side) {
    left[y][x] = a[row * n + first + x];
    right[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < side; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__global__ void sum_atomic(const float* in, float* total) { atomicAdd(total, in[global_thread()]); }
__global__ void count_atomic(const int* keys, int* total) {
  atomicAdd(total, keys[global_thread()] & 1);
}

template <bool interleaved>
__global__ void sum_tree(const float* in, float* out) {
  __shared__ float part[256];
  const unsigned t = threadIdx.x;
  part[t] = in[global_thread()];
  __syncthreads();
  for (unsigned s = 1; interleaved && s < blockDim.x; s *= 2) {
    if (t % (2 * s) == 0) part[t] += part[t + s];
    __syncthreads();
  }
  for (unsigned s = blockDim.x / 2; !interleaved && s > 0; s /= 2) {
    if (t < s) part[t] += part[t + s];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = part[0];
}

__global__ void sum_shuffle(const float* in, float* total, int n) {
  float sum = 0;
  for (int i = global_thread(); i < n; i += all_threads()) sum += in[i];
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0U, sum, d);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void bins_global(const int* keys, int* bins, int mask) {
  atomicAdd(&bins[keys[global_thread()] & mask], 1);
}

template <class Count>
__global__ void bins_shared(const int* keys, Count* bins, int mask, int n) {
  __shared__ Count own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = global_thread(); i < n; i += all_threads())
    atomicAdd(&own[keys[i] & mask], Count{1});
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

template <int radius>
__global__ void blur(const float* in, float* out, int n) {
  const int x = global_thread(), y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (x < radius || y < radius || x >= n - radius || y >= n - radius) return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) sum += in[(y + dy) * n + x + dx];
  }
  out[y * n + x] = sum;
}

__global__ void sum_lines(const float* in, float* out, int n, int across, int along) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += in[global_thread() * across + k * along];
  out[global_thread()] = sum;
}

enum class Formula { fma, fp64, divide, root, sine, exponential, hash, remainder, divergent };

template <Formula formula>
__global__ void iterate(const float* in, float* out, int rounds, int divisor) {
  float v = in[global_thread()];
  double wide = v;
  unsigned bits = __float_as_uint(v);
  for (int round = 0; round < rounds; ++round) {
    if (formula == Formula::fma) v = v * 0.999f + 0.5f;
    if (formula == Formula::fp64) wide = wide * 0.999 + 0.5;
    if (formula == Formula::divide) v = 3 / (v + 1);
    if (formula == Formula::root) v = sqrtf(v + 2);
    if (formula == Formula::sine) v = sinf(v) + 1;
    if (formula == Formula::exponential) v = expf(-v);
    if (formula == Formula::hash) bits = (bits ^ bits >> 15) * 0x2c1b3c6dU + round;
    if (formula == Formula::remainder) bits = (bits * 31 + 7) % divisor;
    if (formula == Formula::divergent) v = threadIdx.x % 2 == 0 ? logf(v + 2) : cosf(v);
  }
  out[global_thread()] = v + static_cast<float>(wide) + static_cast<float>(bits);
}

__global__ void escape(int* out, int n) {
  const int x = global_thread(), y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const float cx = 3.0f * static_cast<float>(x) / static_cast<float>(n) - 2;
  const float cy = 3.0f * static_cast<float>(y) / static_cast<float>(n) - 1.5f;
  float re = 0, im = 0;
  int steps = 0;
  for (; steps < 256 && re * re + im * im < 4; ++steps) {
    const float next = re * re - im * im + cx;
    im = 2 * re * im + cy;
    re = next;
  }
  out[y * n + x] = steps;
}

__global__ void attract(const float4* bodies, float* out, int n) {
  const float4 me = bodies[global_thread()];
  float pull = 0;
  for (int j = 0; j < n; ++j) {
    const float4 other = bodies[j];
    const float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
    const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-3f);
    pull += other.w * dx * inverse * inverse * inverse;
  }
  out[global_thread()] = pull;
}

template <Formula formula>
Case iterating(const char* name, int blocks, int rounds) {
  return {name,
          [=](const Pool& p) { iterate<formula><<<blocks, 256>>>(p.a, p.c, rounds, 1000003); }};
}

Case adding(const char* name, int n, int threads) {
  return {name, [=](const Pool& p) { add<<<n / threads, threads>>>(p.a, p.b, p.c, n); }};
}

Case striding(const char* name, int n, int blocks, int threads) {
  return {name, [=](const Pool& p) { add_striding<<<blocks, threads>>>(p.a, p.b, p.c, n); }};
}

Case moving(const char* name, int in_stride, int out_stride) {
  const int n = pool_floats / std::max({in_stride, out_stride, 2});
  return {name, [=](const Pool& p) { move<<<n / 256, 256>>>(p.a, p.c, in_stride, out_stride); }};
}

Case gathering(const char* name, int table) {
  return {name,
          [=](const Pool& p) { gather<<<2 * mega / 256, 256>>>(p.a, p.keys, p.c, table - 1); }};
}

// Counts go to the end of the keys, which no case reads.
int* counters(const Pool& p) { return p.keys + pool_floats - mega; }

Case binning(const char* name, int bins) {
  return {name, [=](const Pool& p) {
            bins_global<<<2 * mega / 256, 256>>>(p.keys, counters(p), bins - 1);
          }};
}

float4* vectors(float* array) { return reinterpret_cast<float4*>(array); }

}  // namespace

std::vector<Case> all_cases() {
  using P = const Pool&;
  constexpr int n = 16 * mega;
  return {
      adding("add.256", n, 256),
      adding("add.1024", n, 1024),
      adding("add.64", n, 64),
      striding("add.striding", n, 1056, 256),
      striding("add.few_blocks", n, 32, 256),
      {"add.vectors",
       [](P p) { add_vectors<<<n / 1024, 256>>>(vectors(p.a), vectors(p.b), vectors(p.c)); }},
      {"stretches", [](P p) { add_stretches<<<n / 4 / 16 / 256, 256>>>(p.a, p.b, p.c, 16); }},
      adding("add_tiny", 1024, 256),
      adding("add_1m", mega, 256),
      adding("add_2m", 2 * mega, 256),
      adding("add_4m", 4 * mega, 256),
      striding("one_block", mega, 1, 256),
      striding("one_thread", 1 << 15, 1, 1),
      moving("copy", 1, 1),
      moving("read_2", 2, 1),
      moving("read_8", 8, 1),
      moving("read_16", 16, 1),
      moving("read_32", 32, 1),
      moving("write_2", 1, 2),
      moving("write_8", 1, 8),
      moving("write_32", 1, 32),
      gathering("gather.l1", 1 << 12),
      gathering("gather.l2", mega),
      gathering("gather.memory", pool_floats),
      {"transpose.plain",
       [](P p) { transpose_plain<<<dim3(128, 512), dim3(32, 8)>>>(p.a, p.c, 4096); }},
      {"transpose.square",
       [](P p) { transpose_plain<<<dim3(256, 256), dim3(16, 16)>>>(p.a, p.c, 4096); }},
      {"transpose.tiled",
       [](P p) { transpose_tiled<0><<<dim3(128, 128), dim3(32, 8)>>>(p.a, p.c, 4096); }},
      {"transpose.padded",
       [](P p) { transpose_tiled<1><<<dim3(128, 128), dim3(32, 8)>>>(p.a, p.c, 4096); }},
      {"product.rows",
       [](P p) { product_plain<false><<<dim3(32, 32), dim3(16, 16)>>>(p.a, p.b, p.c, 512); }},
      {"product.plain",
       [](P p) { product_plain<true><<<dim3(32, 32), dim3(16, 16)>>>(p.a, p.b, p.c, 512); }},
      {"product.tiled_16",
       [](P p) { product_tiled<16><<<dim3(32, 32), dim3(16, 16)>>>(p.a, p.b, p.c, 512); }},
      {"product.tiled_32",
       [](P p) { product_tiled<32><<<dim3(16, 16), dim3(32, 32)>>>(p.a, p.b, p.c, 512); }},
      {"sum_atomic", [](P p) { sum_atomic<<<mega / 256, 256>>>(p.a, p.c); }},
      {"count_atomic", [](P p) { count_atomic<<<4 * mega / 256, 256>>>(p.keys, counters(p)); }},
      {"sum.interleaved", [](P p) { sum_tree<true><<<n / 512, 256>>>(p.a, p.c); }},
      {"sum.tree", [](P p) { sum_tree<false><<<n / 512, 256>>>(p.a, p.c); }},
      {"sum.shuffle", [](P p) { sum_shuffle<<<1024, 256>>>(p.a, p.c, n / 2); }},
      binning("bins.4", 4),
      binning("bins.256", 256),
      binning("bins.4096", 4096),
      binning("bins.million", mega),
      {"shared_bins.256", [](P p) { bins_shared<<<1024, 256>>>(p.keys, counters(p), 255, n / 2); }},
      {"shared_bins.2", [](P p) { bins_shared<<<1024, 256>>>(p.keys, counters(p), 1, n / 2); }},
      {"shared_bins.floats", [](P p) { bins_shared<<<1024, 256>>>(p.keys, p.c, 255, n / 2); }},
      {"shared_bins.2_floats", [](P p) { bins_shared<<<1024, 256>>>(p.keys, p.c, 1, n / 2); }},
      {"blur.3", [](P p) { blur<1><<<dim3(128, 128), dim3(16, 16)>>>(p.a, p.c, 2048); }},
      {"blur.7", [](P p) { blur<3><<<dim3(64, 256), dim3(32, 8)>>>(p.a, p.c, 2048); }},
      {"lines.rows", [](P p) { sum_lines<<<16, 256>>>(p.a, p.c, 4096, 4096, 1); }},
      {"lines.columns", [](P p) { sum_lines<<<16, 256>>>(p.a, p.c, 4096, 1, 4096); }},
      iterating<Formula::fma>("fma", 2112, 2048),
      iterating<Formula::fma>("fma_alone", 1, 1 << 16),
      iterating<Formula::fp64>("fp64", 2112, 1024),
      iterating<Formula::divide>("divide", 2112, 256),
      iterating<Formula::root>("root", 2112, 256),
      iterating<Formula::sine>("sine", 2112, 64),
      iterating<Formula::exponential>("exponential", 2112, 128),
      iterating<Formula::hash>("hash", 2112, 512),
      iterating<Formula::remainder>("remainder", 2112, 256),
      iterating<Formula::divergent>("divergent", 2112, 32),
      {"escape", [](P p) { escape<<<dim3(64, 64), dim3(16, 16)>>>(counters(p), 1024); }},
      {"attract", [](P p) { attract<<<32, 256>>>(vectors(p.a), p.c, 4096); }},
  };
}
