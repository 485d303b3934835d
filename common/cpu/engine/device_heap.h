// What malloc and new give out inside a kernel.
#pragma once

#include <map>

#include "base/bits.h"
#include "cpu/core/buffers.h"

namespace cudacpu {

class DeviceHeap {
 public:
  std::size_t capacity = 8 << 20;  // counts only until the first allocation

  // 0 when it is full.
  Address allocate(Buffers& buffers, std::size_t bytes) {
    if (whole_.size() == 0) {
      Buffer model;
      model.variable = "the device heap";
      model.is_heap = true;
      if (const Buffer* buffer = buffers.allocate(capacity, model)) whole_ = buffer->bytes;
    }
    if (bytes > whole_.size()) return 0;
    bytes = course::round_up(std::max<std::size_t>(bytes, 1), 16);
    // After the last block is the quick place to look, and a gap the slow one.
    Address begin = blocks_.empty() ? whole_.begin : blocks_.rbegin()->second;
    if (begin + bytes > whole_.end) {
      if (used_ + bytes > whole_.size()) return 0;
      begin = whole_.begin;
      for (auto block = blocks_.begin(); block != blocks_.end() && block->first < begin + bytes;
           ++block) {
        begin = block->second;
      }
      if (begin + bytes > whole_.end) return 0;
    }
    blocks_[begin] = begin + bytes;
    used_ += bytes;
    return begin;
  }

  // False if it is no block's address.
  bool release(Address begin) {
    const auto block = blocks_.find(begin);
    if (block == blocks_.end()) return false;
    used_ -= block->second - begin;
    blocks_.erase(block);
    return true;
  }

 private:
  Range whole_;
  std::map<Address, Address> blocks_;  // from begin to end
  std::size_t used_ = 0;
};

}  // namespace cudacpu
