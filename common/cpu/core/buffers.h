// Every buffer that CUDA knows of: device, pinned, registered and managed.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "cpu/core/contents.h"
#include "cpu/core/findings.h"
#include "cpu/core/footprint.h"
#include "trace/trace.h"

namespace cudacpu {

using course::Memory;

// Of 32 bits, into elements of 8 bytes.
constexpr Address reach_of_an_index = Address{1} << 35;

struct Buffer {
  Range bytes;
  Range reserved;  // the bytes and the unused margins that catch an overrun
  Memory memory = Memory::device;
  int device = 0;
  CallSite allocated_at = {};
  std::string variable = {};  // such as "the variable table", if the program did not allocate it
  bool from_pool = false;     // by cudaMallocAsync
  bool is_heap = false;       // behind malloc in a kernel
  bool freed = false;
  CallSite freed_at = {};
  std::size_t pitch = 0;  // these two from cudaMallocPitch
  std::size_t row_bytes = 0;
  std::shared_ptr<Contents> contents = nullptr;  // null where every byte counts as written
  bool is_attached = false;                      // managed, and not for every kernel
  bool is_hollow = false;                        // it has addresses, and no bytes behind them

  std::string description() const;  // such as "a device buffer of 4000 bytes"

  // Why `access` may not touch this buffer, if it may not.
  std::optional<UnplacedFinding> check(Range access, const std::string& who_and_verb,
                                       bool is_a_call = false) const;
  std::optional<UnplacedFinding> check_call(Range access, const std::string& who_and_verb) const {
    return check(access, who_and_verb, true);
  }
};

class Buffers {
 public:
  // Maps memory for a buffer that is otherwise like `model`. Null if the host has none to give.
  Buffer* allocate(std::size_t bytes, Buffer model);

  // For memory that the program owns.
  Buffer& add(const Buffer& buffer);
  void release(Buffer& buffer, const CallSite& site);
  void remove(const Buffer& buffer) { all_.erase(Address{buffer.reserved.begin}); }

  // The buffer whose reserved range holds `address`.
  Buffer* at(Address address);

  // By the start of the reserved range. Freed buffers stay for a while, to explain stale pointers.
  const std::map<Address, Buffer>& all() const { return all_; }

  std::size_t device_bytes(int device) { return device_bytes_[device]; }
  std::size_t locked_bytes() const { return locked_bytes_; }

 private:
  std::size_t* total_for(const Buffer& buffer);

  std::map<Address, Buffer> all_;
  std::deque<Address> freed_;
  std::map<int, std::size_t> device_bytes_;
  std::size_t locked_bytes_ = 0;
  std::size_t allocations_ = 0;
};

const char* matching_free(Memory memory);

}  // namespace cudacpu
