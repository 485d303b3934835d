#include <cassert>

#include "cases.h"

// race: the shared array cells; put __syncthreads() between line
KERNEL(missing_barrier, 1, 128) {
  __shared__ int cells[128];
  cells[T] = ones[T];         // !
  zeros[T] = cells[127 - T];  // !
}

// race: before the loop comes round
KERNEL(missing_second_barrier, 1, 64) {
  __shared__ int cells[64];
  for (int round = 0; round < 3 * ones[0]; ++round) {
    cells[T] = ones[T];  // !
    __syncthreads();
    zeros[T] += cells[63 - T];  // !
  }
}

// race: __syncwarp(); do not run in step
KERNEL(lockstep, 1, 32) {
  __shared__ volatile int cells[64];
  cells[T] = cells[T + 32] = T;
  __syncwarp();
  for (int half = 16; half > 0; half /= 2) cells[T] = cells[T] + cells[T + half];  // !
}

// race: cells
KERNEL(syncwarp_of_halves, 1, 32) {
  __shared__ int cells[32];
  cells[T] = T;  // !
  __syncwarp(T < 16 ? 0xffff : 0xffff0000);
  zeros[T] = cells[T ^ 16];  // !
}

// race: cells
KERNEL(shuffle_for_barrier, 1, 32) {
  __shared__ int cells[32];
  cells[T] = T;  // !
  const int other = __shfl_xor_sync(everyone, T, 1);
  zeros[T] = cells[other];  // !
}

// race: element 0 of; atomicAdd
KERNEL(plain_sum, 1, 32) {
  zeros[0] += ones[T];  // !
}

// race: element 3 of; atomicAdd
KERNEL(plain_sum_by_blocks, 4, 32) {
  if (T == 0) zeros[3] += ones[I];  // !
}

// race: atomicMax
KERNEL(plain_maximum, 2, 64) {
  if (I > zeros[0]) zeros[0] = I;  // !
}

// race: no barrier orders blocks; write to a second
KERNEL(in_place, 2, 64) {
  const int right = ones[I + 1];  // !
  __syncthreads();
  ones[I] = right + 1;  // !
}

// race: also writes; an element of its own
KERNEL(one_place_for_all, 2, 32) {
  zeros[T] = I;  // !
}

// race: atomically updates; out of this kernel
KERNEL(cleared_by_one_block, 2, 32) {
  if (I == 0) zeros[0] = 0;  // !
  __syncthreads();
  atomicAdd(zeros, 1);  // !
}

// race: without _block
KERNEL(atomic_of_block_scope, 2, 1) {
  atomicAdd_block(zeros, 1);  // !
}

KERNEL(one_value_from_all, 4, 64) {
  if (ones[I] != 0) zeros[0] = 1;
}

KERNEL(red_black, 2, 50) { ones[2 * I + 1] = ones[2 * I] + ones[2 * I + 2]; }

KERNEL(neighbouring_bytes, 2, 50) { reinterpret_cast<char*>(zeros)[I * 7 % 100] += 1; }

KERNEL(other_member_of_a_vector, 2, 32) {
  auto* bodies = reinterpret_cast<int4*>(ones);
  const int4 other = bodies[63 - I];
  bodies[I].w = other.x + other.y + other.z;
}

KERNEL(compare_and_swap_loop, 2, 64) {
  for (int seen = zeros[0], guess = -1; seen != guess;) {
    guess = seen;
    seen = atomicCAS(zeros, guess, guess + I);
  }
}

KERNEL(heap_memory_is_reused, 2, 1) {
  volatile int* own = new int(I);
  zeros[I] = *own;
  delete own;
}

KERNEL(read_vote_write, 1, 32) {
  const int before = ones[0];
  if (__any_sync(everyone, before == T) && T == 0) ones[0] = 5;
}

KERNEL(named_barriers, 1, 96) {
  __shared__ int cells[32];
  if (T < 32) {
    cells[T] = T;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (T < 64) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    zeros[T] = cells[63 - T];
  }
}

// race: read-only cache
KERNEL(read_only_load_of_its_own_store, 1, 64) {
  zeros[T] = T;
  __syncthreads();
  fresh[T] = __ldg(zeros + 63 - T);  // !
}

// race: If one is to overwrite the other, put __syncthreads()
KERNEL(cleared_while_others_store, 1, 64) {
  if (T < 32) ones[T] = 0;              // !
  if (T == 32) ones[zeros[0] + 1] = 7;  // !
}

__device__ int running_total;

// In the next few, nvcc has every thread make the load that only one is to make.
KERNEL(one_thread_keeps_a_total, 1, 64) {
  int sum = 0;
  for (int round = 0; round < 6 * ones[0]; ++round) {
    if (T == 0) sum += running_total;
    __syncthreads();
    if (T == 0) running_total = sum + 1;
  }
  assert(sum == (T == 0 ? 31 : 0));
}

KERNEL(first_thread_collects_each_round, 1, 64) {
  __shared__ int cells[64];
  int sum = 0;
  for (int round = 0; round < 6 * ones[0]; ++round) {
    cells[T] = round + T;
    __syncthreads();
    if (T == 0) cells[0] += cells[T + ones[1]];
    __syncthreads();
    if (T == 0 && round != 2) sum += cells[0];
  }
  zeros[T] = sum;
}

KERNEL(first_thread_keeps_the_greatest, 1, 64) {
  __shared__ int cells[64];
  int greatest = 0;
  for (int round = 0; round < 6 * ones[0]; ++round) {
    cells[T] = round ^ ones[T];
    __syncthreads();
    if (T == 0 && cells[0] > greatest) greatest = cells[0];
  }
  zeros[T] = greatest;
}

KERNEL(first_thread_counts_zeros, 1, 64) {
  __shared__ int cells[64];
  int count = 0;
  for (int round = 0; round < 6 * ones[0]; ++round) {
    cells[T] = round % 2;
    __syncthreads();
    if (T == 0 && cells[0] == 0) ++count;
  }
  assert(count == (T == 0 ? 3 : 0));
}

KERNEL(first_thread_reads_in_an_inner_loop, 1, 64) {
  __shared__ int cells[64];
  const int rounds = 6 * ones[0];
  for (int round = 0; round < rounds; ++round) {
    cells[T] = round;
    __syncthreads();
    for (int k = 0; k < rounds; ++k) {
      if (T == 0) zeros[k] = cells[0];
    }
  }
}

KERNEL(all_read_in_the_last_round, 1, 64) {
  __shared__ int cells[64];
  const int last = 5 * ones[0];
  int sum = 0;
  for (int round = 0; round <= last; ++round) {
    cells[T] = round;
    __syncthreads();
    if (round == last) sum += cells[0];
  }
  assert(sum == 5);
}

// race: thread 40 of block 0
KERNEL(another_thread_keeps_the_total, 1, 64) {
  int sum = 0;
  for (int round = 0; round < 6 * ones[0]; ++round) {
    if (T == 40) sum += running_total;  // !
    __syncthreads();
    if (T == 0) running_total = round;  // !
  }
  zeros[T] = sum;
}
