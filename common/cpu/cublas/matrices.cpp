// gemm in all its forms, and geam.
#include "cpu/cublas/computation.h"
#include "cpu/cublas/system_blas.h"
#include "cpu/engine/instructions/float_formats.h"

namespace cudacpu::blas {
namespace {

struct Given {
  const void* start;
  cudaDataType type;
  int leading;
  long long stride = 0;
};

struct Product {
  cublasOperation_t transa, transb;
  int m, n, k;
  const void *alpha, *beta;
  Given a, b, c;
  cublasComputeType_t compute;
  int batches = 1;
};

std::size_t bytes_of(cudaDataType type) {
  return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
}

bool sums_halves(const Product& product) {
  return product.compute == CUBLAS_COMPUTE_16F || product.compute == CUBLAS_COMPUTE_16F_PEDANTIC;
}

void require_known_types(const Product& product) {
  const cudaDataType in = product.a.type, out = product.c.type;
  for (const cudaDataType type : {in, product.b.type, out}) {
    if (type != CUDA_R_16F && type != CUDA_R_16BF && type != CUDA_R_32F && type != CUDA_R_64F)
      runtime().stop_at_unsupported(
          "cuBLAS's products of complex numbers, integers or 8-bit floats");
  }
  const cublasComputeType_t compute = product.compute;
  const bool sums_floats = compute == CUBLAS_COMPUTE_32F ||
                           compute == CUBLAS_COMPUTE_32F_PEDANTIC ||
                           compute >= CUBLAS_COMPUTE_32F_FAST_16F;
  const bool sums_doubles = compute == CUBLAS_COMPUTE_64F || compute == CUBLAS_COMPUTE_64F_PEDANTIC;
  const bool fits = sums_halves(product) ? in == CUDA_R_16F && out == in
                    : sums_doubles
                        ? in == CUDA_R_64F && out == in
                        : sums_floats && in != CUDA_R_64F && (out == in || out == CUDA_R_32F);
  if (fits && product.b.type == in) return;
  throw Refusal{
      CUBLAS_STATUS_NOT_SUPPORTED,
      {Kind::cuda_error, "cuBLAS has no product for these types",
       "give A and B one type, and C that type or CUDA_R_32F; CUBLAS_COMPUTE_32F suits all "
       "but doubles"}};
}

// One matrix of a batch, as numbers that a BLAS knows: those of 16 bits are copied as floats.
template <class T>
class Widened {
 public:
  Widened(const Operand& operand, cudaDataType type, int batch)
      : start(operand.in_batch<T>(batch)),
        leading(operand.leading),
        operand_(operand),
        is_half_(type == CUDA_R_16F) {
    if (operand.element_bytes == sizeof(T)) return;
    narrow_ = operand.in_batch<u16>(batch);
    leading = std::max(operand.rows, 1);
    copy_.resize(std::size_t{1} * operand.rows * operand.columns);
    start = copy_.data();
    for_each([&](T& wide, u16 narrow) {
      wide = static_cast<T>(is_half_ ? from_half(narrow) : from_brain_float(narrow));
    });
  }

  void round_back() {
    for_each(
        [&](T wide, u16& narrow) { narrow = is_half_ ? to_half(wide) : to_brain_float(wide); });
  }

  T* start;
  int leading;

 private:
  template <class Visit>
  void for_each(Visit visit) {
    for (std::size_t i = 0; i < copy_.size(); ++i)
      visit(copy_[i], narrow_[i / leading * operand_.leading + i % leading]);
  }

  Operand operand_;
  bool is_half_;
  u16* narrow_ = nullptr;
  std::vector<T> copy_;
};

template <class T>
void clear(T* start, int rows, int columns, int leading) {
  for (std::size_t column = 0; column < static_cast<std::size_t>(columns); ++column)
    std::fill_n(start + column * leading, rows, T{0});
}

char letter_of(cublasOperation_t operation) { return operation == CUBLAS_OP_N ? 'N' : 'T'; }

// Sums are in T. Alpha and beta are of type Factor.
template <class T, class Factor>
void multiply(Operation& operation, const Context& context, const Product& product) {
  const auto operand = [&](const char* name, Given given, cublasOperation_t turn, int rows,
                           int columns) {
    Operand made = Operand::matrix(name, given.start, bytes_of(given.type), turn, rows, columns,
                                   given.leading);
    made.batches = product.batches;
    made.stride = given.stride;
    return made;
  };
  require(product.batches >= 0, "the count of matrices is negative");
  const Operand a = operand("A", product.a, product.transa, product.m, product.k);
  const Operand b = operand("B", product.b, product.transb, product.k, product.n);
  const Operand c = operand("C", product.c, CUBLAS_OP_N, product.m, product.n);
  if (c.is_empty()) return;
  const Scalar<Factor> alpha("alpha", product.alpha, context), beta("beta", product.beta, context);
  Computation::submit(operation, context, [=](Computation& work) {
    const auto value_of = [&](const Scalar<Factor>& scalar) {
      const Factor value = work.value_of(scalar);
      return static_cast<T>(sizeof value == 2 ? from_half(static_cast<u32>(value)) : value);
    };
    const T times = value_of(alpha), kept = value_of(beta);
    const int terms = times == 0 ? 0 : product.k;
    for (Operand input : {a, b}) {
      if (terms == 0) break;
      work.reads(input);
      work.require_apart(c, input);
    }
    work.writes(c, kept != 0);
    for (int batch = 0; batch < product.batches; ++batch) {
      const auto input = [&](Operand whole, cudaDataType type) {
        if (terms == 0) whole.columns = 0;
        return Widened<T>(whole, type, batch);
      };
      const Widened<T> left = input(a, product.a.type), right = input(b, product.b.type);
      Widened<T> result(c, product.c.type, batch);
      // Some BLAS would multiply what is there by 0, and keep a NaN.
      if (kept == 0) clear(result.start, c.rows, c.columns, result.leading);
      run<T>("gemm", letter_of(product.transa), letter_of(product.transb), product.m, product.n,
             terms, times, left.start, left.leading, right.start, right.leading, kept, result.start,
             result.leading);
      result.round_back();
    }
  });
}

cublasStatus_t gemm(const char* name, cublasHandle_t handle, const Product& product) {
  return call(name, handle, [&](Operation& operation, Context& context) {
    require_known_types(product);
    if (sums_halves(product)) return multiply<float, u16>(operation, context, product);
    if (product.c.type == CUDA_R_64F) return multiply<double, double>(operation, context, product);
    multiply<float, float>(operation, context, product);
  });
}

template <class T>
cublasStatus_t geam(const char* name, CUDACPU_GEAM(T)) {
  return call(name, handle, [&](Operation& operation, Context& context) {
    struct Term {
      Operand matrix;
      bool turns;
      Scalar<T> factor;
    };
    const Operand result = Operand::matrix("C", c, sizeof(T), CUBLAS_OP_N, m, n, ldc);
    const std::array<Term, 2> terms = {{{Operand::matrix("A", a, sizeof(T), transa, m, n, lda),
                                         transa != CUBLAS_OP_N,
                                         {"alpha", alpha, context}},
                                        {Operand::matrix("B", b, sizeof(T), transb, m, n, ldb),
                                         transb != CUBLAS_OP_N,
                                         {"beta", beta, context}}}};
    for (const Term& term : terms) {
      require(term.matrix.start != c || (!term.turns && term.matrix.leading == ldc),
              std::string("C is ") + term.matrix.name +
                  ", which is transposed or has another leading dimension",
              "give the result memory of its own");
    }
    if (result.is_empty()) return;
    Computation::submit(operation, context, [=](Computation& work) {
      const std::array<T, 2> factors = {work.value_of(terms[0].factor),
                                        work.value_of(terms[1].factor)};
      for (const int i : {0, 1}) {
        if (factors[i] == 0) continue;
        work.reads(terms[i].matrix);
        if (terms[i].matrix.start != c) work.require_apart(result, terms[i].matrix);
      }
      work.writes(result, false);
      for (std::size_t column = 0; column < static_cast<std::size_t>(n); ++column) {
        std::vector<T> sums(m);
        for (const int i : {0, 1}) {
          const auto& [matrix, turns, factor] = terms[i];
          if (factors[i] == 0) continue;
          const T* first = matrix.template in_batch<T>(0) + column * (turns ? 1 : matrix.leading);
          run<T>("axpy", m, factors[i], first, turns ? matrix.leading : 1, sums.data(), 1);
        }
        std::copy(sums.begin(), sums.end(), c + column * ldc);
      }
    });
  });
}

}  // namespace
}  // namespace cudacpu::blas

using cudacpu::blas::geam, cudacpu::blas::gemm;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define PRODUCTS(letter, T, bits)                                              \
  cublasStatus_t cublas##letter##gemm(CUDACPU_GEMM(T)) {                       \
    return gemm("cublas" #letter "gemm", handle,                               \
                {transa,                                                       \
                 transb,                                                       \
                 m,                                                            \
                 n,                                                            \
                 k,                                                            \
                 alpha,                                                        \
                 beta,                                                         \
                 {a, CUDA_R_##bits, lda},                                      \
                 {b, CUDA_R_##bits, ldb},                                      \
                 {c, CUDA_R_##bits, ldc},                                      \
                 CUBLAS_COMPUTE_##bits});                                      \
  }                                                                            \
  cublasStatus_t cublas##letter##gemmStridedBatched(CUDACPU_GEMM_BATCHED(T)) { \
    return gemm(__func__, handle,                                              \
                {transa,                                                       \
                 transb,                                                       \
                 m,                                                            \
                 n,                                                            \
                 k,                                                            \
                 alpha,                                                        \
                 beta,                                                         \
                 {a, CUDA_R_##bits, lda, stride_a},                            \
                 {b, CUDA_R_##bits, ldb, stride_b},                            \
                 {c, CUDA_R_##bits, ldc, stride_c},                            \
                 CUBLAS_COMPUTE_##bits,                                        \
                 batches});                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

PRODUCTS(H, __half, 16F)
PRODUCTS(S, float, 32F)
PRODUCTS(D, double, 64F)
#undef PRODUCTS

cublasStatus_t cublasSgemmEx(CUDACPU_GEMM_EX(float)) {
  return gemm(__func__, handle,
              {transa,
               transb,
               m,
               n,
               k,
               alpha,
               beta,
               {a, a_type, lda},
               {b, b_type, ldb},
               {c, c_type, ldc},
               CUBLAS_COMPUTE_32F});
}

cublasStatus_t cublasGemmEx(CUDACPU_GEMM_EX(void), cublasComputeType_t compute, cublasGemmAlgo_t) {
  return gemm(__func__, handle,
              {transa,
               transb,
               m,
               n,
               k,
               alpha,
               beta,
               {a, a_type, lda},
               {b, b_type, ldb},
               {c, c_type, ldc},
               compute});
}

cublasStatus_t cublasGemmStridedBatchedEx(CUDACPU_GEMM_BATCHED_EX, cublasComputeType_t compute,
                                          cublasGemmAlgo_t) {
  return gemm(__func__, handle,
              {transa,
               transb,
               m,
               n,
               k,
               alpha,
               beta,
               {a, a_type, lda, stride_a},
               {b, b_type, ldb, stride_b},
               {c, c_type, ldc, stride_c},
               compute,
               batches});
}

cublasStatus_t cublasSgeam(CUDACPU_GEAM(float)) {
  return geam(__func__, handle, transa, transb, m, n, alpha, a, lda, beta, b, ldb, c, ldc);
}

cublasStatus_t cublasDgeam(CUDACPU_GEAM(double)) {
  return geam(__func__, handle, transa, transb, m, n, alpha, a, lda, beta, b, ldb, c, ldc);
}
