// The last rungs of labs 9, 12 and 16, against cuBLAS, in one process. Prints JSON.
#include <cuda_pipeline.h>
#include <mma.h>

#include <cmath>

#ifdef BENCH_HAS_CUBLAS
#include <cublas_v2.h>
#endif

#include "duel.h"
#include "hopper.h"

// The solutions reuse names, so each gets a namespace. Their headers are included above.
// NOLINTBEGIN(bugprone-suspicious-include)
namespace lab9 {
#include "../solutions/09_coalescing/coalescing.cu"
}
namespace lab12 {
#include "../solutions/12_matmul/matmul.cu"
#include "../solutions/12_matmul/plain_register_tile.h"
}  // namespace lab12
namespace lab16 {
#include "../solutions/16_tensor_cores/tensor_cores.cu"
}
// NOLINTEND(bugprone-suspicious-include)

namespace {
using namespace course;

#ifdef BENCH_HAS_CUBLAS
constexpr float one = 1, zero = 0;

void require_cublas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw Stop{exit_failed, text("cuBLAS failed: ", cublasGetStatusString(status))};
}

std::string version_of(cublasHandle_t cublas) {
  int version = 0;
  require_cublas(cublasGetVersion(cublas, &version));
  return text("cuBLAS ", version / 10000, ".", version / 100 % 100, ".", version % 100);
}

void bench_transpose(Scores& scores, cublasHandle_t cublas) {
  constexpr int side = 8192;
  const InputArray<float> in(size_t{side} * side, random_floats(1), 10 * awkward_size + 3);
  const OutputArray<float> out(in.size(), [&](size_t i) { return in[i % side * side + i / side]; });
  const double ratio = fight(
      scores, {"transpose_gb_per_s", "cublas", 8e-9 * side * side, 101}, out,
      [&] { lab9::launch_transpose_padded(in.data(), out.data(), side, side); },
      [&] {
        require_cublas(cublasSgeam(cublas, CUBLAS_OP_T, CUBLAS_OP_T, side, side, &one, in.data(),
                                   side, &zero, in.data(), side, out.data(), side));
      });
  scores.set_ratio("transpose_vs_cublas", ratio, version_of(cublas));
}

// The rows of a repeat, so the host works out only so many rows of the answer.
void bench_product(Scores& scores, cublasHandle_t cublas) {
  constexpr size_t side = 4096, period = 43;
  const InputArray<float> a(side * side, random_floats(1), period * side);
  const InputArray<float> b(side * side, random_floats(2));
  std::vector<double> answer(period * side), row_of_b(side);
  for (size_t i = 0; i < side; ++i) {
    for (size_t column = 0; column < side; ++column) row_of_b[column] = b[i * side + column];
    for (size_t row = 0; row < period; ++row) {
      const double factor = a[row * side + i];
      for (size_t column = 0; column < side; ++column)
        answer[row * side + column] += factor * row_of_b[column];
    }
  }
  OutputArray<float> c(side * side, [&](size_t i) { return answer[i % answer.size()]; });
  c.tolerance = std::ldexp(side + 1, -24);
  // cuBLAS stores by columns, so it sees every matrix transposed, and b comes first.
  const double ratio = fight(
      scores, {"matmul_tflops", "cublas", 2e-12 * side * side * side, 31}, c,
      [&] { lab12::launch_multiply_tuned({a.data(), b.data(), c.data(), side, side, side}); },
      [&] {
        require_cublas(cublasSgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one,
                                   b.data(), side, a.data(), side, &zero, c.data(), side));
      });
  scores.set_ratio("matmul_vs_cublas", ratio, version_of(cublas));

  const auto plain = [&] {
    lab12::launch_multiply_in_registers({a.data(), b.data(), c.data(), side, side, side});
  };
  c.reset();
  plain();
  require_right("the plain register tile", c.mismatch());
  const double ms = race(31, {[&] { return kernel_ms(plain); }})[0];
  scores.figures.set("plain_register_tile_tflops", to_json(2e-9 * side * side * side / ms));
}

void bench_tensor_cores(Scores& scores, cublasHandle_t cublas) {
  constexpr size_t side = 4096, period = 43;
  const auto halves = [](std::uint64_t seed) {
    return [=](size_t i) { return __float2half(random_floats(seed)(i)); };
  };
  const InputArray<half> a(side * side, halves(1), period * side),
      b(side * side, halves(2), period * side);
  std::vector<double> answer(period * period);
  for (size_t i = 0; i < answer.size() * side; ++i) {
    const size_t at = i / side, step = i % side;
    answer[at] += double{__half2float(a[at / period * side + step])} *
                  __half2float(b[at % period * side + step]);
  }
  OutputArray<float> c(side * side, [&](size_t i) {
    return answer[i / side % period * period + i % side % period];
  });
  c.tolerance = std::ldexp(side + 1, -22);
  const auto race_with = [&](const std::string& name, void (*launch)(lab16::Product)) {
    const double ratio = fight(
        scores, {name + "_tflops", "cublas", 2e-12 * side * side * side, 101}, c,
        [&] { launch({a.data(), b.data(), c.data(), side, side, side}); },
        [&] {
          require_cublas(cublasGemmEx(cublas, CUBLAS_OP_T, CUBLAS_OP_N, side, side, side, &one,
                                      b.data(), CUDA_R_16F, side, a.data(), CUDA_R_16F, side, &zero,
                                      c.data(), CUDA_R_32F, side, CUBLAS_COMPUTE_32F,
                                      CUBLAS_GEMM_DEFAULT));
        });
    scores.set_ratio(name + "_vs_cublas", ratio, version_of(cublas));
  };
  race_with("tensor_portable", lab16::launch_multiply_in_stages);
  if (lab16::can_run_wgmma()) return race_with("tensor", lab16::launch_multiply_by_warpgroups);
  scores.skipped.set("tensor_vs_cublas", to_json(text("wgmma needs an H100 or an H200")));
}

void bench_against_cublas(Scores& scores) {
  cublasHandle_t cublas = nullptr;
  require_cublas(cublasCreate(&cublas));
  require_cublas(cublasSetMathMode(cublas, CUBLAS_DEFAULT_MATH));  // no TF32
  bench_transpose(scores, cublas);
  bench_product(scores, cublas);
  bench_tensor_cores(scores, cublas);
  require_cublas(cublasDestroy(cublas));
}
#else
void bench_against_cublas(Scores& scores) {
  for (const char* key :
       {"transpose_vs_cublas", "matmul_vs_cublas", "tensor_portable_vs_cublas", "tensor_vs_cublas"})
    scores.skipped.set(key, to_json(text("this toolkit has no cuBLAS")));
}
#endif

}  // namespace

int main() { return run_benchmarks({bench_against_cublas}); }
