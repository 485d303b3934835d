// Prefetching and advice. CUDA 12 names a place by an int, and 13 by a cudaMemLocation.
#include "cpu/api/runtime.h"

using namespace cudacpu;

namespace {

const Buffer& managed_buffer(Range range) {
  const Buffer* buffer = runtime().buffers.at(range.begin);
  require_argument(buffer != nullptr && buffer->memory == Memory::managed,
                   "this pointer did not come from cudaMallocManaged");
  require_argument(range.size() > 0, "the range is empty");
  if (const auto mistake = buffer->check_call(range, "it covers"))
    fail_as_mistake(cudaErrorInvalidValue, *mistake);
  return *buffer;
}

// A device's number or cudaCpuDeviceId. Nothing for a location without a type.
using Location = std::optional<int>;

bool names_a_device(Location location) {
  require_argument(location.has_value(), "the location has no type");
  if (runtime().settings.concurrent_managed == 0) {
    fail_call(cudaErrorInvalidDevice, "this device has no concurrent managed access",
              "ask cudaDevAttrConcurrentManagedAccess first");
  }
  const int device = location.value_or(cudaCpuDeviceId);
  if (device != cudaCpuDeviceId) runtime().settings.require_device(device);
  return device != cudaCpuDeviceId;
}

cudaError_t prefetch(Range range, Location location, unsigned flags, cudaStream_t stream) {
  return call("cudaMemPrefetchAsync", Op::prefetch, [&](Operation& operation) {
    require_argument(flags == 0, "flags must be 0");
    const bool to_device = names_a_device(location);
    operation.stream = runtime().handles.stream(stream);
    operation.address = range.begin;
    operation.bytes = range.size();
    operation.device = location.value_or(cudaCpuDeviceId);
    operation.memory = to_device ? Memory::device : Memory::pageable;
    runtime().submit(operation, [=](Operation& move) {
      const Buffer& buffer = managed_buffer(range);
      runtime().queue.add(move, {});  // moving a page changes no value, so it races with nothing
      if (!buffer.is_hollow) runtime().pages.prefetch(buffer, range, to_device);
    });
  });
}

cudaError_t advise(Range range, cudaMemoryAdvise advice, Location location) {
  return call("cudaMemAdvise", [&](Operation&) {
    const bool has_location = advice >= cudaMemAdviseSetPreferredLocation &&
                              advice != cudaMemAdviseUnsetPreferredLocation;
    const bool on_device = has_location && names_a_device(location);
    const Buffer& buffer = managed_buffer(range);
    if (buffer.is_hollow) return;
    if (advice <= cudaMemAdviseUnsetReadMostly) {
      runtime().pages.set_read_mostly(buffer, range, advice == cudaMemAdviseSetReadMostly);
    } else if (advice <= cudaMemAdviseUnsetPreferredLocation) {
      runtime().pages.set_prefers_host(buffer, range, has_location && !on_device);
    }
  });
}

#if CUDART_VERSION >= 12020
Location location_of(cudaMemLocation location) {
  if (location.type == cudaMemLocationTypeInvalid) return std::nullopt;
  return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}
#endif

}  // namespace

#if CUDART_VERSION < 13000
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device,
                                 cudaStream_t stream) {
  return prefetch(range_at(pointer, bytes), device, 0, stream);
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice, int device) {
  return advise(range_at(pointer, bytes), advice, device);
}

// From 12.2 on, the later forms exist under these names.
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_v2
#define cudaMemAdvise cudaMemAdvise_v2
#endif

#if CUDART_VERSION >= 12020
cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
  return prefetch(range_at(pointer, bytes), location_of(location), flags, stream);
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                          cudaMemLocation location) {
  return advise(range_at(pointer, bytes), advice, location_of(location));
}
#endif
#undef cudaMemPrefetchAsync
#undef cudaMemAdvise

// The race check already goes by the bytes that each stream touches.
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes,
                                     unsigned flags) {
  return call(__func__, [&](Operation&) {
    runtime().handles.stream(stream);
    managed_buffer(range_at(pointer, std::max<size_t>(bytes, 1)));
    runtime().buffers.at(address_of(pointer))->is_attached = flags != cudaMemAttachGlobal;
  });
}
