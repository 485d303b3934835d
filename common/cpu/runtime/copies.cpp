// Copies and memsets.
#include <cstring>

#include "heap.h"
#include "managed.h"
#include "queue.h"
#include "streams.h"

namespace cudacpu {
namespace {

Memory checked_memory(Range range, Access access) {
  require_argument(range.begin != 0, "a pointer is null");
  const std::string action = std::string("it ") + verb(access);
  const Buffer* buffer = buffer_at(range.begin);
  if (buffer == nullptr) {
    require_inside_heap_block(range, action);
    return Memory::pageable;
  }
  const Mistake mistake = check_bounds(*buffer, range, action);
  if (!mistake.kind.empty()) reject(cudaErrorInvalidValue, mistake);
  return buffer->memory;
}

// A GPU works out the direction from the addresses, and refuses only the clearest contradictions.
void check_direction(const Operation& copy, cudaMemcpyKind kind) {
  if (kind == cudaMemcpyDefault) return;
  if (kind > cudaMemcpyDefault) {
    refuse(cudaErrorInvalidMemcpyDirection, "the direction is unknown", "use cudaMemcpyDefault");
  }
  const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
  const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
  const Mistake mistake{"wrong-direction",
                        std::string("the direction given does not fit a copy from ") +
                            name_of(copy.source_memory) + " to " + name_of(copy.memory) + " memory",
                        "the destination comes first, then the source; make the direction match"};
  if ((to_device && copy.memory == Memory::pageable) ||
      (from_device && copy.source_memory == Memory::pageable)) {
    reject(cudaErrorInvalidValue, mistake);
  }
  if ((!to_device && copy.memory == Memory::device) ||
      (!from_device && copy.source_memory == Memory::device)) {
    report(copy.site, mistake);
  }
}

cudaError_t copy(const char* name, void* to, const void* from, std::size_t bytes,
                 cudaMemcpyKind kind, cudaStream_t stream, bool blocking) {
  return call(name, Op::copy, [&](Operation& operation) {
    operation.stream = stream_handle(stream);
    if (bytes == 0) return;
    const Range source = range_at(from, bytes);
    const Range destination = range_at(to, bytes);
    operation.address = destination.begin;
    operation.source = source.begin;
    operation.bytes = bytes;
    operation.memory = checked_memory(destination, writing);
    operation.source_memory = checked_memory(source, reading);
    check_direction(operation, kind);
    operation.blocks_host = blocking && (operation.memory != Memory::device ||
                                         operation.source_memory != Memory::device);
    Footprint footprint({source}, {destination});
    // A local variable's address is soon used for another one, which would look like a race.
    if (operation.source_memory == Memory::pageable && !is_on_heap(source.begin)) {
      footprint.ranges[reading].clear();
    }
    enqueue(operation, footprint);
    std::memmove(to, from, bytes);
    if (operation.blocks_host) wait_for_stream(operation.stream);
  });
}

cudaError_t fill(const char* name, void* pointer, int value, std::size_t bytes, cudaStream_t stream,
                 bool blocking) {
  return call(name, Op::memset, [&](Operation& operation) {
    operation.stream = stream_handle(stream);
    if (bytes == 0) return;
    const Range range = range_at(pointer, bytes);
    operation.address = range.begin;
    operation.bytes = bytes;
    operation.memory = checked_memory(range, writing);
    if (operation.memory == Memory::pageable) {
      reject(cudaErrorInvalidValue, {"host-pointer-on-device", "this is ordinary host memory",
                                     "use memset, or pass the device pointer"});
    }
    if (operation.memory == Memory::managed) device_touches(*buffer_at(range.begin), range, true);
    // Even cudaMemset only queues its work, unless the target is pinned host memory.
    operation.blocks_host =
        blocking && (operation.memory == Memory::pinned || operation.memory == Memory::registered);
    enqueue(operation, {{}, {range}});
    std::memset(pointer, value, bytes);
    if (operation.blocks_host) wait_for_stream(operation.stream);
  });
}

}  // namespace

cudaError_t copy_symbol(const void* symbol, std::size_t symbol_bytes, std::size_t offset,
                        const void* other, std::size_t bytes, bool to_symbol) {
  const char* name = to_symbol ? "cudaMemcpyToSymbol" : "cudaMemcpyFromSymbol";
  if (offset > symbol_bytes || bytes > symbol_bytes - offset) {
    return call(name, [&](Operation&) {
      reject(cudaErrorInvalidValue,
             {"out-of-bounds", "it copies past the end of a symbol of " + bytes_text(symbol_bytes),
              "copy at most sizeof the variable"});
    });
  }
  const void* inside = static_cast<const char*>(symbol) + offset;
  return copy(name, const_cast<void*>(to_symbol ? inside : other), to_symbol ? other : inside,
              bytes, cudaMemcpyDefault, nullptr, true);
}

}  // namespace cudacpu

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return cudacpu::copy(__func__, to, from, bytes, kind, nullptr, true);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudacpu::copy(__func__, to, from, bytes, kind, stream, false);
}

cudaError_t cudaMemset(void* pointer, int value, std::size_t bytes) {
  return cudacpu::fill(__func__, pointer, value, bytes, nullptr, true);
}

cudaError_t cudaMemsetAsync(void* pointer, int value, std::size_t bytes, cudaStream_t stream) {
  return cudacpu::fill(__func__, pointer, value, bytes, stream, false);
}
