#include "cpu/cublas/computation.h"

#include "base/text.h"
#include "cpu/core/arrays.h"
#include "cpu/core/fresh_host_memory.h"

namespace cudacpu::blas {

void require_on_host(const char* name, const void* pointer) {
  const Buffer* buffer = runtime().buffers.at(address_of(pointer));
  if (buffer == nullptr || buffer->memory != Memory::device) return;
  runtime().findings.report_and_exit(
      CallSite::here(),
      {Kind::device_pointer_on_host,
       course::text(name, " is in device memory, and cuBLAS takes it for the host's"),
       "pass the address of a host variable, or first call cublasSetPointerMode with "
       "CUBLAS_POINTER_MODE_DEVICE"});
}

void Computation::submit(Operation& operation, const Context& context,
                         const std::function<void(Computation&)>& body) {
  Runtime& r = runtime();
  operation.op = Op::kernel;
  operation.stream = r.handles.stream(context.stream);
  require_own_stream(operation.stream);
  const bool is_captured = r.captures.status_of(operation.stream) != cudaStreamCaptureStatusNone;
  r.submit(operation, [body](Operation& queued) { Computation(queued).run(body); });
  if (!is_captured) r.note(operation);
}

void Computation::run(const std::function<void(Computation&)>& body) {
  Runtime& r = runtime();
  try {
    if (r.kernel_fault == cudaSuccess) body(*this);
  } catch (const Abandoned&) {
    read_ = written_ = {};
  }
  Footprint footprint(read_, written_);
  if (r.settings.devices > 1 && r.kernel_fault == cudaSuccess)
    r.kernel_fault = r.device_variables.check(operation_, footprint);
  if (r.timing != nullptr) r.timing->clock.expect_unmodelled_kernel();
  r.pages.kernel_touches(footprint);
  r.queue.add(operation_, std::move(footprint)).fault = r.kernel_fault;
}

void Computation::abandon(const UnplacedFinding& mistake, cudaError_t fault) {
  runtime().findings.report(operation_.site, mistake);
  runtime().kernel_fault = fault;
  throw Abandoned{};
}

const Buffer& Computation::buffer_of(const Operand& operand, Access access) {
  const std::string action =
      course::text(operation_.call, " ", verb(access), " ", operand.description());
  const Buffer* buffer = runtime().buffers.at(address_of(operand.start));
  if (buffer == nullptr) {
    abandon({operand.start == nullptr ? Kind::null_pointer : Kind::host_pointer_on_device,
             action + (operand.start == nullptr ? " through a null pointer"
                                                : " from ordinary host memory"),
             "pass a pointer from cudaMalloc"},
            cudaErrorIllegalAddress);
  }
  // A GPU may well not notice these two.
  if (auto mistake = buffer->check_call(operand.span(), action + ", which spans")) {
    if (mistake->kind == Kind::out_of_bounds) mistake->fix = operand.advice();
    abandon(*mistake, cudaSuccess);
  }
  if (address_of(operand.start) % operand.element_bytes != 0) {
    abandon({Kind::misaligned, action + " at an address that is no multiple of its elements' size",
             "add offsets to a pointer of the elements' type"},
            cudaErrorMisalignedAddress);
  }
  return *buffer;
}

void Computation::reads(const Operand& operand) {
  if (operand.is_empty()) return;
  const Buffer& buffer = buffer_of(operand, reading);
  FindingLog& log = runtime().findings;
  bool is_explained = buffer.contents == nullptr || log.may_explain_garbage();
  for (const Range range : operand.ranges()) {
    read_.push_back(range);
    if (is_explained) continue;
    const Range offsets{range.begin - buffer.bytes.begin, range.end - buffer.bytes.begin};
    notice_host_writes(buffer, offsets);
    const Range gap = buffer.contents->written.first_gap(offsets);
    if (gap.size() == 0) continue;
    const auto element =
        static_cast<std::ptrdiff_t>(buffer.bytes.begin + gap.begin - address_of(operand.start)) /
        static_cast<std::ptrdiff_t>(operand.element_bytes);
    UnplacedFinding explanation = explain_gaps(buffer, gap.begin);
    explanation.what.insert(0, course::text(operation_.call, " reads element ", element, " of ",
                                            operand.description(), ", which nothing has written"));
    log.report(operation_.site, explanation);
    is_explained = true;
  }
}

void Computation::writes(const Operand& operand, bool reads_it_first) {
  if (operand.is_empty()) return;
  const Buffer& buffer = buffer_of(operand, writing);
  if (reads_it_first) reads(operand);
  for (const Range range : operand.ranges()) {
    written_.push_back(range);
    if (buffer.contents != nullptr)
      buffer.contents->written.add(
          {range.begin - buffer.bytes.begin, range.end - buffer.bytes.begin});
  }
  if (buffer.contents != nullptr)
    buffer.contents->last_writer = {operation_.call, operation_.site, operand.element_bytes};
}

void Computation::require_apart(const Operand& result, const Operand& input) {
  if (input.is_empty() || RangeSet(result.ranges()).first_overlap(input.ranges()) == 0) return;
  abandon({Kind::wrong_argument,
           course::text(operation_.call, " writes ", result.name, " over ", input.name,
                        ", which it is still reading"),
           "give the result memory of its own"},
          cudaSuccess);
}

}  // namespace cudacpu::blas
