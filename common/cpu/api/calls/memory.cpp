// Allocating and freeing.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "cpu/api/runtime.h"
#include "cpu/core/fresh_host_memory.h"
#include "cudacpu/control.h"

using namespace cudacpu;

namespace {

constexpr std::size_t most_bytes_poisoned = 1 << 20;
constexpr std::size_t fewest_bytes_in_huge_pages = 4 << 20;
constexpr std::size_t largest_host_buffer = std::size_t{64} << 30;

std::size_t unclaimed_device_bytes() {
  const std::size_t all = runtime().settings.memory_bytes();
  return all - std::min(all, runtime().buffers.device_bytes(current_device));
}

void require_room(Memory memory, std::size_t bytes) {
  Runtime& r = runtime();
  const bool on_device =
      memory == Memory::device || (memory == Memory::managed && r.settings.concurrent_managed == 0);
  const std::size_t room =
      on_device ? unclaimed_device_bytes()
      : memory == Memory::managed
          ? largest_host_buffer
          : std::min(largest_host_buffer, r.settings.pin_limit_bytes() - r.buffers.locked_bytes());
  const bool may_spill = memory == Memory::device && r.settings.spills != 0;
  if (bytes <= room + (may_spill ? r.settings.memory_bytes() : 0)) return;
  std::string fix = "check the size, or free something first";
  if (on_device) {
    fix += "; the virtual device has " + std::to_string(r.settings.memory_mib) +
           " MiB, and LABS_CPU_DEVICE=memory_mib=N gives it more";
  }
  fail_call(cudaErrorMemoryAllocation,
            "it asks for " + bytes_text(bytes) + ", and only " + bytes_text(room) + " are left",
            fix);
}

// Null for no bytes.
Buffer* allocate(Operation& operation, Memory memory, void** pointer, std::size_t bytes) {
  Runtime& r = runtime();
  operation.memory = memory;
  operation.bytes = bytes;
  output(pointer) = nullptr;
  r.captures.forbid_unsafe_call();
  if (bytes == 0) return nullptr;
  require_room(memory, bytes);
  Buffer* buffer = r.buffers.allocate(bytes, {{}, {}, memory, current_device, operation.site});
  if (buffer == nullptr)
    fail_call(cudaErrorMemoryAllocation, "the host is out of address space", "ask for less");
  operation.address = buffer->bytes.begin;
  *pointer = pointer_to(operation.address);
  if (bytes >= fewest_bytes_in_huge_pages && !is_a_lab()) madvise(*pointer, bytes, MADV_HUGEPAGE);
  if (memory == Memory::device && !r.has_no_data()) {
    // New device memory is not zeroed. These bytes read as NaN or -1, so relying on zero shows.
    std::memset(*pointer, 0xff, std::min(bytes, most_bytes_poisoned));
    buffer->contents = std::make_shared<Contents>();
    buffer->contents->written.reset(bytes);
    r.pages.evict_to_fit(current_device);
  } else if (!r.has_no_data()) {
    fill_with_pattern(*buffer);
  }
  return buffer;
}

cudaError_t allocate_now(const char* name, Memory memory, void** pointer, std::size_t bytes) {
  return call(name, Op::allocate,
              [&](Operation& operation) { allocate(operation, memory, pointer, bytes); });
}

cudaError_t allocate_rows(const char* name, void** pointer, std::size_t* pitch, std::size_t width,
                          std::size_t rows) {
  return call(name, Op::allocate, [&](Operation& operation) {
    output(pitch) = course::round_up(width, pitch_alignment);
    std::size_t bytes = 0;
    if (*pitch < width || __builtin_mul_overflow(*pitch, rows, &bytes)) bytes = ~std::size_t{0};
    if (Buffer* buffer = allocate(operation, Memory::device, pointer, bytes)) {
      buffer->pitch = *pitch;
      buffer->row_bytes = width;
    }
  });
}

Buffer& buffer_to_free(void* pointer, Operation& operation, const std::string& as_if) {
  operation.address = address_of(pointer);
  Buffer* buffer = runtime().buffers.at(operation.address);
  if (buffer == nullptr || !buffer->variable.empty()) {
    fail_as_mistake(cudaErrorInvalidValue,
                    {Kind::wrong_free, "this pointer did not come from CUDA",
                     "pass the allocation's pointer itself, with no &; memory from malloc goes to "
                     "free, and from new to delete"});
  }
  if (buffer->freed) {
    fail_as_mistake(cudaErrorInvalidValue,
                    {Kind::double_free, buffer->description() + " is freed twice", "free it once",
                     "it was first freed", buffer->freed_at});
  }
  const std::string right_call = matching_free(buffer->memory);
  if (right_call != as_if || buffer->bytes.begin != operation.address) {
    const std::string where = right_call == as_if ? "into the middle of " : "to ";
    fail_as_mistake(cudaErrorInvalidValue,
                    {Kind::wrong_free, "this points " + where + buffer->description(),
                     "pass the pointer that the allocation gave to " + right_call +
                         ", or free nothing if the memory is your caller's",
                     "it was allocated", buffer->allocated_at});
  }
  operation.memory = buffer->memory;
  return *buffer;
}

void wait_and_free(Operation& operation, void* pointer) {
  Runtime& r = runtime();
  r.captures.forbid_unsafe_call();
  if (pointer == nullptr) return;
  Buffer& buffer = buffer_to_free(pointer, operation, operation.call);
  if (Range unused; buffer.from_pool) {  // cudaFree does not wait for these
    r.queue.check_host_access(buffer.bytes, writing, "frees", unused);
  } else if (buffer.memory == Memory::device && r.peers.empty()) {
    r.queue.wait_for_device(Handles::default_stream_of(buffer.device));
  } else {
    r.queue.wait_for_all();
  }
  r.release(buffer, operation.site);
}

Handle stream_outside_capture(const Operation& operation, cudaStream_t stream) {
  const Handle handle = runtime().handles.stream(stream);
  if (runtime().captures.status_of(handle) != cudaStreamCaptureStatusNone) {
    runtime().stop_at_unsupported(operation.call + " in a graph");
  }
  return handle;
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return allocate_now(__func__, Memory::device, pointer, bytes);
}

cudaError_t cudaMallocPitch(void** pointer, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  return allocate_rows(__func__, pointer, pitch, width, height);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* box, cudaExtent extent) {
  cudaPitchedPtr made{nullptr, 0, extent.width, extent.height};
  const cudaError_t status = allocate_rows(__func__, box == nullptr ? nullptr : &made.ptr,
                                           &made.pitch, extent.width, extent.height * extent.depth);
  if (box != nullptr) *box = made;
  return status;
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  return call(__func__, Op::allocate, [&](Operation& operation) {
    operation.stream = stream_outside_capture(operation, stream);
    Buffer* buffer = allocate(operation, Memory::device, pointer, bytes);
    if (buffer == nullptr) return;
    buffer->from_pool = true;
    // Queued as a write, so that use on another stream must be ordered after it.
    runtime().queue.add(operation, {{}, buffer->bytes});
  });
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes) {
  return allocate_now(__func__, Memory::pinned, pointer, bytes);
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate_now(__func__, Memory::pinned, pointer, bytes);
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  return call(__func__, Op::allocate, [&](Operation& operation) {
    operation.memory = Memory::managed;
    output(pointer) = nullptr;
    require_argument(bytes > 0, "the size is 0");
    require_argument(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost,
                     "flags must be cudaMemAttachGlobal or cudaMemAttachHost");
    if (runtime().settings.managed == 0) {
      fail_call(cudaErrorNotSupported, "this device has no managed memory", "use cudaMalloc");
    }
    allocate(operation, Memory::managed, pointer, bytes)->is_attached = flags == cudaMemAttachHost;
  });
}

cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned /*flags*/) {
  return call(__func__, Op::allocate, [&](Operation& operation) {
    Runtime& r = runtime();
    operation.memory = Memory::registered;
    operation.bytes = bytes;
    require_argument(pointer != nullptr && bytes > 0, "the range is null or empty");
    r.captures.forbid_unsafe_call();
    const Range range = range_at(pointer, bytes);
    const Buffer* known = r.buffers.at(range.begin);
    require_argument(known == nullptr || known->memory == Memory::registered,
                     "CUDA allocated this memory; only pageable memory can be registered");
    const auto next = r.buffers.all().lower_bound(range.begin);
    if (known != nullptr || (next != r.buffers.all().end() && next->first < range.end)) {
      fail_call(cudaErrorHostMemoryAlreadyRegistered, "this range is pinned already",
                "register each range once");
    }
    r.host_heap.require_inside_block(range, "it covers");
    require_room(Memory::registered, bytes);
    r.buffers.add({range, range, Memory::registered, current_device, operation.site});
    operation.address = range.begin;
  });
}

cudaError_t cudaFree(void* pointer) {
  return call(__func__, Op::release,
              [&](Operation& operation) { wait_and_free(operation, pointer); });
}

cudaError_t cudaFreeHost(void* pointer) {
  return call(__func__, Op::release,
              [&](Operation& operation) { wait_and_free(operation, pointer); });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return call(__func__, Op::release, [&](Operation& operation) {
    if (runtime().buffers.at(address_of(pointer)) != nullptr)
      return wait_and_free(operation, pointer);
    for (const auto& [start, buffer] : runtime().buffers.all()) {
      if (buffer.memory != Memory::registered || buffer.bytes.size() < sizeof pointer) continue;
      if (std::memcmp(pointer_to(start), static_cast<const void*>(&pointer), sizeof pointer) != 0)
        continue;
      fail_as_mistake(cudaErrorHostMemoryNotRegistered,
                      {Kind::wrong_free,
                       "the variable that holds this pointer is registered, and not the memory "
                       "that it points to",
                       "pass the pointer itself to cudaHostRegister, with no &",
                       "it was registered", buffer.allocated_at});
    }
    fail_as_mistake(cudaErrorHostMemoryNotRegistered,
                    {Kind::wrong_free, "this memory is not registered",
                     "unregister once what cudaHostRegister pinned"});
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return call(__func__, Op::release, [&](Operation& operation) {
    operation.stream = stream_outside_capture(operation, stream);
    if (pointer == nullptr) return;
    Buffer& buffer = buffer_to_free(pointer, operation, "cudaFree");
    runtime().queue.add(operation, {{}, buffer.bytes}).must_be_awaited = false;
    runtime().release(buffer, operation.site);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags) {
  return call(__func__, [&](Operation&) {
    const Buffer* buffer = runtime().buffers.at(address_of(pointer));
    require_argument(flags == 0, "flags must be 0");
    require_argument(buffer != nullptr && !buffer->freed && buffer->memory != Memory::device,
                     "only pinned or registered memory has a device pointer");
    output(device_pointer) = pointer;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call_despite_fault(__func__, [&](Operation&) {
    const Buffer* buffer = runtime().buffers.at(address_of(pointer));
    cudaPointerAttributes& found = output(attributes) = {};
    found.device = cudaInvalidDeviceId;
    found.hostPointer = pointer_to(address_of(pointer));
    if (buffer == nullptr || buffer->freed || !buffer->bytes.holds(address_of(pointer))) return;
    found.type = buffer->memory == Memory::device    ? cudaMemoryTypeDevice
                 : buffer->memory == Memory::managed ? cudaMemoryTypeManaged
                                                     : cudaMemoryTypeHost;
    found.device = buffer->device;
    found.devicePointer = found.hostPointer;
    if (buffer->memory == Memory::device) found.hostPointer = nullptr;
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  return call(__func__, [&](Operation&) {
    if (free_bytes != nullptr)
      *free_bytes = unclaimed_device_bytes() - runtime().pages.resident_bytes(current_device);
    if (total_bytes != nullptr) *total_bytes = runtime().settings.memory_bytes();
  });
}
