// Whole algorithms as students write them, and the corners of the rules for shared memory.
#include <initializer_list>

constexpr int block = 256, blocks = 4, side = 64, room = 1 << 16;

struct Point {
  float x, y;
};
struct Wide {
  float x, y, z, vx, vy, vz;
};

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void sum_unrolled(const float* in, float* out, int /*n*/) {
  __shared__ float part[block];
  const int t = threadIdx.x;
  part[t] = in[thread()] + in[thread() + block * blocks];
  __syncthreads();
  for (int half = block / 2; half > 32; half /= 2) {
    if (t < half) part[t] += part[t + half];
    __syncthreads();
  }
  if (t >= 32) return;
  volatile float* last = part;
  for (int half = 32; half > 0; half /= 2) {
    const float sum = last[t] + last[t + half];
    __syncwarp();
    last[t] = sum;
    __syncwarp();
  }
  if (t == 0) out[blockIdx.x] = part[0];
}
__global__ void sum_by_one_thread(const float* in, float* out, int /*n*/) {
  __shared__ float part[block];
  part[threadIdx.x] = in[thread()];
  __syncthreads();
  if (threadIdx.x != 0) return;
  float sum = 0;
  for (unsigned i = 0; i < blockDim.x; ++i) sum += part[i];
  out[blockIdx.x] = sum;
}
__global__ void scan_by_tree(const float* in, float* out, int n) {
  extern __shared__ float cells[];
  const int t = threadIdx.x;
  cells[2 * t] = in[2 * t];
  cells[2 * t + 1] = in[2 * t + 1];
  int apart = 1;
  for (int pairs = 4 * n; pairs > 0; pairs /= 2, apart *= 2) {
    __syncthreads();
    if (t < pairs) cells[apart * (2 * t + 2) - 1] += cells[apart * (2 * t + 1) - 1];
  }
  if (t == 0) cells[8 * n - 1] = 0;
  for (int pairs = 1; pairs < 8 * n; pairs *= 2) {
    apart /= 2;
    __syncthreads();
    if (t >= pairs) continue;
    const int left = apart * (2 * t + 1) - 1, right = left + apart;
    const float kept = cells[left];
    cells[left] = cells[right];
    cells[right] += kept;
  }
  __syncthreads();
  out[2 * thread()] = cells[2 * t];
  out[2 * thread() + 1] = cells[2 * t + 1];
}
__global__ void bitonic_sort(const float* /*in*/, float* out, int /*n*/) {
  __shared__ unsigned keys[block];
  const unsigned t = threadIdx.x;
  keys[t] = thread() * 2654435761U;
  for (unsigned run = 2; run <= block; run *= 2) {
    for (unsigned apart = run / 2; apart > 0; apart /= 2) {
      __syncthreads();
      const unsigned other = t ^ apart;
      if (other > t && (keys[t] > keys[other]) == ((t & run) == 0)) {
        const unsigned kept = keys[t];
        keys[t] = keys[other];
        keys[other] = kept;
      }
    }
  }
  __syncthreads();
  out[thread()] = static_cast<float>(keys[t]);
}
__global__ void normalise(const float* in, float* out, int n) {
  __shared__ float mean, scale;
  if (threadIdx.x == 0) {
    mean = in[blockIdx.x];
    scale = in[blockIdx.x + n];
  }
  __syncthreads();
  out[thread()] = (in[thread()] - mean) * scale;
}
__global__ void matrix_times_vector(const float* in, float* out, int n) {
  __shared__ float vector[side];
  if (threadIdx.x < side) vector[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += in[thread() * n + k] * vector[k];
  out[thread()] = sum;
}
__global__ void gravity(const float* in, float* out, int /*n*/) {
  __shared__ float4 others[block];
  const float4 mine = reinterpret_cast<const float4*>(in)[thread()];
  others[threadIdx.x] = mine;
  __syncthreads();
  float pull = 0;
  for (const float4& other : others)
    pull += other.w * rsqrtf(1 + (other.x - mine.x) * (other.y - mine.y) + other.z);
  out[thread()] = pull;
}
__global__ void nearest_point(const float* in, float* out, int n) {
  __shared__ Point centres[block];
  const Point mine = reinterpret_cast<const Point*>(in)[thread()];
  centres[threadIdx.x] = mine;
  __syncthreads();
  float least = 1e30F;
  for (int k = 0; k < n - 3; ++k)
    least = fminf(least, fabsf(centres[k].x - mine.x) + fabsf(centres[k].y - mine.y));
  out[thread()] = least;
}
__global__ void move_structs(const float* /*in*/, float* out, int /*n*/) {
  Wide& body = reinterpret_cast<Wide*>(out)[thread()];
  body.x += body.vx;
  body.y += body.vy;
  body.z += body.vz;
}
__global__ void two_of_four(const float* in, float* out, int /*n*/) {
  __shared__ float cells[4 * block];
  for (int k = 0; k < 4; ++k) cells[k * block + threadIdx.x] = in[thread() + k];
  __syncthreads();
  out[thread()] = cells[4 * threadIdx.x] + cells[4 * threadIdx.x + 2];
}
__global__ void middle_of_four(const float* in, float* out, int /*n*/) {
  __shared__ float cells[4 * block];
  for (int k = 0; k < 4; ++k) cells[k * block + threadIdx.x] = in[thread() + k];
  __syncthreads();
  out[thread()] = cells[4 * threadIdx.x + 1] + cells[4 * threadIdx.x + 2];
}
__global__ void four_bytes(const float* in, float* out, int /*n*/) {
  __shared__ unsigned char cells[4 * block];
  const int t = threadIdx.x;
  for (int k = 0; k < 4; ++k) cells[4 * t + k] = static_cast<unsigned char>(in[thread() + k]);
  __syncthreads();
  const unsigned char* theirs = cells + 4 * (block - 1 - t);
  out[thread()] = static_cast<float>(theirs[0] + theirs[1] * theirs[2] + theirs[3]);
}
__global__ void two_shorts(const float* in, float* out, int /*n*/) {
  __shared__ short cells[2 * block];
  const int t = threadIdx.x;
  for (int k = 0; k < 2; ++k) cells[2 * t + k] = static_cast<short>(in[thread() + k]);
  __syncthreads();
  const short* theirs = cells + 2 * (block - 1 - t);
  out[thread()] = static_cast<float>(theirs[0] * theirs[1]);
}
template <class Amount>
__device__ void count_together(float* out, Amount amount) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  amount(&total);
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = static_cast<float>(total);
}
__global__ void one_counter(const float* /*in*/, float* out, int /*n*/) {
  count_together(out, [](int* total) { atomicAdd(total, 1); });
}
__global__ void one_total(const float* /*in*/, float* out, int /*n*/) {
  count_together(out, [](int* total) { atomicAdd(total, thread()); });
}
__global__ void one_maximum(const float* /*in*/, float* out, int /*n*/) {
  count_together(out, [](int* total) { atomicMax(total, thread()); });
}

template <class T, class Index>
__device__ void look_up(const float* in, float* out, Index index) {
  __shared__ T table[block];
  table[threadIdx.x] = reinterpret_cast<const T*>(in)[thread()];
  __syncthreads();
  reinterpret_cast<T*>(out)[thread()] = table[index(static_cast<int>(threadIdx.x) % 32)];
}
#define LOOK_UP(name, T, index)                                  \
  __global__ void name(const float* in, float* out, int /*n*/) { \
    look_up<T>(in, out, [](int t) { return index; });            \
  }
LOOK_UP(paired_doubles_in_one_bank, double, t / 16 * 16)
LOOK_UP(paired_doubles_in_two_banks, double, t / 2 * 8)
LOOK_UP(paired_doubles_two_apart, double, t / 2 * 2)
LOOK_UP(paired_quads_in_one_bank, float4, t / 2 * 8)
LOOK_UP(paired_quads_two_apart, float4, t / 2 * 2)
LOOK_UP(half_paired_quads, float4, t < 16 ? t / 2 : t)
LOOK_UP(alternate_quads_in_one_bank, float4, t % 2 * 8)

template <class T>
__device__ void store_the_same(const float* in, float* out) {
  __shared__ T table[block / 2];
  table[threadIdx.x / 2] = reinterpret_cast<const T*>(in)[thread() / 2];
  __syncthreads();
  reinterpret_cast<T*>(out)[thread()] = table[threadIdx.x % (block / 2)];
}
__global__ void paired_double_stores(const float* in, float* out, int /*n*/) {
  store_the_same<double>(in, out);
}
__global__ void paired_quad_stores(const float* in, float* out, int /*n*/) {
  store_the_same<float4>(in, out);
}

__global__ void blur(const float* in, float* out, int n) {
  __shared__ float tile[18][18];
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  for (int i = threadIdx.y * 16 + threadIdx.x; i < 18 * 18; i += block)
    tile[i / 18][i % 18] = in[(blockIdx.y * 16 + i / 18) * (n + 2) + blockIdx.x * 16 + i % 18];
  __syncthreads();
  float sum = 0;
  for (int dy = 0; dy < 3; ++dy) {
    for (int dx = 0; dx < 3; ++dx) sum += tile[threadIdx.y + dy][threadIdx.x + dx];
  }
  out[y * n + x] = sum / 9;
}
__global__ void blur_clamped(const float* in, float* out, int n) {
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (int row = y - 1; row <= y + 1; ++row) {
    for (int column = x - 1; column <= x + 1; ++column) {
      if (row >= 0 && row < n && column >= 0 && column < n) sum += in[row * n + column];
    }
  }
  out[y * n + x] = sum;
}
__global__ void transpose_16(const float* in, float* out, int n) {
  __shared__ float tile[16][16];
  const int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
  tile[y][x] = in[(top + y) * n + left + x];
  __syncthreads();
  out[(left + y) * n + top + x] = tile[x][y];
}
__global__ void multiply_any_tile(const float* in, float* out, int n) {
  extern __shared__ float cells[];
  const int tile = blockDim.x, x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
  float *a = cells, *b = cells + tile * tile, sum = 0;
  for (int first = 0; first < n; first += tile) {
    a[y * tile + x] = row < n ? in[row * n + first + x] : 0;
    b[y * tile + x] = column < n ? in[(n + first + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < tile; ++k) sum += a[y * tile + k] * b[k * tile + x];
    __syncthreads();
  }
  out[row * n + column] = sum;
}
__global__ void multiply_in_registers(const float* in, float* out, int n) {
  __shared__ float a[64][8], b[8][64];
  const int t = threadIdx.x, top = t / 16 * 4, left = t % 16 * 4;
  float sums[4][4] = {};
  for (int first = 0; first < n; first += 8) {
    for (int i = t; i < 512; i += block) {
      a[i / 8][i % 8] = in[i / 8 * n + first + i % 8];
      b[i / 64][i % 64] = in[(n + first + i / 64) * n + i % 64];
    }
    __syncthreads();
    for (int k = 0; k < 8; ++k) {
      for (int i = 0; i < 16; ++i) sums[i / 4][i % 4] += a[top + i / 4][k] * b[k][left + i % 4];
    }
    __syncthreads();
  }
  for (int i = 0; i < 16; ++i)
    out[(blockIdx.x * n + top + i / 4) * n + left + i % 4] = sums[i / 4][i % 4];
}

int main() {
  float *in = nullptr, *out = nullptr;
  for (float** buffer : {&in, &out}) {
    cudaMalloc(buffer, 2 * room * sizeof(float));
    cudaMemset(*buffer, 0, 2 * room * sizeof(float));
  }
  const size_t shared = 2 * block * sizeof(float);
  for (const auto kernel : {sum_unrolled,
                            sum_by_one_thread,
                            scan_by_tree,
                            bitonic_sort,
                            normalise,
                            matrix_times_vector,
                            gravity,
                            nearest_point,
                            move_structs,
                            two_of_four,
                            middle_of_four,
                            four_bytes,
                            two_shorts,
                            one_counter,
                            one_total,
                            one_maximum,
                            paired_doubles_in_one_bank,
                            paired_doubles_in_two_banks,
                            paired_doubles_two_apart,
                            paired_quads_in_one_bank,
                            paired_quads_two_apart,
                            half_paired_quads,
                            alternate_quads_in_one_bank,
                            paired_double_stores,
                            paired_quad_stores,
                            multiply_in_registers}) {
    kernel<<<blocks, block, shared>>>(in, out, side);
  }
  for (const auto kernel : {blur, blur_clamped, transpose_16, multiply_any_tile})
    kernel<<<dim3(side / 16, side / 16), dim3(16, 16), shared>>>(in, out, side);
  const cudaError_t status = cudaDeviceSynchronize();
  cudaFree(in);
  cudaFree(out);
  return status;
}
