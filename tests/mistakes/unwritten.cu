#include "cases.h"

// unwritten: element 0 of; goes into a result; cudaMalloc does not clear
KERNEL(counter_never_cleared, 2, 32) {
  atomicAdd(fresh, 1);  // !
}

__global__ void count_at(int* counters, int which) { atomicAdd(counters + which, 1); }

// unwritten: element 16 of counters; cudaMemset left out 64 to 1023
ON_HOST(counters_partly_cleared) {
  cudaMemset(fresh, 0, 64);  // !
  count_at<<<1, 1>>>(fresh, 16);
}

// unwritten: decides a branch
KERNEL(garbage_branch, 1, 32) {
  if (fresh[T] == 42) atomicAdd(zeros, 1);  // !
}

// unwritten: goes into an address
KERNEL(garbage_index, 1, 32) {
  const int index = fresh[T];  // !
  zeros[T] = ones[index & 7];  // !
}

// unwritten: is printed
KERNEL(garbage_print, 1, 1) {
  __shared__ int cells[8];
  cells[ones[0]] = 1;
  const int value = cells[zeros[0]];  // !
  printf("%d\n", value);              // !
}

__device__ __noinline__ int twice(int value) { return 2 * value; }

// unwritten: element 5 of; goes into a result
KERNEL(garbage_on_a_long_way, 1, 32) {
  __shared__ int cells[32];
  int own[4] = {};
  own[ones[0]] = fresh[T];  // !
  cells[T] = twice(own[ones[1]]);
  __syncthreads();
  const int moved = __shfl_sync(everyone, cells[T], 5);
  if (T == 0) zeros[0] = moved;  // !
}

// unwritten: the shared array cells; neutral value
KERNEL(half_filled_tile, 1, 64) {
  __shared__ int cells[64];
  if (T >= 40) return;
  cells[T] = 1;
  __syncthreads();
  if (T < 32) zeros[T] = cells[T] + cells[T + 32];  // !
}

__global__ void fill_some(int* cells, int count) {
  if (I < count) cells[I] = I;
}

__global__ void move_all(const int* from, int* to) { to[I] = from[I]; }

void print_last(const int* on_device) {
  int host[n];
  cudaMemcpy(host, on_device, sizeof host, cudaMemcpyDeviceToHost);
  printf("%d\n", host[n - 1]);
}

// unwritten: the host reads element 255; kernel fill_some left out 192 to 255
ON_HOST(too_few_blocks) {
  fill_some<<<3, 64>>>(fresh, n);  // !
  print_last(fresh);
}

// unwritten: cudaMemcpy left out 256 to 1023; n * sizeof(T)
ON_HOST(count_for_bytes) {
  cudaMemcpy(fresh, ones, n, cudaMemcpyDeviceToDevice);  // !
  print_last(fresh);
}

// unwritten: comes from garbage; of from
ON_HOST(copied_garbage_is_used) {
  move_all<<<1, n>>>(fresh, zeros);
  print_last(zeros);
}

ON_HOST(copied_garbage_is_not_used) {
  int host[n];
  fill_some<<<1, n>>>(fresh, 100);
  move_all<<<1, n>>>(fresh, zeros);
  cudaMemcpy(ones, zeros, sizeof host, cudaMemcpyDeviceToDevice);
  cudaMemcpy(host, ones, sizeof host, cudaMemcpyDeviceToHost);
  host[200] = -1;
  printf("%d %d\n", host[99], host[200]);
}

KERNEL(garbage_is_never_stored, 1, 64) {
  __shared__ int cells[64];
  if (T < 32) cells[T] = T;
  for (int half = 16; half > 0; half /= 2) {
    __syncthreads();
    const int sum = cells[T] + cells[(T + half) % 64];
    __syncthreads();
    cells[T] = sum;
  }
  if (T == 0) zeros[0] = cells[0];
}

KERNEL(garbage_is_masked_away, 1, 32) {
  reinterpret_cast<volatile char*>(fresh + T)[0] = 1;
  const int word = static_cast<volatile int*>(fresh)[T];
  zeros[T] = (word & 0xff) + (ones[T] == 1 ? 3 : word);
}

#pragma nv_diag_suppress used_before_set

// unwritten: uses total, which is declared here with no value
KERNEL(sum_that_nvcc_would_fold_away, 1, 32) {
  int count = 0, total;  // !
  for (; count < 4; ++count) total += ones[count];
  zeros[T] = total;
}

// unwritten: uses sums,
KERNEL(local_array_of_sums, 1, 32) {
  float sums[2][4];  // !
  for (int i = 0; i < 8; ++i) sums[i % 2][ones[i]] += 1;
  zeros[T] = static_cast<int>(sums[0][ones[T]]);
}

// unwritten: uses found,; decides a branch
KERNEL(flag_set_on_one_path, 1, 32) {
  bool found;  // !
  if (ones[T] == 2) found = true;
  if (found) atomicAdd(zeros, 1);
}

KERNEL(unset_only_where_it_is_unused, 1, 32) {
  struct Pair {
    int first, second;
  };
  int value, few[8];
  if (T < 20) value = ones[T];
  for (int i = 0; i < ones[0]; ++i) few[i] = i;
  const Pair pair{__shfl_sync(everyone, value, 3), few[zeros[n - 1]]};
  if (T < 20) zeros[T] = value + pair.first + pair.second;
}

// unwritten: element 20 of
KERNEL(garbage_in_a_vote, 1, 32) {
  if (T < 20) fresh[T] = T;
  zeros[T] = __popc(__ballot_sync(everyone, fresh[T] > 3));  // !
}

KERNEL(garbage_that_no_vote_depends_on, 1, 32) {
  if (T < 20) fresh[T] = T;
  const int value = fresh[T];
  zeros[T] = __popc(__ballot_sync(everyone, value > 3) & 0xfffff) + __any_sync(everyone, value > 3);
}
