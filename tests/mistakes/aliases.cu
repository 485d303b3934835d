// Reads of a buffer that a kernel cannot write are not checked for races. In each case here it can,
// by a way that is hard to see in its code. Block 0 reads what block 1 writes.
#include <cstdint>

#include "cases.h"

__global__ void copy_first(const int* in, int* out) { out[1 - I] = in[0]; }

// race: of block 0; reads element 0
ON_HOST(one_buffer_in_two_arguments) { copy_first<<<2, 1>>>(ones, ones); }

ON_HOST(two_buffers_in_two_arguments) { copy_first<<<2, 1>>>(ones, zeros); }

struct Pair {
  const int* in;
  int* out;
};

__global__ void copy_within(Pair pair) { pair.out[1 - I] = pair.in[0]; }

// race: of block 0; reads element 0
ON_HOST(one_buffer_in_two_members) { copy_within<<<2, 1>>>({ones, ones}); }

__global__ void copy_to_loaded(const int* in, int* const* outs) { outs[0][1 - I] = in[0]; }

// race: of block 0; reads element 0
ON_HOST(pointer_from_memory) {
  cudaMemcpy(fresh, static_cast<void*>(&ones), sizeof ones, cudaMemcpyHostToDevice);
  copy_to_loaded<<<2, 1>>>(ones, reinterpret_cast<int**>(fresh));
}

__global__ void copy_to_joined(const int* in, const volatile unsigned* halves) {
  const std::uint64_t address = std::uint64_t{halves[1]} << 32 | halves[0];
  reinterpret_cast<int*>(address)[1 - I] = in[0];  // NOLINT(performance-no-int-to-ptr)
}

// race: of block 0; reads element 0
ON_HOST(pointer_in_halves) {
  cudaMemcpy(fresh, static_cast<void*>(&ones), sizeof ones, cudaMemcpyHostToDevice);
  copy_to_joined<<<2, 1>>>(ones, reinterpret_cast<unsigned*>(fresh));
}

__global__ void copy_far(const int* in, int* out, std::ptrdiff_t way) { out[way + 1 - I] = in[0]; }

// race: of block 0; reads element 0
ON_HOST(way_to_another_buffer) { copy_far<<<2, 1>>>(ones, zeros, ones - zeros); }

// race: of block 0; reads element 0
ON_HOST(pointer_before_its_buffer) { copy_far<<<2, 1>>>(ones, ones - (1 << 20), 1 << 20); }

__device__ int cells[2];
__global__ void copy_to_cells(const int* in) { cells[1 - I] = in[0]; }

// race: of block 0; reads element 0
ON_HOST(variable_by_name_and_by_address) {
  void* address = nullptr;
  cudaGetSymbolAddress(&address, cells);
  copy_to_cells<<<2, 1>>>(static_cast<int*>(address));
}

__device__ __noinline__ void store(int* place, int value) { *place = value; }

// race: of block 0; reads element 0
KERNEL(store_in_a_function, 2, 1) { store(ones + 1 - I, ones[0]); }

// race: of block 0; reads element 0
KERNEL(pointer_by_choice, 2, 1) { (I == 0 ? zeros : ones)[0] = ones[0] + 1; }

// race: of block 0; reads element 0
KERNEL(pointer_from_a_local_array, 2, 1) {
  int* const all[] = {zeros, ones, fresh};
  all[I * ones[1]][0] = ones[0] + 1;
}

// race: of block 0; reads element 0
KERNEL(pointer_through_shared_memory, 2, 1) {
  __shared__ int* volatile out;
  out = ones;
  out[1 - I] = ones[0];
}

// race: of block 0; reads element 0
KERNEL(only_an_atomic_writes, 2, 1) { zeros[I] = I == 0 ? ones[0] : atomicAdd(ones, 1); }
