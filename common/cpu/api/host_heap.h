// Ordinary host memory from malloc and new, tracked so that copies can be checked against it.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "cpu/core/buffers.h"

namespace cudacpu {

class HostHeap {
 public:
  struct Block {
    std::size_t bytes;
    void* allocated_at;
    void* freed_at;
  };

  void add(Range range, void* caller);
  void forget(Address begin) { blocks_.erase(begin); }
  Block* starting_at(Address begin);
  bool holds(Address address) const { return around(address) != nullptr; }

  // Keeps a freed block for a while, so that a copy from it is recognised.
  void hold_back(Address begin, void* caller);

  // Fails the call if `range` starts in a block that is freed or too small.
  void require_inside_block(Range range, const std::string& who_and_verb) const;

 private:
  const std::pair<const Address, Block>* around(Address address) const;

  std::map<Address, Block> blocks_;
  std::deque<Range> held_;
  std::size_t held_bytes_ = 0;
};

}  // namespace cudacpu
