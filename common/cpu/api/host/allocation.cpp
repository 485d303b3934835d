// The linker's --wrap option sends the program's calls of malloc and free through this file.
#include <algorithm>
#include <new>

#include "cpu/api/runtime.h"

extern "C" {
void* __real_malloc(std::size_t bytes);
void* __real_calloc(std::size_t count, std::size_t size);
void* __real_realloc(void* pointer, std::size_t bytes);
void __real_free(void* pointer);
}

namespace cudacpu {
namespace {

void* track(void* pointer, std::size_t bytes, void* caller) {
  if (mode == Mode::runtime || pointer == nullptr) return pointer;
  const RuntimeLock lock;
  runtime().host_heap.add(range_at(pointer, bytes), caller);
  return pointer;
}

// Whether the pointer is CUDA's, and so must not reach the C library.
bool check_host_free(void* pointer, const std::string& how) {
  Buffer* buffer = runtime().buffers.at(address_of(pointer));
  if (buffer == nullptr) return false;
  const bool registered = buffer->memory == Memory::registered;
  const CallSite site = CallSite::here();
  runtime().findings.report(site, {buffer->freed ? Kind::double_free : Kind::wrong_free,
                                   how + " is given " + buffer->description() +
                                       (buffer->freed ? " that is freed already" : ""),
                                   std::string("call ") + matching_free(buffer->memory) +
                                       (registered ? " first" : " instead, once"),
                                   "it came from the call", buffer->allocated_at});
  if (!buffer->freed && buffer->variable.empty()) runtime().release(*buffer, site);
  return !registered;
}

void give_back(void* pointer, const char* how, void* caller) {
  if (mode == Mode::runtime || pointer == nullptr) return __real_free(pointer);
  const RuntimeLock lock;
  Runtime& r = runtime();
  if (check_host_free(pointer, how)) return;
  if (lock.outer() == Mode::callback) r.callback.note_freed(address_of(pointer));
  const HostHeap::Block* block = r.host_heap.starting_at(address_of(pointer));
  if (block == nullptr) return __real_free(pointer);
  if (block->freed_at != nullptr) {
    return r.findings.report(CallSite::here(),
                             {Kind::double_free, "this host memory is freed twice", "free it once",
                              "it was first freed", CallSite(block->freed_at)});
  }
  if (Range unused; lock.outer() == Mode::host) {
    r.queue.check_host_access(range_at(pointer, block->bytes), writing, "frees", unused);
  }
  r.host_heap.hold_back(address_of(pointer), caller);
}

void* new_block(std::size_t bytes, void* caller) {
  void* pointer = __real_malloc(std::max<std::size_t>(bytes, 1));
  if (pointer == nullptr) throw std::bad_alloc();
  return track(pointer, bytes, caller);
}

}  // namespace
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
    const cudacpu::RuntimeLock lock;
    if (cudacpu::check_host_free(pointer, "realloc")) return nullptr;
    cudacpu::runtime().host_heap.forget(cudacpu::address_of(pointer));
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
