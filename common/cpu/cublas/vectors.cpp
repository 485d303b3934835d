// axpy, scal, dot, nrm2 and gemv.
#include "cpu/cublas/computation.h"
#include "cpu/cublas/system_blas.h"

namespace cudacpu::blas {
namespace {

// A result on the host makes the call wait.
template <class T>
void reduce(Operation& operation, const Context& context, T* result,
            const std::function<T(Computation&)>& compute) {
  require(result != nullptr, "the pointer for the result is null");
  const bool is_on_host = context.pointer_mode == CUBLAS_POINTER_MODE_HOST;
  if (is_on_host) {
    require_on_host("the result", result);
    runtime().captures.forbid_on(runtime().handles.stream(context.stream));
  }
  Computation::submit(operation, context, [=](Computation& work) {
    const T value = compute(work);
    if (!is_on_host) work.writes(Operand::vector("the result", result, sizeof(T), 1, 1), false);
    *result = value;
  });
  if (is_on_host) runtime().queue.wait_for_stream(operation.stream);
}

template <class T>
cublasStatus_t axpy(const char* name, CUDACPU_AXPY(T)) {
  return call(name, handle, [&](Operation& operation, Context& context) {
    if (n <= 0) return;
    const Scalar<T> factor("alpha", alpha, context);
    Computation::submit(operation, context, [=](Computation& work) {
      const T times = work.value_of(factor);
      work.reads(Operand::vector("x", x, sizeof(T), n, incx));
      work.writes(Operand::vector("y", y, sizeof(T), n, incy), true);
      run<T>("axpy", n, times, x, incx, y, incy);
    });
  });
}

template <class T>
cublasStatus_t scal(const char* name, CUDACPU_SCAL(T)) {
  return call(name, handle, [&](Operation& operation, Context& context) {
    if (n <= 0 || incx <= 0) return;
    const Scalar<T> factor("alpha", alpha, context);
    Computation::submit(operation, context, [=](Computation& work) {
      const T times = work.value_of(factor);
      work.writes(Operand::vector("x", x, sizeof(T), n, incx), true);
      run<T>("scal", n, times, x, incx);
    });
  });
}

template <class T>
cublasStatus_t dot(const char* name, CUDACPU_DOT(T)) {
  return call(name, handle, [&](Operation& operation, Context& context) {
    reduce<T>(operation, context, result, [=](Computation& work) {
      if (n <= 0) return T{0};
      work.reads(Operand::vector("x", x, sizeof(T), n, incx));
      work.reads(Operand::vector("y", y, sizeof(T), n, incy));
      return run<T, T>("dot", n, x, incx, y, incy);
    });
  });
}

template <class T>
cublasStatus_t nrm2(const char* name, CUDACPU_NRM2(T)) {
  return call(name, handle, [&](Operation& operation, Context& context) {
    reduce<T>(operation, context, result, [=](Computation& work) {
      if (n <= 0 || incx <= 0) return T{0};
      work.reads(Operand::vector("x", x, sizeof(T), n, incx));
      return run<T, T>("nrm2", n, x, incx);
    });
  });
}

template <class T>
cublasStatus_t gemv(const char* name, CUDACPU_GEMV(T)) {
  return call(name, handle, [&](Operation& operation, Context& context) {
    if (m <= 0 || n <= 0) return;
    const bool turns = trans != CUBLAS_OP_N;
    const int results = turns ? n : m, terms = turns ? m : n;
    const Operand matrix = Operand::matrix("A", a, sizeof(T), trans, results, terms, lda);
    require(incy != 0, "incy is 0, so all results would go to one place");
    const Scalar<T> of_product("alpha", alpha, context), of_y("beta", beta, context);
    Computation::submit(operation, context, [=](Computation& work) {
      const T times = work.value_of(of_product), kept = work.value_of(of_y);
      const Operand result = Operand::vector("y", y, sizeof(T), results, incy);
      for (const Operand& input : {matrix, Operand::vector("x", x, sizeof(T), terms, incx)}) {
        work.reads(input);
        work.require_apart(result, input);
      }
      work.writes(result, kept != 0);
      // Some BLAS would multiply what is there by 0, and keep a NaN.
      for (int i = 0; kept == 0 && i < results; ++i) y[std::size_t{1} * i * result.leading] = 0;
      // Unlike a BLAS, cuBLAS takes an increment of 0 to repeat one value.
      const std::vector<T> repeated(incx == 0 ? terms : 0, *x);
      run<T>("gemv", turns ? 'T' : 'N', m, n, times, a, lda, incx == 0 ? repeated.data() : x,
             incx == 0 ? 1 : incx, kept, y, incy);
    });
  });
}

}  // namespace
}  // namespace cudacpu::blas

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define ON_VECTORS(letter, T)                                                                  \
  cublasStatus_t cublas##letter##axpy(CUDACPU_AXPY(T)) {                                       \
    return cudacpu::blas::axpy("cublas" #letter "axpy", handle, n, alpha, x, incx, y, incy);   \
  }                                                                                            \
  cublasStatus_t cublas##letter##scal(CUDACPU_SCAL(T)) {                                       \
    return cudacpu::blas::scal("cublas" #letter "scal", handle, n, alpha, x, incx);            \
  }                                                                                            \
  cublasStatus_t cublas##letter##dot(CUDACPU_DOT(T)) {                                         \
    return cudacpu::blas::dot("cublas" #letter "dot", handle, n, x, incx, y, incy, result);    \
  }                                                                                            \
  cublasStatus_t cublas##letter##nrm2(CUDACPU_NRM2(T)) {                                       \
    return cudacpu::blas::nrm2("cublas" #letter "nrm2", handle, n, x, incx, result);           \
  }                                                                                            \
  cublasStatus_t cublas##letter##gemv(CUDACPU_GEMV(T)) {                                       \
    return cudacpu::blas::gemv("cublas" #letter "gemv", handle, trans, m, n, alpha, a, lda, x, \
                               incx, beta, y, incy);                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

ON_VECTORS(S, float)
ON_VECTORS(D, double)
#undef ON_VECTORS
