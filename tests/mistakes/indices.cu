#include "cases.h"

// out-of-bounds: past 2^31; * 100000000
KERNEL(wrapped_index, 1, 32) {
  const int index = T * (100000000 * ones[0]) / (100000000 * ones[1]);  // !
  zeros[T] = ones[index];                                               // !
}

// out-of-bounds: guard the lower edge
KERNEL(left_of_the_first, 1, 32) {
  zeros[T] = ones[T - 1];  // !
}

// out-of-bounds: is negative; unsigned char
KERNEL(signed_byte_of_a_word, 1, 32) {
  __shared__ int bins[256];
  const int byte = static_cast<signed char>(ones[T] + 1000);  // NOLINT: the mistake
  atomicAdd(&bins[byte], 1);                                  // !
}

// out-of-bounds: each of the 32 threads; halo
KERNEL(no_room_for_the_halo, 1, 32) {
  __shared__ int cells[32];
  cells[T + 1] = T;  // !
  __syncthreads();
  zeros[T] = cells[T];
}

__global__ void paint(int* image, size_t pitch) { image[T * pitch] = 1; }

// out-of-bounds: the pitch counts bytes
ON_HOST(pitch_for_elements) {
  int* image = nullptr;
  size_t pitch = 0;
  cudaMallocPitch(&image, &pitch, 40, 8);
  paint<<<1, 8>>>(image, pitch);
}

// out-of-bounds: at offset 400000000; far outside
KERNEL(wild_index, 1, 1) {
  zeros[100000000 * ones[0]] = 1;  // !
}

// out-of-bounds: index 4 in a local array of 4
KERNEL(past_an_array_in_registers, 1, 32) {
  int held[4];
  for (int k = 0; k <= 4; ++k) held[k] = ones[T + k];  // !
  zeros[T] = held[0] + held[3];
}

// out-of-bounds: thread 3; index -1 in a local array of 3
KERNEL(before_a_local_row, 1, 32) {
  int rows[2][3] = {};
  rows[ones[T]][2 * ones[T] - T % 4] = 1;  // !
  zeros[T] = rows[1][ones[T]];
}

// out-of-bounds: index 4 in a local array of 4
KERNEL(past_an_array_in_a_mask, 1, 32) {
  int held[4] = {1, 2, 3, 4};
  zeros[T] = 7 & held[4 * ones[T]];  // !
}

KERNEL(the_end_of_a_local_array, 1, 32) {
  int held[4] = {1, 2, 3, 4};
  const int n = 4 * ones[T];
  for (const int* p = held; p != &(held[n]) && &held[n] != p; ++p) zeros[T] += *p;
}

KERNEL(local_arrays_used_rightly, 1, 32) {
  int held[4] = {0, 1, 2, 3}, next[4] = {1, 2, 3, 0};
  for (int k = 0; k <= 4; ++k) {
    if (k < 4) zeros[T] += held[next[k]];
  }
  const int length = 3 + ones[T];
  for (const int* one = held; one != &held[length]; ++one) zeros[T] += *one;
  {
    const int* held = ones;
    zeros[T] += held[length];
  }
  const int lengths[n] = {};
  {
    int held[n] = {}, next[n] = {};
    zeros[T] += held[length] + next[length] + lengths[length];
  }
}
