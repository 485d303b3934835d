// Copies of vectors and matrices between the host and the device.
#include "cpu/api/box.h"
#include "cpu/cublas/call.h"

namespace cudacpu::blas {
namespace {

// A vector is a matrix of one row, with its increment as the leading dimension.
cublasStatus_t transfer(const char* name, cudaMemcpyKind kind, CUDACPU_MATRIX_COPY,
                        OnStream stream = {}) {
  const cublasStatus_t status = call(name, [&](Operation&) {
    const auto refuse = [](const char* why) {
      throw Refusal{CUBLAS_STATUS_MAPPING_ERROR,
                    {Kind::cuda_error, why, "correct the arguments of this call"}};
    };
    if (rows == 1 && columns < 0) refuse("the count is negative");
    require(rows >= 0 && columns >= 0, "a count is negative");
    require(element_bytes > 0 && lda > 0 && ldb > 0,
            "the element size, an increment or a leading dimension is not positive");
    if (columns > 1 && std::min(lda, ldb) < rows)
      refuse("a leading dimension is less than the rows");
  });
  if (status != CUBLAS_STATUS_SUCCESS || rows == 0 || columns == 0) return status;
  const std::size_t size = element_bytes, width = rows * size;
  const auto box = [&](const void* start, int leading) {
    const bool is_dense = (lda == rows && ldb == rows) || columns == 1;
    return is_dense ? Box(start, width * columns) : Box(start, leading * size, width, columns);
  };
  const cudaError_t error = copy_box(name, box(b, ldb), box(a, lda), kind, stream);
  return error == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

}  // namespace
}  // namespace cudacpu::blas

#define TRANSFERS(Verb, kind)                                                                      \
  cublasStatus_t cublas##Verb##Vector(CUDACPU_VECTOR_COPY) {                                       \
    return cudacpu::blas::transfer(__func__, kind, 1, n, element_bytes, x, incx, y, incy);         \
  }                                                                                                \
  cublasStatus_t cublas##Verb##VectorAsync(CUDACPU_VECTOR_COPY, cudaStream_t stream) {             \
    return cudacpu::blas::transfer(__func__, kind, 1, n, element_bytes, x, incx, y, incy, stream); \
  }                                                                                                \
  cublasStatus_t cublas##Verb##Matrix(CUDACPU_MATRIX_COPY) {                                       \
    return cudacpu::blas::transfer(__func__, kind, rows, columns, element_bytes, a, lda, b, ldb);  \
  }                                                                                                \
  cublasStatus_t cublas##Verb##MatrixAsync(CUDACPU_MATRIX_COPY, cudaStream_t stream) {             \
    return cudacpu::blas::transfer(__func__, kind, rows, columns, element_bytes, a, lda, b, ldb,   \
                                   stream);                                                        \
  }

TRANSFERS(Set, cudaMemcpyHostToDevice)
TRANSFERS(Get, cudaMemcpyDeviceToHost)
#undef TRANSFERS
