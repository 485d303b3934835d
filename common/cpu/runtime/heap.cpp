// The linker's --wrap option sends the program's calls of malloc and free through this file.
#include "heap.h"

#include <algorithm>
#include <deque>
#include <new>

#include "queue.h"

extern "C" {
void* __real_malloc(std::size_t bytes);
void* __real_calloc(std::size_t count, std::size_t size);
void* __real_realloc(void* pointer, std::size_t bytes);
void __real_free(void* pointer);
}

namespace cudacpu {
namespace {

// Freed blocks are held back for a while, so that a copy from one is recognised.
constexpr std::size_t most_blocks_held = 256;
constexpr std::size_t most_bytes_held = 16 << 20;

struct Block {
  std::size_t bytes;
  void* allocated_at;
  void* freed_at;
};

struct Heap {
  std::map<Address, Block> blocks;
  std::deque<void*> held;
  std::size_t held_bytes = 0;
};

Heap& heap() { return lasting<Heap>(); }

const std::pair<const Address, Block>* block_at(Address address) {
  const auto after = heap().blocks.upper_bound(address);
  if (after == heap().blocks.begin()) return nullptr;
  const auto& block = *std::prev(after);
  return address < block.first + block.second.bytes ? &block : nullptr;
}

void* track(void* pointer, std::size_t bytes, void* caller) {
  if (mode == Mode::runtime || pointer == nullptr) return pointer;
  const Inside inside;
  if (inside.outer() == Mode::kernel) {
    report_and_exit(CallSite::here(),
                    {"unsupported", "the CPU backend does not support malloc or new in a kernel",
                     "allocate with cudaMalloc before the launch"});
  }
  // The C library may have freed earlier blocks here without passing through this file.
  const Range range = range_at(pointer, bytes);
  if (const auto* stale = block_at(range.begin)) heap().blocks.erase(stale->first);
  heap().blocks.erase(heap().blocks.lower_bound(range.begin), heap().blocks.lower_bound(range.end));
  heap().blocks[range.begin] = {bytes, caller, nullptr};
  return pointer;
}

// Whether the pointer is CUDA's, and so must not reach the C library.
bool check_host_free(void* pointer, const std::string& how) {
  Buffer* buffer = buffer_at(address_of(pointer));
  if (buffer == nullptr) return false;
  const bool registered = buffer->memory == Memory::registered;
  const Mistake mistake{
      buffer->freed ? "double-free" : "wrong-free",
      how + " is given " + buffer->description() + (buffer->freed ? " that is freed already" : ""),
      std::string("call ") + matching_free(buffer->memory) +
          (registered ? " first" : " instead, once"),
      "it came from the call", buffer->allocated_at};
  const CallSite site = CallSite::here();
  report(site, mistake);
  if (!buffer->freed) release(*buffer, site);
  return !registered;
}

void hold_back(void* pointer, std::size_t bytes) {
  heap().held.push_back(pointer);
  heap().held_bytes += bytes;
  while (heap().held.size() > most_blocks_held || heap().held_bytes > most_bytes_held) {
    void* oldest = heap().held.front();
    heap().held.pop_front();
    heap().held_bytes -= heap().blocks.at(address_of(oldest)).bytes;
    heap().blocks.erase(address_of(oldest));
    __real_free(oldest);
  }
}

void give_back(void* pointer, const char* how, void* caller) {
  if (mode == Mode::runtime || pointer == nullptr) return __real_free(pointer);
  const Inside inside;
  if (check_host_free(pointer, how)) return;
  const auto found = heap().blocks.find(address_of(pointer));
  if (found == heap().blocks.end()) return __real_free(pointer);
  Block& block = found->second;
  if (block.freed_at != nullptr) {
    return report(CallSite::here(),
                  {"double-free", "this host memory is freed twice", "free it once",
                   "it was first freed", CallSite(block.freed_at)});
  }
  Range unused;
  if (inside.outer() == Mode::host) {
    check_host_access(range_at(pointer, block.bytes), writing, "frees", unused);
  }
  block.freed_at = caller;
  hold_back(pointer, block.bytes);
}

void* new_block(std::size_t bytes, void* caller) {
  void* pointer = __real_malloc(std::max<std::size_t>(bytes, 1));
  if (pointer == nullptr) throw std::bad_alloc();
  return track(pointer, bytes, caller);
}

}  // namespace

void require_inside_heap_block(Range range, const std::string& who_and_verb) {
  const auto* found = block_at(range.begin);
  if (found == nullptr) return;
  const auto& [begin, block] = *found;
  const Range bytes{begin, begin + block.bytes};
  const Buffer as_buffer{bytes,
                         bytes,
                         Memory::pageable,
                         0,
                         CallSite(block.allocated_at),
                         block.freed_at != nullptr,
                         CallSite(block.freed_at)};
  const Mistake mistake = check_bounds(as_buffer, range, who_and_verb);
  if (!mistake.kind.empty()) reject(cudaErrorInvalidValue, mistake);
}

bool is_on_heap(Address address) { return block_at(address) != nullptr; }

}  // namespace cudacpu

#define CALLER __builtin_return_address(0)

extern "C" {
void* __wrap_malloc(std::size_t bytes) {
  return cudacpu::track(__real_malloc(bytes), bytes, CALLER);
}

void* __wrap_calloc(std::size_t count, std::size_t size) {
  return cudacpu::track(__real_calloc(count, size), count * size, CALLER);
}

void* __wrap_realloc(void* pointer, std::size_t bytes) {
  if (cudacpu::mode != cudacpu::Mode::runtime) {
    const cudacpu::Inside inside;
    if (cudacpu::check_host_free(pointer, "realloc")) return nullptr;
    cudacpu::heap().blocks.erase(cudacpu::address_of(pointer));
  }
  return cudacpu::track(__real_realloc(pointer, bytes), bytes, CALLER);
}

void __wrap_free(void* pointer) { cudacpu::give_back(pointer, "free", CALLER); }
}

// Weak, so that a program may bring its own.
#define WEAK __attribute__((weak))
WEAK void* operator new(std::size_t bytes) { return cudacpu::new_block(bytes, CALLER); }
WEAK void* operator new[](std::size_t bytes) { return cudacpu::new_block(bytes, CALLER); }
WEAK void operator delete(void* p) noexcept { cudacpu::give_back(p, "delete", CALLER); }
WEAK void operator delete[](void* p) noexcept { cudacpu::give_back(p, "delete[]", CALLER); }
WEAK void operator delete(void* p, std::size_t) noexcept {
  cudacpu::give_back(p, "delete", CALLER);
}
WEAK void operator delete[](void* p, std::size_t) noexcept {
  cudacpu::give_back(p, "delete[]", CALLER);
}
