// What every runtime call shares: the lock, the error rules and the trace.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "cudacpu/api.h"
#include "findings.h"
#include "trace/trace.h"

namespace cudacpu {

using course::Handle;
using course::Memory;
using course::Op;
using course::Operation;

// Never destroyed: a program's static destructors may still call CUDA.
template <class T>
T& lasting() {
  static T* const instance = new T;
  return *instance;
}

// Whose code this thread is running. The runtime's own memory accesses are not checked.
enum class Mode { host, kernel, callback, runtime };
inline thread_local Mode mode = Mode::host;

// Advances whenever an address may have become safe or unsafe to touch.
inline std::atomic<std::uint64_t> epoch{1};

class ModeScope {
 public:
  explicit ModeScope(Mode inner) : outer_(mode) { mode = inner; }
  ~ModeScope() { mode = outer_; }
  ModeScope(const ModeScope&) = delete;
  ModeScope& operator=(const ModeScope&) = delete;

  Mode outer() const { return outer_; }

 private:
  Mode outer_;
};

// Holds the runtime's one lock. Kernels and callbacks run with it held already.
class Inside : public ModeScope {
 public:
  Inside();
  ~Inside();
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
};

struct Refusal {
  cudaError_t error;
  Mistake mistake;
  bool always_a_mistake;
};

// Ends the call with an error that a correct program may meet and handle.
[[noreturn]] void refuse(cudaError_t error, const std::string& why, const std::string& fix);

// Ends the call with an error that is a finding even if the program checks for it.
[[noreturn]] void reject(cudaError_t error, const Mistake& mistake);

void require_argument(bool valid, const char* why);

template <class T>
T& output(T* pointer) {
  require_argument(pointer != nullptr, "the pointer for the result is null");
  return *pointer;
}

// Runs one call. `body` fills in the operation, which is traced when `op` is given.
using Body = std::function<void(Operation&)>;
cudaError_t call(const char* name, Op op, const Body& body);
cudaError_t call(const char* name, const Body& body);

// A kernel's fault has reached the host: every call fails with it from now on.
[[noreturn]] void fail_for_good(cudaError_t error);

void report_unread_errors();
void explain_last_error();

}  // namespace cudacpu
