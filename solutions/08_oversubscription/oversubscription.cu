// Lab 8: the data is larger than the GPU. Three ways to add it up anyway.
//
//   scripts/lab check 8    checks your tasks
//   scripts/lab run 8      also measures, beside an H100
#include <algorithm>

#include "lab.h"

// Given: c = a + b for arrays that fit. Its int index ends at 2^31 - 1, which is 8 GiB of floats.
__global__ void add_small(Arrays v, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) v.c[i] = v.a[i] + v.b[i];
}

// Given: the job through a small device `workspace`, one piece at a time and with no overlap.
void add_piece_by_piece(Arrays host, size_t n, float* workspace, size_t workspace_n) {
  const size_t piece_n = std::min(workspace_n / 3, size_t{1} << 30);
  const Arrays device{workspace, workspace + piece_n, workspace + 2 * piece_n};
  for (size_t first = 0; first < n; first += piece_n) {
    const size_t count = std::min(piece_n, n - first);
    const size_t bytes = count * sizeof(float);
    CUDA_CHECK(cudaMemcpy(device.a, host.a + first, bytes, cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(device.b, host.b + first, bytes, cudaMemcpyHostToDevice));
    add_small<<<blocks_for(count, 256), 256>>>(device, static_cast<int>(count));
    CUDA_CHECK_LAUNCH();
    CUDA_CHECK(cudaMemcpy(host.c + first, device.c, bytes, cudaMemcpyDeviceToHost));
  }
}

// Task 1: find the wall. Return the n at which three arrays of n floats take `ratio` times the
// device memory that is free now. Then say whether cudaMalloc can give `bytes`, and leave neither
// the memory nor an error behind.
size_t elements_for(double ratio) {
  // BEGIN TASK 1
  size_t free_bytes = 0, total_bytes = 0;
  CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
  return static_cast<size_t>(ratio * static_cast<double>(free_bytes)) / (3 * sizeof(float));
  // END TASK 1
}

bool fits_on_device(size_t bytes) {
  // BEGIN TASK 1
  void* pointer = nullptr;
  const cudaError_t status = cudaMalloc(&pointer, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // expected, so clear it
    return false;
  }
  CUDA_CHECK(status);
  CUDA_CHECK(cudaFree(pointer));
  return true;
  // END TASK 1
}

// Task 2: add the `count` elements from index `first` on, on `stream`. Both can exceed 2^32.
__global__ void add_range(Arrays v, size_t first, size_t count) {
  // BEGIN TASK 2
  // Widen before multiplying: blockIdx.x * blockDim.x alone wraps around at 2^32.
  const size_t offset = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const size_t i = first + offset;
  if (offset < count) v.c[i] = v.a[i] + v.b[i];
  // END TASK 2
}

void launch_add_range(Arrays v, size_t first, size_t count, cudaStream_t stream) {
  // BEGIN TASK 2
  add_range<<<blocks_for(count, 256), 256, 0, stream>>>(v, first, count);
  CUDA_CHECK_LAUNCH();
  // END TASK 2
}

// Task 3: let the driver do the paging. Allocate three managed arrays of n floats, add all of them
// and wait, and free them.
Arrays allocate_managed(size_t n) {
  // BEGIN TASK 3
  Arrays v{};
  for (float** array : {&v.a, &v.b, &v.c}) CUDA_CHECK(cudaMallocManaged(array, n * sizeof(float)));
  return v;
  // END TASK 3
}

void add_managed(Arrays v, size_t n) {
  // BEGIN TASK 3
  launch_add_range(v, 0, n, nullptr);
  CUDA_CHECK(cudaDeviceSynchronize());
  // END TASK 3
}

void free_managed(Arrays v) {
  // BEGIN TASK 3
  for (float* array : {v.a, v.b, v.c}) CUDA_CHECK(cudaFree(array));
  // END TASK 3
}

// Task 4: do the paging yourself. Like add_piece_by_piece, but overlapped as in lab 6: two streams
// of your own that share the workspace. Allocate no other device memory. Before you return, wait
// for the streams and destroy them.
void add_streamed(Arrays host, size_t n, float* workspace, size_t workspace_n) {
  // BEGIN TASK 4
  const size_t piece_n = workspace_n / 6;
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) CUDA_CHECK(cudaStreamCreate(&stream));

  // A half is reused only by its own stream, which has finished with the last piece by then.
  for (size_t first = 0, turn = 0; first < n; first += piece_n, turn = 1 - turn) {
    float* half = workspace + turn * 3 * piece_n;
    const Arrays d{half, half + piece_n, half + 2 * piece_n};
    const Arrays h = host.from(first);
    const size_t count = std::min(piece_n, n - first);
    const size_t bytes = count * sizeof(float);

    CUDA_CHECK(cudaMemcpyAsync(d.a, h.a, bytes, cudaMemcpyHostToDevice, streams[turn]));
    CUDA_CHECK(cudaMemcpyAsync(d.b, h.b, bytes, cudaMemcpyHostToDevice, streams[turn]));
    launch_add_range(d, 0, count, streams[turn]);
    CUDA_CHECK(cudaMemcpyAsync(h.c, d.c, bytes, cudaMemcpyDeviceToHost, streams[turn]));
  }

  CUDA_CHECK(cudaDeviceSynchronize());
  for (cudaStream_t stream : streams) CUDA_CHECK(cudaStreamDestroy(stream));
  // END TASK 4
}

// Task 5: use no device memory at all. The host arrays are pinned, so a kernel can reach them over
// the link. Add them there, and wait. cudaHostGetDevicePointer gives their addresses on any GPU.
void add_mapped(Arrays host, size_t n) {
  // BEGIN TASK 5
  Arrays mapped{};
  CUDA_CHECK(cudaHostGetDevicePointer(&mapped.a, host.a, 0));
  CUDA_CHECK(cudaHostGetDevicePointer(&mapped.b, host.b, 0));
  CUDA_CHECK(cudaHostGetDevicePointer(&mapped.c, host.c, 0));
  launch_add_range(mapped, 0, n, nullptr);
  CUDA_CHECK(cudaDeviceSynchronize());
  // END TASK 5
}

// Task 6 (stretch): task 4's job again, with copies again, but faster: let the uploads pause less.
// BEGIN TASK 6
// A part of the workspace, with room for one piece.
struct Slot {
  Arrays arrays;
  cudaEvent_t uploaded;    // a and b have arrived
  cudaEvent_t downloaded;  // the slot is free for the next piece
};

// In task 4 a stream's next upload waits behind its own download. Here one stream only uploads and
// the other adds and downloads, and events pass each slot back and forth between them.
void queue_piece(Arrays host, size_t count, const Slot& slot, cudaStream_t uploads,
                 cudaStream_t work) {
  const Arrays device = slot.arrays;
  const size_t bytes = count * sizeof(float);

  CUDA_CHECK(cudaStreamWaitEvent(uploads, slot.downloaded));  // no wait the first time round
  CUDA_CHECK(cudaMemcpyAsync(device.a, host.a, bytes, cudaMemcpyHostToDevice, uploads));
  CUDA_CHECK(cudaMemcpyAsync(device.b, host.b, bytes, cudaMemcpyHostToDevice, uploads));
  CUDA_CHECK(cudaEventRecord(slot.uploaded, uploads));

  CUDA_CHECK(cudaStreamWaitEvent(work, slot.uploaded));
  launch_add_range(device, 0, count, work);
  CUDA_CHECK(cudaMemcpyAsync(host.c, device.c, bytes, cudaMemcpyDeviceToHost, work));
  CUDA_CHECK(cudaEventRecord(slot.downloaded, work));
}

// Nothing overlaps the last piece's download, so near the end each piece is half of what is left.
size_t next_piece_n(size_t left, size_t slot_n) {
  constexpr size_t smallest_piece = 1 << 17;  // 512 KiB; a smaller copy is mostly overhead
  return std::min(slot_n, left < 2 * smallest_piece ? left : left / 2);
}

void add_pipelined(Arrays host, size_t n, float* workspace, size_t workspace_n) {
  // Each sum can overwrite its own element of a, so a slot needs two arrays and not three. The
  // pieces are then larger, and there are fewer pauses between them.
  const size_t slot_n = workspace_n / 4;
  Slot slots[2];
  for (size_t i = 0; i < 2; ++i) {
    float* a = workspace + i * 2 * slot_n;
    slots[i].arrays = {a, a + slot_n, a};
    CUDA_CHECK(cudaEventCreateWithFlags(&slots[i].uploaded, cudaEventDisableTiming));
    CUDA_CHECK(cudaEventCreateWithFlags(&slots[i].downloaded, cudaEventDisableTiming));
  }
  cudaStream_t uploads, work;
  CUDA_CHECK(cudaStreamCreate(&uploads));
  CUDA_CHECK(cudaStreamCreate(&work));

  size_t first = 0;
  for (size_t piece = 0; first < n; ++piece) {
    const size_t count = next_piece_n(n - first, slot_n);
    queue_piece(host.from(first), count, slots[piece % 2], uploads, work);
    first += count;
  }

  // These return at once, and take effect when the queued work is done.
  for (const Slot& slot : slots) {
    CUDA_CHECK(cudaEventDestroy(slot.uploaded));
    CUDA_CHECK(cudaEventDestroy(slot.downloaded));
  }
  CUDA_CHECK(cudaStreamDestroy(uploads));
  CUDA_CHECK(cudaStreamDestroy(work));
  CUDA_CHECK(cudaDeviceSynchronize());
}
// END TASK 6
