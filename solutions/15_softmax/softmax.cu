// Lab 15: turn each row of scores into probabilities. Every score is needed three times, and the
// aim is to load it only once.
//
//   scripts/lab check 15      checks your tasks
//   scripts/lab run 15        also measures, beside an H100
//   scripts/lab profile 15    shows what each line costs
//
// Every array here is under 2 GiB, so an int can index it. Lab 8 is about larger ones.
#include <cfloat>
#include <cmath>

#include "lab.h"

// Given: both arrays are stored row by row, and start at a multiple of 16 bytes. Both sizes are at
// least 1. The scores are finite, but may be far above or below 0.
struct Softmax {
  const float* in;
  float* out;
  int rows, columns;
};

// Given: no score is less, so a maximum can start here. -INFINITY minus itself would be NaN.
inline constexpr float lowest = -FLT_MAX;

// Task 1: a thread for each row. It finds the row's maximum, adds up expf(score - maximum), and
// then stores each of those terms divided by their sum.
__global__ void softmax_by_thread(Softmax s) {
  // BEGIN TASK 1
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= s.rows) return;
  const float* in = &s.in[row * s.columns];
  float* out = &s.out[row * s.columns];

  float maximum = lowest;
  for (int i = 0; i < s.columns; ++i) maximum = fmaxf(maximum, in[i]);
  float sum = 0;
  for (int i = 0; i < s.columns; ++i) sum += expf(in[i] - maximum);
  for (int i = 0; i < s.columns; ++i) out[i] = expf(in[i] - maximum) / sum;
  // END TASK 1
}

void launch_softmax_by_thread(Softmax s) {
  // BEGIN TASK 1
  // There are few rows, so small blocks reach more of the SMs.
  softmax_by_thread<<<blocks_for(s.rows, 32), 32>>>(s);
  CUDA_CHECK_LAUNCH();
  // END TASK 1
}

// Given: lab 10's sums, except that every thread gets the result. All 32 lanes must call these.
__device__ float sum_of_warp(float value) {
  for (int bit = 16; bit > 0; bit /= 2) value += __shfl_xor_sync(0xffffffff, value, bit);
  return value;
}

__device__ float max_of_warp(float value) {
  for (int bit = 16; bit > 0; bit /= 2)
    value = fmaxf(value, __shfl_xor_sync(0xffffffff, value, bit));
  return value;
}

// Given: the block is a whole number of warps, and all its threads must call these. Each function
// has one shared array, so two calls of the same function need a barrier between them.
__device__ float sum_of_block(float value) {
  __shared__ float of_warp[32];
  const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  value = sum_of_warp(value);
  if (lane == 0) of_warp[warp] = value;
  __syncthreads();
  return sum_of_warp(lane < blockDim.x / 32 ? of_warp[lane] : 0);
}

__device__ float max_of_block(float value) {
  __shared__ float of_warp[32];
  const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  value = max_of_warp(value);
  if (lane == 0) of_warp[warp] = value;
  __syncthreads();
  return max_of_warp(lane < blockDim.x / 32 ? of_warp[lane] : lowest);
}

// Task 2: a block for each row. Its threads share each of the three passes, side by side, so that
// the loads and stores are coalesced.
__global__ void softmax_by_block(Softmax s) {
  // BEGIN TASK 2
  const float* in = &s.in[blockIdx.x * s.columns];
  float* out = &s.out[blockIdx.x * s.columns];

  float maximum = lowest;
  for (int i = threadIdx.x; i < s.columns; i += blockDim.x) maximum = fmaxf(maximum, in[i]);
  maximum = max_of_block(maximum);

  float sum = 0;
  for (int i = threadIdx.x; i < s.columns; i += blockDim.x) sum += expf(in[i] - maximum);
  sum = sum_of_block(sum);

  for (int i = threadIdx.x; i < s.columns; i += blockDim.x) out[i] = expf(in[i] - maximum) / sum;
  // END TASK 2
}

void launch_softmax_by_block(Softmax s) {
  // BEGIN TASK 2
  softmax_by_block<<<s.rows, 256>>>(s);
  CUDA_CHECK_LAUNCH();
  // END TASK 2
}

// Task 3: find the maximum and the sum in the same pass, so that each score is loaded only twice,
// however long its row is. When the maximum rises, rescale the sum.
__global__ void softmax_online(Softmax s) {
  // BEGIN TASK 3
  const float* in = &s.in[blockIdx.x * s.columns];
  float* out = &s.out[blockIdx.x * s.columns];

  // Several scores at a time: their loads are in flight together, and they share one rescaling.
  constexpr int batch = 8;
  float own_maximum = lowest, own_sum = 0;
  for (int first = threadIdx.x; first < s.columns; first += batch * blockDim.x) {
    float scores[batch], raised = own_maximum;
    for (int k = 0; k < batch; ++k) {
      const int i = first + k * blockDim.x;
      scores[k] = i < s.columns ? in[i] : -INFINITY;  // whose term is 0
      raised = fmaxf(raised, scores[k]);
    }
    own_sum *= expf(own_maximum - raised);
    own_maximum = raised;
    for (const float score : scores) own_sum += expf(score - own_maximum);
  }

  // Sums can be added only once they refer to the same maximum.
  const float maximum = max_of_block(own_maximum);
  const float scale = 1 / sum_of_block(own_sum * expf(own_maximum - maximum));

  for (int i = threadIdx.x; i < s.columns; i += blockDim.x) out[i] = expf(in[i] - maximum) * scale;
  // END TASK 3
}

void launch_softmax_online(Softmax s) {
  // BEGIN TASK 3
  softmax_online<<<s.rows, 256>>>(s);
  CUDA_CHECK_LAUNCH();
  // END TASK 3
}

// Task 4 (stretch): keep the row in registers, so that each score of a row of 4096 is loaded only
// once. Shared memory is allowed too. Rows of any length must still be right, within task 3's
// limit. Then make it as fast as you can, for short and long rows too.
// BEGIN TASK 4
__device__ float max_of(float4 v) { return fmaxf(fmaxf(v.x, v.y), fmaxf(v.z, v.w)); }
__device__ float sum_of(float4 v) { return (v.x + v.y) + (v.z + v.w); }
__device__ float4 times(float4 v, float f) { return {v.x * f, v.y * f, v.z * f, v.w * f}; }
__device__ float4 terms_of(float4 v, float maximum) {
  return {expf(v.x - maximum), expf(v.y - maximum), expf(v.z - maximum), expf(v.w - maximum)};
}

// A row belongs to a team, which is a warp or a whole block. Each of its threads holds `held`
// float4s. What does not fit is loaded twice, as in task 3.
template <int team, int held>
__global__ void __launch_bounds__(1024) softmax_in_registers(Softmax s) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y, t = threadIdx.x;
  if (row >= s.rows) return;  // a whole team leaves, so nobody waits for it
  const auto* in = reinterpret_cast<const float4*>(&s.in[row * s.columns]);
  auto* out = reinterpret_cast<float4*>(&s.out[row * s.columns]);
  const int fours = s.columns / 4;

  float rest_maximum = lowest, rest_sum = 0;
  for (int i = held * team + t; i < fours; i += team) {
    const float4 scores = in[i];
    const float raised = fmaxf(rest_maximum, max_of(scores));
    rest_sum = rest_sum * expf(rest_maximum - raised) + sum_of(terms_of(scores, raised));
    rest_maximum = raised;
  }

  // `own` stays in registers only if all loops over it are unrolled.
  const float4 nothing{-INFINITY, -INFINITY, -INFINITY, -INFINITY};
  float4 own[held];
#pragma unroll
  for (int k = 0; k < held; ++k) own[k] = k * team + t < fours ? in[k * team + t] : nothing;

  float maximum = rest_maximum;
#pragma unroll
  for (int k = 0; k < held; ++k) maximum = fmaxf(maximum, max_of(own[k]));
  maximum = team == 32 ? max_of_warp(maximum) : max_of_block(maximum);

  float sum = rest_sum * expf(rest_maximum - maximum);
#pragma unroll
  for (int k = 0; k < held; ++k) {
    own[k] = terms_of(own[k], maximum);  // kept, so each needs only one expf
    sum += sum_of(own[k]);
  }
  const float scale = 1 / (team == 32 ? sum_of_warp(sum) : sum_of_block(sum));

#pragma unroll
  for (int k = 0; k < held; ++k) {
    if (k * team + t < fours) out[k * team + t] = times(own[k], scale);
  }
  for (int i = held * team + t; i < fours; i += team)
    out[i] = times(terms_of(in[i], maximum), scale);
}

template <int team, int held>
void launch_in_registers(Softmax s) {
  const dim3 block(team, team == 32 ? 8 : 1);
  softmax_in_registers<team, held><<<blocks_for(s.rows, block.y), block>>>(s);
  CUDA_CHECK_LAUNCH();
}

void launch_softmax_tuned(Softmax s) {
  if (s.columns % 4 != 0) return launch_softmax_online(s);  // its rows are not aligned for a float4
  if (s.columns <= 128) return launch_in_registers<32, 1>(s);
  if (s.columns <= 1024) return launch_in_registers<32, 8>(s);
  if (s.columns <= 4096) return launch_in_registers<256, 4>(s);
  launch_in_registers<1024, 8>(s);
}
// END TASK 4
