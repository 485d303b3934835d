// What every call of cuBLAS shares: its handle, and how it fails.
#pragma once

#include "cpu/api/runtime.h"
#include "cudacpu/cublas_calls.h"

namespace cudacpu::blas {

struct Context {
  int device = 0;
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
};

// Thrown to end a call. Unlike an error of the runtime's, it does not become the last error.
struct Refusal {
  cublasStatus_t status;
  UnplacedFinding explanation;
};

inline void require(bool is_valid, const std::string& why,
                    const std::string& fix = "correct the arguments of this call") {
  if (!is_valid) throw Refusal{CUBLAS_STATUS_INVALID_VALUE, {Kind::cuda_error, why, fix}};
}

cublasStatus_t call(const std::string& name, const Body& body);
cublasStatus_t call(const std::string& name, cublasHandle_t handle,
                    const std::function<void(Operation&, Context&)>& body);

}  // namespace cudacpu::blas
