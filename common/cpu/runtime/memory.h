// Every buffer that CUDA knows of: device, pinned, registered and managed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "call.h"

namespace cudacpu {

using Address = std::uintptr_t;

inline Address address_of(const volatile void* pointer) {
  return reinterpret_cast<Address>(pointer);
}

// The unit of managed-memory traffic and of the access checker's cache.
constexpr std::size_t page_bytes = 64 << 10;

inline Address page_of(Address address) { return address / page_bytes * page_bytes; }

struct Range {
  Address begin = 0;
  Address end = 0;

  std::size_t size() const { return end - begin; }
  bool holds(Range inner) const {
    return begin <= inner.begin && inner.begin <= inner.end && inner.end <= end;
  }
  bool operator==(Range other) const { return begin == other.begin && end == other.end; }
};

inline Range range_at(const volatile void* pointer, std::size_t bytes) {
  return {address_of(pointer), address_of(pointer) + bytes};
}

struct Buffer {
  Range bytes;
  Range reserved;  // the bytes and the unused margins that catch an overrun
  Memory memory = Memory::device;
  int device = 0;
  CallSite allocated_at;
  bool freed = false;
  CallSite freed_at = {};

  std::string description() const;  // such as "a device buffer of 4000 bytes"
};

// By the start of the reserved range. Freed buffers stay for a while, to explain stale pointers.
const std::map<Address, Buffer>& buffers();
Buffer* buffer_at(Address address);

// Why `access` may not touch `buffer`, if it may not. The kind is empty otherwise.
Mistake check_bounds(const Buffer& buffer, Range access, const std::string& who_and_verb);

// Device memory that cudaMalloc has not taken.
std::size_t unclaimed_device_bytes(int device);

const char* matching_free(Memory memory);
void release(Buffer& buffer, const CallSite& site);
void release_all(const CallSite& site);
void report_leaked_buffers();

}  // namespace cudacpu
