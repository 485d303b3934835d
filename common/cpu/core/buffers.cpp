#include "cpu/core/buffers.h"

#include <sys/mman.h>

namespace cudacpu {
namespace {

constexpr std::size_t freed_buffers_kept = 4096;

// So that a wild index finds no other buffer. It is a wish, and mmap may choose otherwise.
void* place_far_from_the_others(std::size_t number) {
  constexpr Address first = Address{1} << 45;
  constexpr std::size_t places = 768, rounds = 64;
  return pointer_to(first + number % places * 2 * reach_of_an_index +
                    number / places % rounds * (reach_of_an_index / rounds));
}

}  // namespace

std::string Buffer::description() const {
  return (variable.empty() ? std::string("a ") + name_of(memory) + " buffer" : variable) + " of " +
         bytes_text(bytes.size());
}

std::optional<UnplacedFinding> Buffer::check(Range access, const std::string& who_and_verb,
                                             bool is_a_call) const {
  if (freed) {
    return UnplacedFinding{Kind::use_after_free,
                           who_and_verb + " " + description() + " after it was freed",
                           "free it after its last use", "it was freed", freed_at};
  }
  if (bytes.holds(access)) return std::nullopt;
  const auto offset = static_cast<std::ptrdiff_t>(access.begin - bytes.begin);
  return UnplacedFinding{
      Kind::out_of_bounds,
      who_and_verb + " " + bytes_text(access.size()) + " at offset " + std::to_string(offset) +
          " of " + description(),
      is_a_call ? "give the size as count * sizeof(T), with a count that ends inside the buffer: a "
                  "last piece may have to be shorter, and all parts must fit together"
      : bytes.size() == access.size()
          ? "this buffer holds one element, so only index 0 is valid: guard with if (i < n), or "
            "use no index if it is a total"
          : "keep indices below the element count, as in if (i < n), and see that this n counts "
            "the buffer's elements, not its bytes",
      "it was allocated", allocated_at};
}

Buffer* Buffers::allocate(std::size_t bytes, Buffer model) {
  // The margins are address space only. They cost memory when an overrun touches them.
  const std::size_t reserved = 2 * bytes + 4 * page_bytes;
  void* mapping = mmap(place_far_from_the_others(allocations_++), reserved, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const Address begin = page_of(address_of(mapping)) + 2 * page_bytes;
  model.bytes = {begin, begin + bytes};
  model.reserved = range_at(mapping, reserved);
  return &add(model);
}

Buffer& Buffers::add(const Buffer& buffer) {
  if (std::size_t* total = total_for(buffer)) *total += buffer.bytes.size();
  return all_[buffer.reserved.begin] = buffer;
}

void Buffers::release(Buffer& buffer, const CallSite& site) {
  if (std::size_t* total = total_for(buffer)) *total -= buffer.bytes.size();
  const Range reserved = buffer.reserved;
  if (buffer.memory == Memory::registered) {
    all_.erase(reserved.begin);
    return;
  }
  buffer.freed = true;
  buffer.freed_at = site;
  buffer.contents = nullptr;
  madvise(pointer_to(reserved.begin), reserved.size(), MADV_DONTNEED);
  freed_.push_back(reserved.begin);
  if (freed_.size() > freed_buffers_kept) {
    const Range oldest = all_.at(freed_.front()).reserved;
    munmap(pointer_to(oldest.begin), oldest.size());
    all_.erase(oldest.begin);
    freed_.pop_front();
  }
}

Buffer* Buffers::at(Address address) {
  auto found = all_.upper_bound(address);
  if (found == all_.begin()) return nullptr;
  --found;
  return address < found->second.reserved.end ? &found->second : nullptr;
}

std::size_t* Buffers::total_for(const Buffer& buffer) {
  if (buffer.memory == Memory::managed || !buffer.variable.empty()) return nullptr;
  return buffer.memory == Memory::device ? &device_bytes_[buffer.device] : &locked_bytes_;
}

const char* matching_free(Memory memory) {
  if (memory == Memory::pinned) return "cudaFreeHost";
  return memory == Memory::registered ? "cudaHostUnregister" : "cudaFree";
}

}  // namespace cudacpu
