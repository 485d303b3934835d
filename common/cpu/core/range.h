// Addresses, and what is done to them. Device memory has ordinary addresses of this process.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cudacpu {

using Address = std::uint64_t;

inline Address address_of(const volatile void* pointer) {
  return reinterpret_cast<Address>(pointer);
}

inline std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(address); }

// The unit of managed-memory traffic, and of the checks' caches.
constexpr std::size_t page_bytes = 64 << 10;

inline Address page_of(Address address) { return address / page_bytes * page_bytes; }

struct Range {
  Address begin = 0;
  Address end = 0;

  std::size_t size() const { return end - begin; }
  bool holds(Address address) const { return begin <= address && address < end; }
  bool holds(Range inner) const {
    return begin <= inner.begin && inner.begin <= inner.end && inner.end <= end;
  }
  bool operator==(Range other) const { return begin == other.begin && end == other.end; }
};

inline Range range_at(const volatile void* pointer, std::size_t bytes) {
  return {address_of(pointer), address_of(pointer) + bytes};
}

enum Access { reading, writing, atomic_update, access_kinds };

inline const char* verb(Access access) { return access == reading ? "reads" : "writes"; }

}  // namespace cudacpu
