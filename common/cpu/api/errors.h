// How a call fails, and which failures the program has looked at.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cpu/core/findings.h"
#include "trace/trace.h"

namespace cudacpu {

// Thrown to end a call.
struct CallError {
  cudaError_t error;
  std::optional<UnplacedFinding> explanation;  // none if a finding has explained it already
};

// With an error that a correct program may meet and handle.
[[noreturn]] inline void fail_call(cudaError_t error, const std::string& why,
                                   const std::string& fix) {
  throw CallError{error, UnplacedFinding{Kind::cuda_error, why, fix}};
}

// With an error that is a finding even if the program checks for it.
[[noreturn]] inline void fail_as_mistake(cudaError_t error, const UnplacedFinding& explanation) {
  throw CallError{error, explanation};
}

inline void require_argument(bool valid, const char* why) {
  if (!valid) fail_call(cudaErrorInvalidValue, why, "correct the arguments of this call");
}

template <class T>
T& output(T* pointer) {
  require_argument(pointer != nullptr, "the pointer for the result is null");
  return *pointer;
}

class Errors {
 public:
  explicit Errors(FindingLog& log) : log_(log) {
    log.report_causes = [this] { report_unread(); };
  }

  void begin_call();
  void record(const course::Operation& call, const CallError& error);

  // The failure of a library's call, which cudaGetLastError knows nothing of.
  void record_of_library(const course::Operation& call, const std::string& status,
                         UnplacedFinding explanation);

  // What cudaGetLastError and cudaPeekAtLastError answer.
  cudaError_t look_at_last(bool clear);

  // The program never reads what this thread's newest call returned.
  void note_discarded();

  // A kernel's fault has reached the host: all work fails with it from now on.
  [[noreturn]] void fail_for_good(cudaError_t error);
  void fail_if_broken() const;

  void report_unread();
  void explain_newest();

 private:
  struct Failure {
    cudaError_t error;
    CallSite site;
    std::optional<UnplacedFinding> explanation;
    int times_read = 1;
  };
  using Failures = std::vector<std::shared_ptr<Failure>>;

  struct OfThread {
    Failures uncleared;  // one look at the last error answers for them all
    Failures returned;   // by the newest call
  };
  static OfThread& of_this_thread();

  FindingLog& log_;
  cudaError_t sticky_ = cudaSuccess;
  Failures unread_;
  bool has_reported_unread_ = false;
  std::shared_ptr<Failure> newest_;
};

}  // namespace cudacpu
