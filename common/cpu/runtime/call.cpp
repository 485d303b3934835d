#include "call.h"

#include <memory>
#include <mutex>
#include <utility>

#include "cudacpu/control.h"
#include "cudacpu/launch.h"

namespace cudacpu {
namespace {

struct Failure {
  cudaError_t error;
  CallSite site;
  Mistake mistake;  // no kind: it has been explained already
  int times_read = 1;
};
using FailurePointer = std::shared_ptr<Failure>;

struct Errors {
  cudaError_t sticky = cudaSuccess;
  std::vector<FailurePointer> unread;
  FailurePointer newest;
  course::Trace* trace = nullptr;
};

std::mutex runtime_lock;
Errors& errors() { return lasting<Errors>(); }

struct ThreadErrors {
  FailurePointer last;      // what cudaGetLastError reports
  FailurePointer returned;  // what the newest call returned
};

ThreadErrors& this_thread() {
  thread_local auto* const state = new ThreadErrors;  // used again while the thread exits
  return *state;
}

cudaError_t record_failure(const Operation& operation, const Refusal& refusal) {
  auto failure = std::make_shared<Failure>(Failure{refusal.error, operation.site, refusal.mistake});
  failure->mistake.what = operation.call + " failed with " + cudaGetErrorName(refusal.error) +
                          ": " + refusal.mistake.what;
  if (refusal.always_a_mistake) {
    report(failure->site, failure->mistake);
    failure->mistake.kind.clear();
  }
  errors().newest = this_thread().returned = failure;
  if (refusal.error != cudaErrorNotReady) this_thread().last = failure;
  return refusal.error;
}

cudaError_t run_call(const char* name, const Op* op, const Body& body) {
  const Inside inside;
  Operation operation;
  operation.call = name;
  operation.site = CallSite::here();
  if (inside.outer() != Mode::host) {
    report_and_exit(operation.site,
                    {"unsupported", operation.call + " inside a kernel or a stream callback",
                     "make this call from ordinary host code"});
  }
  ++epoch;
  this_thread().returned = nullptr;
  cudaError_t status = cudaSuccess;
  try {
    if (errors().sticky != cudaSuccess && op != nullptr) fail_for_good(errors().sticky);
    body(operation);
    if (!operation.succeeded) status = cudaErrorNotReady;
  } catch (const Refusal& refusal) {
    operation.succeeded = false;
    status = record_failure(operation, refusal);
  }
  if (op != nullptr && errors().trace != nullptr) {
    operation.op = *op;
    errors().trace->push_back(operation);
  }
  return status;
}

cudaError_t read_last_error(bool clear) {
  const Inside inside;
  const FailurePointer last = this_thread().returned = this_thread().last;
  if (clear) this_thread().last = nullptr;
  if (last == nullptr) return cudaSuccess;
  ++last->times_read;
  return last->error;
}

}  // namespace

Inside::Inside() : ModeScope(Mode::runtime) {
  if (outer() == Mode::host) runtime_lock.lock();
}

Inside::~Inside() {
  if (outer() == Mode::host) runtime_lock.unlock();
}

void refuse(cudaError_t error, const std::string& why, const std::string& fix) {
  throw Refusal{error, {"cuda-error", why, fix}, false};
}

void reject(cudaError_t error, const Mistake& mistake) { throw Refusal{error, mistake, true}; }

void require_argument(bool valid, const char* why) {
  if (!valid) refuse(cudaErrorInvalidValue, why, "correct the arguments of this call");
}

void fail_for_good(cudaError_t error) {
  errors().sticky = error;
  throw Refusal{error, {}, false};
}

cudaError_t call(const char* name, Op op, const Body& body) { return run_call(name, &op, body); }
cudaError_t call(const char* name, const Body& body) { return run_call(name, nullptr, body); }

cudaError_t unread(cudaError_t result) {
  const Inside inside;
  const FailurePointer failure = this_thread().returned;
  if (failure != nullptr && --failure->times_read == 0) errors().unread.push_back(failure);
  return result;
}

void report_unread_errors() {
  for (const FailurePointer& failure : std::exchange(errors().unread, {})) {
    if (failure->times_read > 0 || failure->mistake.kind.empty()) continue;
    Mistake mistake = failure->mistake;
    mistake.kind = "unchecked-error";
    mistake.what += ", and the program never looked at the error";
    mistake.fix += ". Check what every call returns, and cudaGetLastError() after every launch";
    report(failure->site, mistake);
    failure->mistake.kind.clear();
  }
}

void explain_last_error() {
  const FailurePointer failure = errors().newest;
  if (failure != nullptr && !failure->mistake.kind.empty()) report(failure->site, failure->mistake);
}

void record_into(course::Trace* trace) {
  const Inside inside;
  errors().trace = trace;
}

}  // namespace cudacpu

cudaError_t cudaGetLastError() { return cudacpu::read_last_error(true); }
cudaError_t cudaPeekAtLastError() { return cudacpu::read_last_error(false); }

const char* cudaGetErrorName(cudaError_t error) {
#define CUDACPU_NAME(name, number, text) \
  if (error == (number)) return #name;
  CUDACPU_ERRORS(CUDACPU_NAME)
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define CUDACPU_TEXT(name, number, text) \
  if (error == (number)) return text;
  CUDACPU_ERRORS(CUDACPU_TEXT)
  return "unrecognized error code";
}
