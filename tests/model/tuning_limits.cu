// Kernels that lean on one part of the card each: scattered memory, barriers and bit operations.
#include "cases.h"

namespace {

using P = const Pool&;

__global__ void gather(const float* in, const int* keys, float* out, int mask) {
  out[global_thread()] = in[keys[global_thread()] & mask];
}

__global__ void gather_and_sum(const float* in, const int* keys, float* out, int mask) {
  float sum = 0;
  for (int k = 0; k < 8; ++k) sum += in[keys[k * all_threads() + global_thread()] & mask];
  out[global_thread()] = sum;
}

__global__ void gather_rows(const float* in, const int* keys, float* out, int width) {
  const int row = keys[global_thread() / width] & (pool_floats / width - 1);
  out[global_thread()] = in[row * width + global_thread() % width];
}

__global__ void scatter(const int* keys, float* out, int mask) {
  out[keys[global_thread()] & mask] = 1;
}

__global__ void scatter_and_add(const int* keys, float* out, int mask) {
  atomicAdd(&out[keys[global_thread()] & mask], 1.0f);
}

__global__ void stride(float* memory, unsigned step, bool writes) {
  float& word = memory[global_thread() * step & (pool_floats - 1)];
  if (writes || word < 0) word = 1;
}

__global__ void follow(const int* keys, float* out) {
  int at = global_thread();
  for (int k = 0; k < 8; ++k) at = keys[at] & (pool_floats - 1);
  out[global_thread()] = static_cast<float>(at);
}

template <unsigned threads, bool is_packed, bool is_unrolled>
__global__ void tree(const float* in, float* out) {
  __shared__ float cells[threads];
  const unsigned t = threadIdx.x, size = is_unrolled ? threads : blockDim.x;
  cells[t] = in[global_thread()];
  __syncthreads();
  for (unsigned apart = 1, half = size / 2; apart < size; apart *= 2, half /= 2) {
    if (is_packed ? t < half : t % (2 * apart) == 0)
      cells[t] += cells[t + (is_packed ? half : apart)];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = cells[0];
}

template <unsigned threads, bool is_packed, bool is_unrolled>
void run_tree(P p) {
  tree<threads, is_packed, is_unrolled><<<4 * mega / threads, threads>>>(p.a, p.c);
}

__global__ void pass_around(const float* in, float* out, int steps) {
  __shared__ float ring[1024];
  float value = in[global_thread()];
  for (int step = 0; step < steps; ++step) {
    ring[threadIdx.x] = value;
    __syncthreads();
    value += ring[threadIdx.x ^ 33];
    __syncthreads();
  }
  out[global_thread()] = value;
}

__global__ void xorshift(const int* keys, float* out) {
  auto x = static_cast<unsigned>(keys[global_thread()]);
  for (int k = 0; k < 64; ++k) x ^= x << 13, x ^= x >> 17, x ^= x << 5;
  out[global_thread()] = static_cast<float>(x);
}

__global__ void mix_bits(const int* keys, float* out) {
  auto a = static_cast<unsigned>(keys[global_thread()]), b = ~a * 3, c = a >> 3;
  for (int k = 0; k < 64; ++k) {
    const unsigned chosen = (a & b) | (~a & c);
    c = b, b = a, a = (chosen ^ a << 1 ^ 0x5a827999U) & (b | 0xff00ffU);
  }
  out[global_thread()] = static_cast<float>(a);
}

}  // namespace

std::vector<Case> all_cases() {
  constexpr int n = 2 * mega, blocks = n / 256, all = pool_floats - 1;
  return {
      {"gather.16", [](P p) { gather<<<blocks, 256>>>(p.a, p.keys, p.c, all / 8); }},
      {"gather.32", [](P p) { gather<<<blocks, 256>>>(p.a, p.keys, p.c, all / 4); }},
      {"gather.64", [](P p) { gather<<<blocks, 256>>>(p.a, p.keys, p.c, all / 2); }},
      {"gather.128", [](P p) { gather<<<blocks, 256>>>(p.a, p.keys, p.c, all); }},
      {"gather.few", [](P p) { gather<<<blocks / 4, 256>>>(p.a, p.keys, p.c, all); }},
      {"gather.many", [](P p) { gather<<<blocks * 4, 256>>>(p.a, p.keys, p.c, all); }},
      {"gather.many_64", [](P p) { gather<<<blocks * 4, 256>>>(p.a, p.keys, p.c, all / 2); }},
      {"gather.many_32", [](P p) { gather<<<blocks * 4, 256>>>(p.a, p.keys, p.c, all / 4); }},
      {"gather.summed", [](P p) { gather_and_sum<<<blocks / 4, 256>>>(p.a, p.keys, p.c, all); }},
      {"rows.8", [](P p) { gather_rows<<<blocks * 2, 256>>>(p.a, p.keys, p.c, 8); }},
      {"rows.32", [](P p) { gather_rows<<<blocks * 2, 256>>>(p.a, p.keys, p.c, 32); }},
      {"scatter.16", [](P p) { scatter<<<blocks, 256>>>(p.keys, p.c, all / 8); }},
      {"scatter.128", [](P p) { scatter<<<blocks, 256>>>(p.keys, p.c, all); }},
      {"scatter.added", [](P p) { scatter_and_add<<<blocks, 256>>>(p.keys, p.c, all); }},
      {"read.65", [](P p) { stride<<<blocks / 2, 256>>>(p.a, 65, false); }},
      {"read.1031", [](P p) { stride<<<blocks / 2, 256>>>(p.a, 1031, false); }},
      {"write.65", [](P p) { stride<<<blocks / 2, 256>>>(p.c, 65, true); }},
      {"write.1031", [](P p) { stride<<<blocks / 2, 256>>>(p.c, 1031, true); }},
      {"write.hashed", [](P p) { stride<<<blocks, 256>>>(p.c, 2654435761U, true); }},
      {"follow", [](P p) { follow<<<blocks / 8, 256>>>(p.keys, p.c); }},
      {"tree1024.interleaved", run_tree<1024, false, true>},
      {"tree1024.packed", run_tree<1024, true, true>},
      {"tree1024.interleaved_loop", run_tree<1024, false, false>},
      {"tree1024.packed_loop", run_tree<1024, true, false>},
      {"tree256.interleaved", run_tree<256, false, true>},
      {"tree256.packed", run_tree<256, true, true>},
      {"tree256.interleaved_loop", run_tree<256, false, false>},
      {"tree256.packed_loop", run_tree<256, true, false>},
      {"ring.128", [](P p) { pass_around<<<4224, 128>>>(p.a, p.c, 60); }},
      {"ring.1024", [](P p) { pass_around<<<528, 1024>>>(p.a, p.c, 60); }},
      {"ring.alone", [](P p) { pass_around<<<1, 1024>>>(p.a, p.c, 1000); }},
      {"ring.alone_64", [](P p) { pass_around<<<1, 64>>>(p.a, p.c, 1000); }},
      {"xorshift", [](P p) { xorshift<<<blocks / 2, 256>>>(p.keys, p.c); }},
      {"mix_bits", [](P p) { mix_bits<<<blocks / 2, 256>>>(p.keys, p.c); }},
  };
}
