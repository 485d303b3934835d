// The part of cuBLAS that runs here. The names and numbers are those of NVIDIA's library.
#pragma once

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#include <library_types.h>

#define CUDACPU_CUBLAS_STATUSES(X) \
  X(SUCCESS, 0)                    \
  X(NOT_INITIALIZED, 1)            \
  X(ALLOC_FAILED, 3)               \
  X(INVALID_VALUE, 7)              \
  X(ARCH_MISMATCH, 8)              \
  X(MAPPING_ERROR, 11)             \
  X(EXECUTION_FAILED, 13)          \
  X(INTERNAL_ERROR, 14)            \
  X(NOT_SUPPORTED, 15)             \
  X(LICENSE_ERROR, 16)

#define CUDACPU_CUBLAS_STATUS(name, number) CUBLAS_STATUS_##name = (number),
enum cublasStatus_t : unsigned { CUDACPU_CUBLAS_STATUSES(CUDACPU_CUBLAS_STATUS) };
#undef CUDACPU_CUBLAS_STATUS

enum cublasOperation_t : unsigned { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C };
enum cublasPointerMode_t : unsigned { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE };
enum cublasAtomicsMode_t : unsigned { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED };
enum cublasFillMode_t : unsigned { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER };
enum cublasDiagType_t : unsigned { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT };
enum cublasSideMode_t : unsigned { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT };
enum cublasGemmAlgo_t : int {
  CUBLAS_GEMM_DFALT = -1,
  CUBLAS_GEMM_DEFAULT = -1,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
  CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99
};
enum cublasMath_t : unsigned {
  CUBLAS_DEFAULT_MATH,
  CUBLAS_TENSOR_OP_MATH,
  CUBLAS_PEDANTIC_MATH,
  CUBLAS_TF32_TENSOR_OP_MATH,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
};
enum cublasComputeType_t : unsigned {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_16F_PEDANTIC,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC,
  CUBLAS_COMPUTE_64F,
  CUBLAS_COMPUTE_64F_PEDANTIC,
  CUBLAS_COMPUTE_32I,
  CUBLAS_COMPUTE_32I_PEDANTIC,
  CUBLAS_COMPUTE_32F_FAST_16F,
  CUBLAS_COMPUTE_32F_FAST_16BF,
  CUBLAS_COMPUTE_32F_FAST_TF32
};
using cublasHandle_t = struct cublasContext*;
using cublasDataType_t = cudaDataType;

#define cublasCreate cublasCreate_v2
#define cublasDestroy cublasDestroy_v2
#define cublasGetVersion cublasGetVersion_v2
#define cublasSetWorkspace cublasSetWorkspace_v2
#define cublasSetStream cublasSetStream_v2
#define cublasGetStream cublasGetStream_v2
#define cublasSetPointerMode cublasSetPointerMode_v2
#define cublasGetPointerMode cublasGetPointerMode_v2
#define cublasSaxpy cublasSaxpy_v2
#define cublasDaxpy cublasDaxpy_v2
#define cublasSdot cublasSdot_v2
#define cublasDdot cublasDdot_v2
#define cublasSscal cublasSscal_v2
#define cublasDscal cublasDscal_v2
#define cublasSnrm2 cublasSnrm2_v2
#define cublasDnrm2 cublasDnrm2_v2
#define cublasSgemv cublasSgemv_v2
#define cublasDgemv cublasDgemv_v2
#define cublasSgemm cublasSgemm_v2
#define cublasDgemm cublasDgemm_v2

// The parameters of the calls that come in several types.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define CUDACPU_AXPY(T) \
  cublasHandle_t handle, int n, const T *alpha, const T *x, int incx, T *y, int incy
#define CUDACPU_DOT(T) \
  cublasHandle_t handle, int n, const T *x, int incx, const T *y, int incy, T *result
#define CUDACPU_SCAL(T) cublasHandle_t handle, int n, const T *alpha, T *x, int incx
#define CUDACPU_NRM2(T) cublasHandle_t handle, int n, const T *x, int incx, T *result
#define CUDACPU_GEMV(T)                                                                     \
  cublasHandle_t handle, cublasOperation_t trans, int m, int n, const T *alpha, const T *a, \
      int lda, const T *x, int incx, const T *beta, T *y, int incy
#define CUDACPU_ON_MATRICES \
  cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n
#define CUDACPU_GEAM(T)                                                                         \
  CUDACPU_ON_MATRICES, const T *alpha, const T *a, int lda, const T *beta, const T *b, int ldb, \
      T *c, int ldc
#define CUDACPU_GEMM(T)                                                                 \
  CUDACPU_ON_MATRICES, int k, const T *alpha, const T *a, int lda, const T *b, int ldb, \
      const T *beta, T *c, int ldc
#define CUDACPU_GEMM_BATCHED(T)                                                                    \
  CUDACPU_ON_MATRICES, int k, const T *alpha, const T *a, int lda, long long stride_a, const T *b, \
      int ldb, long long stride_b, const T *beta, T *c, int ldc, long long stride_c, int batches
#define CUDACPU_GEMM_EX(T)                                                                      \
  CUDACPU_ON_MATRICES, int k, const T *alpha, const void *a, cudaDataType a_type, int lda,      \
      const void *b, cudaDataType b_type, int ldb, const T *beta, void *c, cudaDataType c_type, \
      int ldc
#define CUDACPU_GEMM_BATCHED_EX                                                               \
  CUDACPU_ON_MATRICES, int k, const void *alpha, const void *a, cudaDataType a_type, int lda, \
      long long stride_a, const void *b, cudaDataType b_type, int ldb, long long stride_b,    \
      const void *beta, void *c, cudaDataType c_type, int ldc, long long stride_c, int batches
#define CUDACPU_VECTOR_COPY int n, int element_bytes, const void *x, int incx, void *y, int incy
#define CUDACPU_MATRIX_COPY \
  int rows, int columns, int element_bytes, const void *a, int lda, void *b, int ldb
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasGetVersion(cublasHandle_t handle, int* version);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream);
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode);
const char* cublasGetStatusName(cublasStatus_t status);
const char* cublasGetStatusString(cublasStatus_t status);

cublasStatus_t cublasSetVector(CUDACPU_VECTOR_COPY);
cublasStatus_t cublasGetVector(CUDACPU_VECTOR_COPY);
cublasStatus_t cublasSetVectorAsync(CUDACPU_VECTOR_COPY, cudaStream_t stream);
cublasStatus_t cublasGetVectorAsync(CUDACPU_VECTOR_COPY, cudaStream_t stream);
cublasStatus_t cublasSetMatrix(CUDACPU_MATRIX_COPY);
cublasStatus_t cublasGetMatrix(CUDACPU_MATRIX_COPY);
cublasStatus_t cublasSetMatrixAsync(CUDACPU_MATRIX_COPY, cudaStream_t stream);
cublasStatus_t cublasGetMatrixAsync(CUDACPU_MATRIX_COPY, cudaStream_t stream);

cublasStatus_t cublasSaxpy(CUDACPU_AXPY(float));
cublasStatus_t cublasDaxpy(CUDACPU_AXPY(double));
cublasStatus_t cublasSdot(CUDACPU_DOT(float));
cublasStatus_t cublasDdot(CUDACPU_DOT(double));
cublasStatus_t cublasSscal(CUDACPU_SCAL(float));
cublasStatus_t cublasDscal(CUDACPU_SCAL(double));
cublasStatus_t cublasSnrm2(CUDACPU_NRM2(float));
cublasStatus_t cublasDnrm2(CUDACPU_NRM2(double));
cublasStatus_t cublasSgemv(CUDACPU_GEMV(float));
cublasStatus_t cublasDgemv(CUDACPU_GEMV(double));
cublasStatus_t cublasSgeam(CUDACPU_GEAM(float));
cublasStatus_t cublasDgeam(CUDACPU_GEAM(double));
cublasStatus_t cublasHgemm(CUDACPU_GEMM(__half));
cublasStatus_t cublasSgemm(CUDACPU_GEMM(float));
cublasStatus_t cublasDgemm(CUDACPU_GEMM(double));
cublasStatus_t cublasHgemmStridedBatched(CUDACPU_GEMM_BATCHED(__half));
cublasStatus_t cublasSgemmStridedBatched(CUDACPU_GEMM_BATCHED(float));
cublasStatus_t cublasDgemmStridedBatched(CUDACPU_GEMM_BATCHED(double));
cublasStatus_t cublasSgemmEx(CUDACPU_GEMM_EX(float));
cublasStatus_t cublasGemmEx(CUDACPU_GEMM_EX(void), cublasComputeType_t compute, cublasGemmAlgo_t);
cublasStatus_t cublasGemmStridedBatchedEx(CUDACPU_GEMM_BATCHED_EX, cublasComputeType_t compute,
                                          cublasGemmAlgo_t);
}

// Older programs give the type of the sums as a cudaDataType.
inline cublasComputeType_t cudacpu_compute_type(cudaDataType type) {
  return type == CUDA_R_16F   ? CUBLAS_COMPUTE_16F
         : type == CUDA_R_64F ? CUBLAS_COMPUTE_64F
         : type == CUDA_R_32I ? CUBLAS_COMPUTE_32I
                              : CUBLAS_COMPUTE_32F;
}

inline cublasStatus_t cublasGemmEx(CUDACPU_GEMM_EX(void), cudaDataType compute,
                                   cublasGemmAlgo_t algorithm) {
  return cublasGemmEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta,
                      c, c_type, ldc, cudacpu_compute_type(compute), algorithm);
}

inline cublasStatus_t cublasGemmStridedBatchedEx(CUDACPU_GEMM_BATCHED_EX, cudaDataType compute,
                                                 cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda,
                                    stride_a, b, b_type, ldb, stride_b, beta, c, c_type, ldc,
                                    stride_c, batches, cudacpu_compute_type(compute), algorithm);
}
