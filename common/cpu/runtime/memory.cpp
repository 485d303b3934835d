#include "memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <deque>

#include "device.h"
#include "heap.h"
#include "managed.h"
#include "queue.h"
#include "streams.h"

namespace cudacpu {
namespace {

constexpr std::size_t freed_buffers_kept = 4096;
constexpr std::size_t most_bytes_poisoned = 1 << 20;
constexpr std::size_t largest_host_buffer = std::size_t{64} << 30;

struct Buffers {
  std::map<Address, Buffer> all;
  std::deque<Address> freed;
  std::map<int, std::size_t> device_bytes;
  std::size_t locked_bytes = 0;
};

Buffers& state() { return lasting<Buffers>(); }
void* pointer_to(Address address) { return reinterpret_cast<void*>(address); }

std::size_t room_for(Memory memory) {
  if (memory == Memory::managed && setting("concurrent_managed") != 0) return largest_host_buffer;
  if (memory == Memory::device || memory == Memory::managed) {
    return unclaimed_device_bytes(current_device);
  }
  return std::min(largest_host_buffer, setting_in_bytes("pin_limit_mib") - state().locked_bytes);
}

void require_room(Memory memory, std::size_t bytes) {
  if (bytes <= room_for(memory)) return;
  refuse(cudaErrorMemoryAllocation,
         "it asks for " + bytes_text(bytes) + ", and only " + bytes_text(room_for(memory)) +
             " are left",
         "check the size, or free something first");
}

void add(const Buffer& buffer, Operation& operation) {
  state().all[buffer.reserved.begin] = buffer;
  if (buffer.memory == Memory::device) {
    state().device_bytes[buffer.device] += buffer.bytes.size();
    evict_to_fit(buffer.device);
  } else if (buffer.memory != Memory::managed) {
    state().locked_bytes += buffer.bytes.size();
  }
  operation.address = buffer.bytes.begin;
}

cudaError_t allocate(const char* name, Memory memory, void** pointer, std::size_t bytes) {
  return call(name, Op::allocate, [&](Operation& operation) {
    operation.memory = memory;
    operation.bytes = bytes;
    output(pointer) = nullptr;
    if (memory == Memory::managed && setting("managed") == 0) {
      refuse(cudaErrorNotSupported, "this device has no managed memory", "use cudaMalloc");
    }
    if (bytes == 0) return;
    require_room(memory, bytes);
    // The margins are address space only. They cost memory when an overrun touches them.
    const std::size_t reserved = 2 * bytes + 4 * page_bytes;
    void* mapping = mmap(nullptr, reserved, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) {
      refuse(cudaErrorMemoryAllocation, "the host is out of address space", "ask for less");
    }
    const Address begin = (address_of(mapping) / page_bytes + 2) * page_bytes;
    *pointer = pointer_to(begin);
    // New device memory is not zeroed. These bytes read as NaN or -1, so relying on zero shows.
    if (memory == Memory::device) std::memset(*pointer, 0xff, std::min(bytes, most_bytes_poisoned));
    add({{begin, begin + bytes},
         range_at(mapping, reserved),
         memory,
         current_device,
         operation.site},
        operation);
  });
}

Buffer& buffer_to_free(void* pointer, Operation& operation, const std::string& as_if) {
  operation.address = address_of(pointer);
  Buffer* buffer = buffer_at(operation.address);
  if (buffer == nullptr) {
    reject(cudaErrorInvalidValue, {"wrong-free", "this pointer did not come from CUDA",
                                   "release malloc memory with free, and new with delete"});
  }
  if (buffer->freed) {
    reject(cudaErrorInvalidValue, {"double-free", buffer->description() + " is freed twice",
                                   "free it once", "it was first freed", buffer->freed_at});
  }
  const std::string right_call = matching_free(buffer->memory);
  if (right_call != as_if || buffer->bytes.begin != operation.address) {
    const std::string where = right_call == as_if ? "into the middle of " : "to ";
    reject(cudaErrorInvalidValue, {"wrong-free", "this points " + where + buffer->description(),
                                   "pass the pointer that the allocation gave to " + right_call,
                                   "it was allocated", buffer->allocated_at});
  }
  operation.memory = buffer->memory;
  return *buffer;
}

cudaError_t wait_and_free(const char* name, void* pointer) {
  return call(name, Op::release, [&](Operation& operation) {
    if (pointer == nullptr) return;
    Buffer& buffer = buffer_to_free(pointer, operation, name);
    wait_for_device();
    release(buffer, operation.site);
  });
}

}  // namespace

std::string Buffer::description() const {
  return std::string("a ") + name_of(memory) + " buffer of " + bytes_text(bytes.size());
}

const std::map<Address, Buffer>& buffers() { return state().all; }

Buffer* buffer_at(Address address) {
  auto found = state().all.upper_bound(address);
  if (found == state().all.begin()) return nullptr;
  --found;
  return address < found->second.reserved.end ? &found->second : nullptr;
}

Mistake check_bounds(const Buffer& buffer, Range access, const std::string& who_and_verb) {
  if (buffer.freed) {
    return {"use-after-free", who_and_verb + " " + buffer.description() + " after it was freed",
            "free it after its last use", "it was freed", buffer.freed_at};
  }
  if (buffer.bytes.holds(access)) return {};
  const auto offset = static_cast<std::ptrdiff_t>(access.begin - buffer.bytes.begin);
  return {"out-of-bounds",
          who_and_verb + " " + bytes_text(access.size()) + " at offset " + std::to_string(offset) +
              " of " + buffer.description(),
          "keep indices below the element count, as in if (i < n), and give sizes in bytes: "
          "n * sizeof(T)",
          "it was allocated", buffer.allocated_at};
}

std::size_t unclaimed_device_bytes(int device) {
  return setting_in_bytes("memory_mib") - state().device_bytes[device];
}

const char* matching_free(Memory memory) {
  if (memory == Memory::pinned) return "cudaFreeHost";
  return memory == Memory::registered ? "cudaHostUnregister" : "cudaFree";
}

void release(Buffer& buffer, const CallSite& site) {
  ++epoch;
  if (buffer.memory == Memory::managed) {
    forget_pages(buffer);
  } else if (buffer.memory == Memory::device) {
    state().device_bytes[buffer.device] -= buffer.bytes.size();
  } else {
    state().locked_bytes -= buffer.bytes.size();
  }
  const Range reserved = buffer.reserved;
  if (buffer.memory == Memory::registered) {
    state().all.erase(reserved.begin);
    return;
  }
  buffer.freed = true;
  buffer.freed_at = site;
  madvise(pointer_to(reserved.begin), reserved.size(), MADV_DONTNEED);
  state().freed.push_back(reserved.begin);
  if (state().freed.size() > freed_buffers_kept) {
    const Range oldest = state().all.at(state().freed.front()).reserved;
    munmap(pointer_to(oldest.begin), oldest.size());
    state().all.erase(oldest.begin);
    state().freed.pop_front();
  }
}

void release_all(const CallSite& site) {
  std::vector<Address> live;
  for (const auto& [address, buffer] : state().all) {
    if (!buffer.freed) live.push_back(address);
  }
  for (const Address address : live) release(state().all.at(address), site);
}

void report_leaked_buffers() {
  for (const auto& [address, buffer] : state().all) {
    if (buffer.freed) continue;
    report(buffer.allocated_at, {"leak", buffer.description() + " is never released",
                                 std::string("call ") + matching_free(buffer.memory) + " on it"});
  }
}

}  // namespace cudacpu

using namespace cudacpu;

cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  return allocate(__func__, Memory::device, pointer, bytes);
}

cudaError_t cudaMallocAsync(void** pointer, std::size_t bytes, cudaStream_t stream) {
  const cudaError_t status = allocate(__func__, Memory::device, pointer, bytes);
  if (status != cudaSuccess) return status;
  // Queued as a write, so that use on another stream must be ordered after it.
  return call(__func__, [&](Operation& operation) {
    operation.stream = stream_handle(stream);
    enqueue(operation, {{}, {range_at(*pointer, bytes)}});
  });
}

cudaError_t cudaMallocHost(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate(__func__, Memory::pinned, pointer, bytes);
}

cudaError_t cudaHostAlloc(void** pointer, std::size_t bytes, unsigned /*flags*/) {
  return allocate(__func__, Memory::pinned, pointer, bytes);
}

cudaError_t cudaMallocManaged(void** pointer, std::size_t bytes, unsigned flags) {
  if (bytes == 0 || (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost)) {
    return call(__func__, [&](Operation&) {
      require_argument(bytes > 0, "the size is 0");
      require_argument(false, "flags must be cudaMemAttachGlobal or cudaMemAttachHost");
    });
  }
  return allocate(__func__, Memory::managed, pointer, bytes);
}

cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned /*flags*/) {
  return call(__func__, Op::allocate, [&](Operation& operation) {
    operation.memory = Memory::registered;
    operation.bytes = bytes;
    require_argument(pointer != nullptr && bytes > 0, "the range is null or empty");
    const Range range = range_at(pointer, bytes);
    const Buffer* known = buffer_at(range.begin);
    require_argument(known == nullptr || known->memory == Memory::registered,
                     "CUDA allocated this memory; only pageable memory can be registered");
    const auto next = state().all.lower_bound(range.begin);
    if (known != nullptr || (next != state().all.end() && next->first < range.end)) {
      refuse(cudaErrorHostMemoryAlreadyRegistered, "this range is pinned already",
             "register each range once");
    }
    require_inside_heap_block(range, "it covers");
    require_room(Memory::registered, bytes);
    add({range, range, Memory::registered, current_device, operation.site}, operation);
  });
}

cudaError_t cudaFree(void* pointer) { return wait_and_free(__func__, pointer); }
cudaError_t cudaFreeHost(void* pointer) { return wait_and_free(__func__, pointer); }

cudaError_t cudaHostUnregister(void* pointer) {
  const bool known = (Inside(), buffer_at(address_of(pointer)) != nullptr);
  if (known) return wait_and_free(__func__, pointer);
  return call(__func__, [](Operation&) {
    reject(cudaErrorHostMemoryNotRegistered, {"wrong-free", "this memory is not registered",
                                              "unregister once what cudaHostRegister pinned"});
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return call(__func__, Op::release, [&](Operation& operation) {
    operation.stream = stream_handle(stream);
    if (pointer == nullptr) return;
    Buffer& buffer = buffer_to_free(pointer, operation, "cudaFree");
    enqueue(operation, {{}, {buffer.bytes}}).must_be_awaited = false;
    release(buffer, operation.site);
  });
}

cudaError_t cudaHostGetDevicePointer(void** device_pointer, void* pointer, unsigned flags) {
  return call(__func__, [&](Operation&) {
    const Buffer* buffer = buffer_at(address_of(pointer));
    require_argument(flags == 0, "flags must be 0");
    require_argument(buffer != nullptr && !buffer->freed && buffer->memory != Memory::device,
                     "only pinned or registered memory has a device pointer");
    output(device_pointer) = pointer;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return call(__func__, [&](Operation&) {
    const Buffer* buffer = buffer_at(address_of(pointer));
    void* same = pointer_to(address_of(pointer));
    if (buffer == nullptr || buffer->freed || !buffer->bytes.holds(range_at(pointer, 1))) {
      output(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same};
    } else if (buffer->memory == Memory::device) {
      output(attributes) = {cudaMemoryTypeDevice, buffer->device, same, nullptr};
    } else {
      const bool managed = buffer->memory == Memory::managed;
      output(attributes) = {managed ? cudaMemoryTypeManaged : cudaMemoryTypeHost, buffer->device,
                            same, same};
    }
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  return call(__func__, [&](Operation&) {
    if (free_bytes != nullptr) {
      *free_bytes = unclaimed_device_bytes(current_device) - resident_bytes(current_device);
    }
    if (total_bytes != nullptr) *total_bytes = setting_in_bytes("memory_mib");
  });
}
