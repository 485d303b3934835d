// Eight kinds of kernel, for timing the CPU backend. They are OpenCL too, for its peers.
#ifdef __OPENCL_VERSION__
#define KERNEL __kernel
#define IN __global const float*
#define OUT __global float*
#define __shared__ __local
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define threadIdx ((uint2)(get_local_id(0), get_local_id(1)))
#define blockIdx ((uint2)(get_group_id(0), get_group_id(1)))
#define blockDim ((uint2)(get_local_size(0), get_local_size(1)))
#define COUNTER __global unsigned*
#define atomicAdd atomic_add
#define expf exp
#else
#define KERNEL __global__
#define IN const float*
#define OUT float*
#define COUNTER unsigned*
#endif

KERNEL void add(IN a, IN b, OUT c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

KERNEL void product(IN a, IN b, OUT c, int n) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

KERNEL void tiled_product(IN a, IN b, OUT c, int n) {
  __shared__ float of_a[16][16], of_b[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int first = 0; first < n; first += 16) {
    of_a[y][x] = a[row * n + first + x];
    of_b[y][x] = b[(first + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += of_a[y][k] * of_b[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

KERNEL void blur(IN a, IN b, OUT c, int n) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int y = row - 2; y <= row + 2; ++y) {
    for (int x = column - 2; x <= column + 2; ++x) {
      if (y >= 0 && y < n && x >= 0 && x < n) sum += a[y * n + x];
    }
  }
  c[row * n + column] = sum / 25;
}

KERNEL void tree_sum(IN a, IN b, OUT c, int n) {
  __shared__ float partial[256];
  const int t = threadIdx.x;
  partial[t] = a[blockIdx.x * 256 + t];
  for (int step = 128; step > 0; step /= 2) {
    __syncthreads();
    if (t < step) partial[t] += partial[t + step];
  }
  if (t == 0) c[blockIdx.x] = partial[0];
}

KERNEL void row_sums(IN a, IN b, OUT c, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k];
  c[row] = sum;
}

KERNEL void atomics(IN a, IN b, OUT c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd((COUNTER)c + (int)a[i], 1U);
}

KERNEL void exponentials(IN a, IN b, OUT c, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = a[i];
  float sum = 0;
  for (int k = 0; k < 64; ++k) sum += expf(x * (float)k * -0.001F);
  c[i] = sum;
}
