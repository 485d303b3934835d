// Where the compiler's and the linker's instrumentation enters the backend.
//
// Programs are compiled with -fsanitize=thread,alignment,bounds but linked with these functions
// in place of the sanitizer libraries. That instrumentation reports each read and each write.
// AddressSanitizer's cannot tell them apart, and a race is a question of exactly that.
#include <cstdarg>
#include <cstdint>
#include <vector>

#include "access.h"
#include "cudacpu/atomics.h"
#include "kernel.h"

using namespace cudacpu;

#define CALLER __builtin_return_address(0)

namespace {

void check_range(const volatile void* pointer, std::size_t bytes, Access access,
                 const void* caller) {
  if (mode == Mode::runtime) return;
  const Range range = range_at(pointer, bytes);
  const Window& window = window_for(range.begin, access);
  const bool cleared = window.epoch == epoch && window.marks == nullptr &&
                       Range{window.begin, window.end}.holds(range);
  if (!cleared) check_access_in_full(range, access, caller);
}

[[noreturn]] void fault(cudaError_t error, const char* kind, const std::string& what,
                        const char* fix) {
  report(CallSite::here(), {kind, running_thread() + " " + what, fix});
  abort_kernel(error);
}

struct SanitizerLocation {
  const char* file;
  std::uint32_t line, column;
};

struct MismatchReport {
  SanitizerLocation location;
  const void* type;
  unsigned char log_alignment;
};

}  // namespace

void cudacpu::announce_atomic(const void* address, std::size_t bytes) {
  if (bytes == 8) return check_access<8>(address, atomic_update, CALLER);
  if (bytes == 4) return check_access<4>(address, atomic_update, CALLER);
  check_range(address, bytes, atomic_update, CALLER);
}

extern "C" {

#define ACCESS_HOOKS(n)                                                           \
  void __tsan_read##n(void* p) { check_access<n>(p, reading, CALLER); }           \
  void __tsan_write##n(void* p) { check_access<n>(p, writing, CALLER); }          \
  void __tsan_unaligned_read##n(void* p) { check_access<n>(p, reading, CALLER); } \
  void __tsan_unaligned_write##n(void* p) { check_access<n>(p, writing, CALLER); }
ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)

void __tsan_read_range(void* p, std::size_t bytes) { check_range(p, bytes, reading, CALLER); }
void __tsan_write_range(void* p, std::size_t bytes) { check_range(p, bytes, writing, CALLER); }
void __tsan_init() {}
void __tsan_func_entry(void* /*caller*/) {}
void __tsan_func_exit() {}
void __tsan_vptr_read(void** /*slot*/) {}
void __tsan_vptr_update(void** /*slot*/, void* /*table*/) {}

// The same instrumentation replaces the host's std::atomic operations with calls.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define ATOMIC_UPDATE(bits, T, name, builtin)               \
  T __tsan_atomic##bits##_##name(volatile T* p, T v, int) { \
    return builtin(p, v, __ATOMIC_SEQ_CST);                 \
  }
#define ATOMIC_HOOKS(bits, T)                                                                      \
  ATOMIC_UPDATE(bits, T, exchange, __atomic_exchange_n)                                            \
  ATOMIC_UPDATE(bits, T, fetch_add, __atomic_fetch_add)                                            \
  ATOMIC_UPDATE(bits, T, fetch_sub, __atomic_fetch_sub)                                            \
  ATOMIC_UPDATE(bits, T, fetch_and, __atomic_fetch_and)                                            \
  ATOMIC_UPDATE(bits, T, fetch_or, __atomic_fetch_or)                                              \
  ATOMIC_UPDATE(bits, T, fetch_xor, __atomic_fetch_xor)                                            \
  T __tsan_atomic##bits##_load(const volatile T* p, int) {                                         \
    return __atomic_load_n(p, __ATOMIC_SEQ_CST);                                                   \
  }                                                                                                \
  void __tsan_atomic##bits##_store(volatile T* p, T v, int) {                                      \
    __atomic_store_n(p, v, __ATOMIC_SEQ_CST);                                                      \
  }                                                                                                \
  T __tsan_atomic##bits##_compare_exchange_val(volatile T* p, T expected, T v, int, int) {         \
    return __sync_val_compare_and_swap(p, expected, v);                                            \
  }                                                                                                \
  int __tsan_atomic##bits##_compare_exchange_strong(volatile T* p, T* expected, T v, int, int) {   \
    return __atomic_compare_exchange_n(p, expected, v, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
  }                                                                                                \
  int __tsan_atomic##bits##_compare_exchange_weak(volatile T* p, T* expected, T v, int, int) {     \
    return __tsan_atomic##bits##_compare_exchange_strong(p, expected, v, 0, 0);                    \
  }
// NOLINTEND(bugprone-macro-parentheses)
ATOMIC_HOOKS(8, std::uint8_t)
ATOMIC_HOOKS(16, std::uint16_t)
ATOMIC_HOOKS(32, std::uint32_t)
ATOMIC_HOOKS(64, std::uint64_t)
void __tsan_atomic_thread_fence(int /*order*/) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int /*order*/) {}

void __ubsan_handle_type_mismatch_v1(const MismatchReport* data, Address address) {
  if (mode != Mode::kernel) return;
  mode = Mode::runtime;
  const std::size_t alignment = std::size_t{1} << data->log_alignment;
  fault(cudaErrorMisalignedAddress, "misaligned",
        "uses a type that must be aligned to " + bytes_text(alignment) + " at an address that is " +
            bytes_text(address % alignment) + " off",
        "cast only aligned pointers to a wider type, and do the first few elements one by one");
}

void __ubsan_handle_out_of_bounds(const void* /*data*/, std::ptrdiff_t index) {
  if (mode != Mode::kernel) return;
  mode = Mode::runtime;
  fault(cudaErrorIllegalAddress, "out-of-bounds",
        "uses index " + std::to_string(static_cast<int>(index)) + ", outside a fixed-size array",
        "make the array as large as the block, or guard the index");
}

void __ubsan_handle_alignment_assumption() {}

// The C library is not instrumented, so the linker sends these calls here first.
#define COPY_HOOK(name)                                                \
  void* __real_##name(void*, const void*, std::size_t);                \
  void* __wrap_##name(void* to, const void* from, std::size_t bytes) { \
    check_range(from, bytes, reading, CALLER);                         \
    check_range(to, bytes, writing, CALLER);                           \
    return __real_##name(to, from, bytes);                             \
  }                                                                    \
  void* __tsan_##name(void*, const void*, std::size_t) __attribute__((alias("__wrap_" #name)));
COPY_HOOK(memcpy)
COPY_HOOK(memmove)

void* __real_memset(void*, int, std::size_t);
void* __wrap_memset(void* to, int value, std::size_t bytes) {
  check_range(to, bytes, writing, CALLER);
  return __real_memset(to, value, bytes);
}
void* __tsan_memset(void*, int, std::size_t) __attribute__((alias("__wrap_memset")));

int __real_memcmp(const void*, const void*, std::size_t);
int __wrap_memcmp(const void* a, const void* b, std::size_t bytes) {
  check_range(a, bytes, reading, CALLER);
  check_range(b, bytes, reading, CALLER);
  return __real_memcmp(a, b, bytes);
}

std::size_t __real_fwrite(const void*, std::size_t, std::size_t, FILE*);
std::size_t __wrap_fwrite(const void* from, std::size_t size, std::size_t count, FILE* file) {
  check_range(from, size * count, reading, CALLER);
  return __real_fwrite(from, size, count, file);
}

std::size_t __real_fread(void*, std::size_t, std::size_t, FILE*);
std::size_t __wrap_fread(void* to, std::size_t size, std::size_t count, FILE* file) {
  check_range(to, size * count, writing, CALLER);
  return __real_fread(to, size, count, file);
}

int __wrap_printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = 0;
  if (mode == Mode::kernel) {
    const ModeScope scope(Mode::runtime);
    char* text = nullptr;
    length = vasprintf(&text, format, arguments);
    if (length >= 0) print_from_kernel(text);
    std::free(text);
  } else {
    length = std::vprintf(format, arguments);
  }
  va_end(arguments);
  return length;
}

[[noreturn]] void __real___assert_fail(const char*, const char*, unsigned, const char*);
void __wrap___assert_fail(const char* test, const char* file, unsigned line, const char* function) {
  if (mode != Mode::kernel) __real___assert_fail(test, file, line, function);
  mode = Mode::runtime;
  fault(cudaErrorAssert, "assert", std::string("fails assert(") + test + ")",
        "find out why this thread's values break the condition");
}

}  // extern "C"
