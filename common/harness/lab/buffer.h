// Owners for the drivers' memory and streams. A student's file uses the raw calls instead.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <vector>

#include "lab.h"
#include "trace/trace.h"

namespace course {

struct OutOfMemory {
  Memory memory;
  std::size_t bytes;
};

// Throws OutOfMemory where an allocation would succeed, and then page or get the process killed.
void require_spare(Memory memory, std::size_t bytes);

template <class T = float>
class Buffer {
 public:
  // Throws OutOfMemory, so that the run can start again at a smaller size.
  Buffer(Memory memory, std::size_t count) : memory_(memory), count_(count) {
    const std::size_t size = count == 0 ? 1 : bytes();
    require_spare(memory, size);
    void* pointer = nullptr;
    cudaError_t status = cudaSuccess;
    if (memory == Memory::pageable) pointer = std::malloc(size);
    if (memory == Memory::pinned) status = cudaMallocHost(&pointer, size);
    if (memory == Memory::device) status = cudaMalloc(&pointer, size);
    if (memory == Memory::managed) status = cudaMallocManaged(&pointer, size);
    if (status != cudaErrorMemoryAllocation) CUDA_CHECK(status);
    if (status != cudaSuccess) (void)cudaGetLastError();  // it is not the student's error
    if (status != cudaSuccess || pointer == nullptr) throw OutOfMemory{memory, size};
    data_ = static_cast<T*>(pointer);
  }

  ~Buffer() {
    (void)cudaDeviceSynchronize();  // a faulty task may have left work on this buffer
    if (memory_ == Memory::pageable) {
      std::free(data_);
    } else {
      (void)(memory_ == Memory::pinned ? cudaFreeHost(data_) : cudaFree(data_));
    }
  }

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  T* data() const { return data_; }
  std::size_t size() const { return count_; }
  std::size_t bytes() const { return count_ * sizeof(T); }

  // Every bit set: NaN as a float, -1 as an int.
  void poison() const {
    CUDA_CHECK(cudaMemset(data_, 0xff, bytes()));
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  std::vector<T> download() const {
    std::vector<T> copy(count_);
    CUDA_CHECK(cudaDeviceSynchronize());
    CUDA_CHECK(cudaMemcpy(copy.data(), data_, bytes(), cudaMemcpyDefault));
    return copy;
  }

 private:
  Memory memory_;
  std::size_t count_;
  T* data_ = nullptr;
};

// Throws OutOfMemory unless this many floats could be allocated now.
inline void require_room(Memory memory, std::size_t count) {
  const Buffer<float> trial(memory, count);
}

class Stream {
 public:
  explicit Stream(unsigned flags = cudaStreamDefault) {
    CUDA_CHECK(cudaStreamCreateWithFlags(&stream_, flags));
  }
  ~Stream() { (void)cudaStreamDestroy(stream_); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

}  // namespace course
