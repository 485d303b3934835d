#include "cpu/api/host_heap.h"

#include "cpu/api/errors.h"

namespace cudacpu {
namespace {

constexpr std::size_t most_blocks_held = 256;
constexpr std::size_t most_bytes_held = 16 << 20;

}  // namespace

void HostHeap::add(Range range, void* caller) {
  // The C library may have freed earlier blocks here unseen.
  if (const auto* stale = around(range.begin)) blocks_.erase(stale->first);
  blocks_.erase(blocks_.lower_bound(range.begin), blocks_.lower_bound(range.end));
  blocks_[range.begin] = {range.size(), caller, nullptr};
}

HostHeap::Block* HostHeap::starting_at(Address begin) {
  const auto found = blocks_.find(begin);
  return found == blocks_.end() ? nullptr : &found->second;
}

void HostHeap::hold_back(Address begin, void* caller) {
  Block& block = blocks_.at(begin);
  block.freed_at = caller;
  held_.push_back({begin, begin + block.bytes});
  held_bytes_ += block.bytes;
  for (; held_.size() > most_blocks_held || held_bytes_ > most_bytes_held; held_.pop_front()) {
    held_bytes_ -= held_.front().size();
    forget(held_.front().begin);
    std::free(pointer_to(held_.front().begin));
  }
}

void HostHeap::require_inside_block(Range range, const std::string& who_and_verb) const {
  const auto* found = around(range.begin);
  if (found == nullptr) return;
  const auto& [begin, block] = *found;
  Buffer as_buffer;
  as_buffer.bytes = {begin, begin + block.bytes};
  as_buffer.memory = Memory::pageable;
  as_buffer.allocated_at = CallSite(block.allocated_at);
  as_buffer.freed = block.freed_at != nullptr;
  as_buffer.freed_at = CallSite(block.freed_at);
  if (const auto mistake = as_buffer.check_call(range, who_and_verb))
    fail_as_mistake(cudaErrorInvalidValue, *mistake);
}

const std::pair<const Address, HostHeap::Block>* HostHeap::around(Address address) const {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  const auto& block = *std::prev(after);
  return address < block.first + block.second.bytes ? &block : nullptr;
}

}  // namespace cudacpu
