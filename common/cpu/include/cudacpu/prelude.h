// Comes before every file that is built for the CPU backend, after NVIDIA's cuda_runtime.h.
// Whichever toolkit compiles a program, it may use the forms of both CUDA 12 and CUDA 13.
#pragma once

#include <assert.h>
#include <cuda_runtime.h>
#include <stdio.h>

#include <new>
#include <type_traits>

#include "marks.h"

#define CUDACPU_BACKEND 1

// The compiler wraps a runtime call in this when the program never reads its result.
extern "C" cudaError_t cudacpu_unread(cudaError_t result);

template <class Status>
Status cudacpu_unread(Status result) {
  cudacpu_unread(cudaSuccess);
  return result;
}

// And it puts these around the arguments of copies and memsets.
extern "C" void cudacpu_note_address_of_pointer(const volatile void* address, const char* name);
extern "C" void cudacpu_note_size_of_pointer(const char* name);
extern "C" void cudacpu_note_fill(double value);
extern "C" void cudacpu_note_room(const volatile void* start, size_t bytes);

namespace cudacpu {

inline void note_address(const volatile void* /*address*/, const char* /*name*/) {}

template <class T>
void note_address(T* const* address, const char* name) {
  cudacpu_note_address_of_pointer(address, name);
}

// An array, unlike a pointer, is where it points.
inline size_t noted_size(size_t size, const volatile void* place, const void* target,
                         const char* name) {
  if (size == sizeof(void*) && place != target) cudacpu_note_size_of_pointer(name);
  return size;
}

// Inlined, so that the compiler can tell which variable the pointer is into.
template <class T>
__attribute__((always_inline)) inline T&& noted_room(T&& pointer) {
  if constexpr (std::is_convertible_v<std::decay_t<T>, const void*> &&
                std::is_pointer_v<std::decay_t<T>>)
    cudacpu_note_room(pointer, __builtin_object_size(pointer, 0));
  return static_cast<T&&>(pointer);
}

template <class T>
int noted_fill(T value) {
  if constexpr (std::is_floating_point_v<T>) cudacpu_note_fill(value);
  return static_cast<int>(value);
}

}  // namespace cudacpu

#if CUDART_VERSION < 12020
#define cudaMemLocationTypeHost cudaMemLocationTypeInvalid
#endif

// These are templates, so that a program's own overloads win over them.
#if CUDART_VERSION < 13000

template <class = void>
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location,
                                 unsigned /*flags*/, cudaStream_t stream = nullptr) {
  return cudaMemPrefetchAsync(
      pointer, bytes, location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId,
      stream);
}

#if CUDART_VERSION < 12020
template <class = void>
cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                          cudaMemLocation location) {
  return cudaMemAdvise(pointer, bytes, advice,
                       location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId);
}
#endif

#else

#define CUDACPU_GONE_IN_13(advice) [[deprecated("for a GPU, CUDA 13 refuses this: " advice)]]

namespace cudacpu {

inline cudaMemLocation location_of(int device) {
  cudaMemLocation location{};
  location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
  location.id = device == cudaCpuDeviceId ? 0 : device;
  return location;
}

}  // namespace cudacpu

template <class = void>
CUDACPU_GONE_IN_13("pass a cudaMemLocation and flags")
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device,
                                 cudaStream_t stream = nullptr) {
  return cudaMemPrefetchAsync(pointer, bytes, cudacpu::location_of(device), 0U, stream);
}

template <class = void>
CUDACPU_GONE_IN_13("pass a cudaMemLocation")
cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  return cudaMemAdvise(pointer, bytes, advice, cudacpu::location_of(device));
}

template <class = void>
CUDACPU_GONE_IN_13("pass nullptr for the edges' data, before the count")
cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

CUDACPU_GONE_IN_13("call cudaDeviceSynchronize")
inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }

CUDACPU_GONE_IN_13("call cudaDeviceReset")
inline cudaError_t cudaThreadExit() { return cudaDeviceReset(); }

// Each member that CUDA 13 dropped, and the attribute that answers for it.
#define CUDACPU_DROPPED_MEMBERS(X)                                                 \
  X(clockRate, cudaDevAttrClockRate)                                               \
  X(memoryClockRate, cudaDevAttrMemoryClockRate)                                   \
  X(deviceOverlap, cudaDevAttrGpuOverlap)                                          \
  X(kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout)                        \
  X(computeMode, cudaDevAttrComputeMode)                                           \
  X(maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth)                        \
  X(singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio) \
  X(cooperativeMultiDeviceLaunch, cudaDevAttrReserved96)

struct cudaDevicePropOfCuda12 : cudaDeviceProp {
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a member
#define CUDACPU_DECLARE(member, attribute) \
  CUDACPU_GONE_IN_13("ask cudaDeviceGetAttribute for " #attribute) int member;
  CUDACPU_DROPPED_MEMBERS(CUDACPU_DECLARE)
#undef CUDACPU_DECLARE
  // NOLINTEND(bugprone-macro-parentheses)
};

inline cudaError_t cudaGetDeviceProperties(cudaDevicePropOfCuda12* properties, int device) {
  const cudaError_t status =
      cudaGetDeviceProperties(static_cast<cudaDeviceProp*>(properties), device);
  if (status != cudaSuccess) return status;
#define CUDACPU_FILL(member, attribute) \
  cudaDeviceGetAttribute(&properties->member, attribute, device);
  CUDACPU_DROPPED_MEMBERS(CUDACPU_FILL)
#undef CUDACPU_FILL
  return status;
}

#define cudaDeviceProp cudaDevicePropOfCuda12

#endif
