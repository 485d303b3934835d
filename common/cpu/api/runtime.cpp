#include "cpu/api/runtime.h"

namespace cudacpu {
namespace {

Body unless_broken(const Body& body) {
  return [&body](Operation& operation) {
    runtime().errors.fail_if_broken();
    body(operation);
  };
}

cudaError_t run_call(const char* name, const Op* op, const Body& body,
                     const std::optional<CallSite>& site = {}) {
  Runtime& r = runtime();
  std::unique_lock<std::mutex> turn(r.one_call_at_a_time, std::defer_lock);
  if (mode == Mode::host) turn.lock();
  const RuntimeLock lock;
  Operation operation;
  operation.call = name;
  operation.site = site ? *site : CallSite::here();
  if (lock.outer() != Mode::host) {
    r.findings.report_and_exit(operation.site,
                               {Kind::cuda_error, operation.call + " inside a stream callback",
                                "make this call from ordinary host code"});
  }
  ++epoch;
  r.errors.begin_call();
  cudaError_t status = cudaSuccess;
  try {
    if (op != nullptr) operation.op = *op;
    body(operation);
    if (!operation.succeeded) status = cudaErrorNotReady;
  } catch (const CallError& error) {
    operation.succeeded = false;
    r.errors.record(operation, error);
    status = error.error;
  }
  // Captured work joins the trace each time that its graph runs.
  if (op != nullptr && r.captures.status_of(operation.stream) == cudaStreamCaptureStatusNone)
    r.note(operation);
  return status;
}

}  // namespace

Runtime& runtime() {
  static Runtime* const instance = (ModeScope(Mode::runtime), new Runtime);
  return *instance;
}

void Runtime::submit(Operation& operation, const Body& work) {
  if (!captures.take_work(operation, work)) work(operation);
}

Runtime::Runtime() {
  const char* card = std::getenv("LABS_CPU_MODEL");
  if (card == nullptr) return;
  timing = std::make_unique<Timing>(card);
  imitate(timing->card.properties);
}

void Runtime::imitate(const course::model::Properties& card) {
  settings.imitate(card);
  chip.sms = settings.sms;
}

void Runtime::note(const Operation& operation, bool in_graph) {
  if (timing != nullptr) timing->note_call(operation, in_graph, trace);
  if (trace == nullptr) return;
  trace->push_back(operation);
  if (handles.is_default(operation.stream)) trace->back().stream = course::default_stream;
  scrutiny.scripted_time += std::chrono::microseconds(operation.is_work() ? 137 : 1);
}

void Runtime::release(Buffer& buffer, const CallSite& site) {
  ++epoch;
  if (buffer.memory == Memory::managed) pages.forget(buffer);
  buffers.release(buffer, site);
}

void Runtime::stop_at_unsupported(const std::string& what) {
  findings.report_and_exit(CallSite::here(), explain_unsupported(what));
}

RuntimeLock::RuntimeLock() : ModeScope(Mode::runtime) {
  if (outer() != Mode::runtime) runtime().lock.lock();
}

RuntimeLock::~RuntimeLock() {
  if (outer() != Mode::runtime) runtime().lock.unlock();
}

cudaError_t call(const char* name, Op op, const Body& body, const std::optional<CallSite>& site) {
  return run_call(name, &op, unless_broken(body), site);
}

cudaError_t call(const char* name, const Body& body) {
  return run_call(name, nullptr, unless_broken(body));
}

cudaError_t call_despite_fault(const char* name, const Body& body) {
  return run_call(name, nullptr, body);
}

}  // namespace cudacpu
