// Handles, their settings, and status codes.
#include "cpu/cublas/call.h"

namespace cudacpu::blas {
namespace {

// Never destroyed: a program's static destructors may still destroy a handle.
std::map<Handle, Context>& contexts() {
  static auto* const all = new std::map<Handle, Context>;
  return *all;
}

template <class T>
cublasStatus_t read_setting(const char* name, cublasHandle_t handle, T Context::* member, T* to) {
  return call(name, handle, [&](Operation&, Context& context) {
    require(to != nullptr, "the pointer for the result is null");
    *to = context.*member;
  });
}

}  // namespace

cublasStatus_t call(const std::string& name, const Body& body) {
  cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
  const cudaError_t error = cudacpu::call(name.c_str(), [&](Operation& operation) {
    try {
      body(operation);
    } catch (const Refusal& refusal) {
      status = refusal.status;
      runtime().errors.record_of_library(operation, cublasGetStatusName(status),
                                         refusal.explanation);
    }
  });
  return error == cudaSuccess ? status : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t call(const std::string& name, cublasHandle_t handle,
                    const std::function<void(Operation&, Context&)>& body) {
  return call(name, [&](Operation& operation) {
    const auto found = contexts().find(address_of(handle));
    if (found != contexts().end()) return body(operation, found->second);
    // A GPU answers so for a null handle, and crashes for any other.
    throw Refusal{CUBLAS_STATUS_NOT_INITIALIZED,
                  {handle == nullptr ? Kind::cuda_error : Kind::bad_handle,
                   "this handle was never created, or was destroyed already",
                   "call cublasCreate first, and cublasDestroy after the handle's last use"}};
  });
}

}  // namespace cudacpu::blas

using namespace cudacpu;

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return blas::call("cublasCreate", [&](Operation&) {
    blas::require(handle != nullptr, "the pointer for the handle is null");
    const Handle made = runtime().handles.make();
    blas::contexts()[made] = {current_device};
    *handle = reinterpret_cast<cublasHandle_t>(made);
  });
}

// NVIDIA's manual says that it waits for the device.
cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return blas::call("cublasDestroy", handle, [&](Operation&, blas::Context& context) {
    const Handle stream = Handles::default_stream_of(context.device);
    blas::contexts().erase(address_of(handle));
    runtime().queue.wait_for_device(stream);
  });
}

cublasStatus_t cublasGetVersion(cublasHandle_t /*handle*/, int* version) {
  return blas::call("cublasGetVersion", [&](Operation&) {
    blas::require(version != nullptr, "the pointer for the result is null");
    *version = CUDART_VERSION / 1000 * 10000;
  });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return blas::call("cublasSetStream", handle,
                    [&](Operation&, blas::Context& context) { context.stream = stream; });
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return blas::read_setting("cublasGetStream", handle, &blas::Context::stream, stream);
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t pointers) {
  return blas::call("cublasSetPointerMode", handle, [&](Operation&, blas::Context& context) {
    blas::require(pointers <= CUBLAS_POINTER_MODE_DEVICE, "this is no pointer mode");
    context.pointer_mode = pointers;
  });
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* pointers) {
  return blas::read_setting("cublasGetPointerMode", handle, &blas::Context::pointer_mode, pointers);
}

// These three only allow a GPU to be faster.
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t math) {
  return blas::call(__func__, handle,
                    [&](Operation&, blas::Context& context) { context.math_mode = math; });
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t /*mode*/) {
  return blas::call(__func__, handle, [](Operation&, blas::Context&) {});
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* /*workspace*/, size_t /*bytes*/) {
  return blas::call("cublasSetWorkspace", handle, [](Operation&, blas::Context&) {});
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* math) {
  return blas::read_setting(__func__, handle, &blas::Context::math_mode, math);
}

const char* cublasGetStatusName(cublasStatus_t status) {
#define NAME_OF(name, number) \
  if (status == (number)) return "CUBLAS_STATUS_" #name;
  CUDACPU_CUBLAS_STATUSES(NAME_OF)
#undef NAME_OF
  return "<unknown>";
}

const char* cublasGetStatusString(cublasStatus_t status) { return cublasGetStatusName(status); }
