// Prints the status of each call, and a digest of all that it may have written. The inputs are
// small whole numbers, so any order of sums gives the same. cublas_h100.txt holds what an H100
// prints.
#include <cublas_v2.h>

#include <cmath>
#include <cstdio>
#include <vector>

constexpr int cells = 4096;
constexpr cublasOperation_t N = CUBLAS_OP_N, T = CUBLAS_OP_T;
cublasHandle_t h;

template <class Number>
struct Array {
  explicit Array(unsigned seed) : seed(seed) { cudaMalloc(&at, cells * sizeof(Number)); }
  ~Array() { cudaFree(at); }

  void fill() {
    std::vector<Number> values;
    for (unsigned i = 0, state = seed; i < cells; ++i)
      values.push_back(static_cast<float>((state = state * 1664525 + 1013904223) >> 30) - 1);
    cudaMemcpy(at, values.data(), cells * sizeof(Number), cudaMemcpyHostToDevice);
  }

  double digest() const {
    std::vector<Number> values(cells);
    cudaMemcpy(values.data(), at, cells * sizeof(Number), cudaMemcpyDeviceToHost);
    double sum = 0;
    for (int i = 0; i < cells; ++i) sum += static_cast<float>(values[i]) * (1.0 + i * i % 1009);
    return sum;
  }

  unsigned seed;
  Number* at = nullptr;
};

template <class In, class Out = In>
struct Arrays {
  Arrays() { a.fill(), b.fill(), c.fill(); }

  void show(const char* call, cublasStatus_t status) {
    const cudaError_t last = cudaGetLastError();
    std::printf("= %zu %s: %s %d %.2f\n", sizeof(In), call, cublasGetStatusName(status), last,
                c.digest());
    c.fill();
  }

  Array<In> a{1}, b{2};
  Array<Out> c{3};
};

#define SHOW(...) v.show(#__VA_ARGS__, __VA_ARGS__)
#define NAMES(v)                                          \
  [[maybe_unused]] const auto a = (v).a.at, b = (v).b.at; \
  const auto c = (v).c.at

template <class Number, class Gemm, class Batched>
void products(Gemm gemm, Batched batched) {
  Arrays<Number> v;
  NAMES(v);
  const Number two = 2.0F, less = -1.0F, zero = 0.0F;
  for (const cublasOperation_t first : {N, T, CUBLAS_OP_C}) {
    for (const cublasOperation_t second : {N, T})
      SHOW(gemm(h, first, second, 7, 5, 9, &two, a, 11, b, 13, &less, c, 8));
  }
  SHOW(gemm(h, N, N, 7, 5, 9, &zero, a, 7, b, 9, &two, c, 7));
  SHOW(gemm(h, N, N, 7, 5, 0, &two, a, 7, b, 1, &two, c, 7));
  SHOW(gemm(h, N, N, 0, 5, 9, &two, a, 1, b, 9, &two, c, 1));
  SHOW(gemm(h, N, N, 7, 5, 9, &two, a, 6, b, 9, &two, c, 7));
  SHOW(gemm(h, T, N, 7, 5, 9, &two, a, 8, b, 9, &two, c, 7));
  SHOW(gemm(h, N, T, 7, 5, 9, &two, a, 7, b, 4, &two, c, 7));
  SHOW(gemm(h, N, N, 7, 5, 9, &two, a, 7, b, 9, &two, c, 6));
  SHOW(gemm(h, N, N, -1, 5, 9, &two, a, 7, b, 9, &two, c, 7));
  SHOW(gemm(nullptr, N, N, 7, 5, 9, &two, a, 7, b, 9, &two, c, 7));
  cudaMemset(c, 0xff, 35 * sizeof(Number));  // NaN, which a beta of 0 must not keep
  SHOW(gemm(h, N, N, 7, 5, 9, &two, a, 7, b, 9, &zero, c, 7));
  SHOW(batched(h, N, T, 7, 5, 9, &two, a, 7, 70, b, 6, 0, &less, c, 8, 48, 3));
  SHOW(batched(h, N, N, 7, 5, 9, &two, a, 7, 70, b, 9, 45, &less, c, 8, 48, 0));
  SHOW(batched(h, N, N, 7, 5, 9, &two, a, 7, 70, b, 9, 45, &less, c, 8, 48, -1));
}

template <class In, class Out>
void mixed_products(cudaDataType in, cudaDataType out) {
  Arrays<In, Out> v;
  NAMES(v);
  const float two = 2, less = -1;
  constexpr cublasGemmAlgo_t any = CUBLAS_GEMM_DEFAULT;
  for (const cublasComputeType_t sums : {CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_TF32,
                                         CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF})
    SHOW(cublasGemmEx(h, T, N, 7, 5, 9, &two, a, in, 10, b, in, 9, &less, c, out, 8, sums, any));
  SHOW(cublasGemmEx(h, N, N, 7, 5, 9, &two, a, in, 7, b, in, 9, &less, c, out, 8, CUDA_R_32F, any));
  SHOW(cublasSgemmEx(h, N, T, 7, 5, 9, &two, a, in, 7, b, in, 9, &less, c, out, 8));
  SHOW(cublasGemmStridedBatchedEx(h, N, N, 8, 5, 9, &two, a, in, 8, 80, b, in, 9, 48, &less, c, out,
                                  8, 48, 4, CUBLAS_COMPUTE_32F, any));
  const double wide = 1;
  SHOW(cublasGemmEx(h, N, N, 7, 5, 9, &wide, a, in, 7, b, in, 9, &wide, c, out, 8,
                    CUBLAS_COMPUTE_64F, any));
}

template <class Number, class Axpy, class Scal, class Dot, class Nrm2, class Gemv, class Geam>
void vectors(Axpy axpy, Scal scal, Dot dot, Nrm2 nrm2, Gemv gemv, Geam geam) {
  Arrays<Number> v;
  NAMES(v);
  const Number two = 2, less = -1, zero = 0;
  for (const int step : {1, 3, -2, 0}) {
    Number sum = 5, length = 5;
    SHOW(axpy(h, 33, &two, a, step, c, 2));
    SHOW(scal(h, 33, &two, c, step));
    SHOW(dot(h, 33, a, step, b, 1, &sum));
    SHOW(nrm2(h, 33, a, step, &length));
    std::printf("= %g %.4f\n", sum, length);
    SHOW(gemv(h, N, 7, 9, &two, a, 8, b, step, &less, c, 2));
    if (step != 0) SHOW(gemv(h, T, 7, 9, &two, a, 8, b, 1, &zero, c, step));
  }
  for (const int n : {0, -1}) {
    Number sum = 5, length = 5;
    SHOW(axpy(h, n, &two, a, 1, c, 1));
    SHOW(scal(h, n, &two, c, 1));
    SHOW(dot(h, n, a, 1, b, 1, &sum));
    SHOW(nrm2(h, n, a, 1, &length));
    std::printf("= %g %g\n", sum, length);
    SHOW(gemv(h, N, 7, n, &two, a, 8, b, 1, &less, c, 1));
    SHOW(geam(h, N, N, 7, n, &two, a, 8, &less, b, 7, c, 9));
  }
  SHOW(gemv(h, T, 7, 9, &two, a, 6, b, 1, &less, c, 1));
  SHOW(geam(h, T, N, 7, 9, &two, a, 10, &less, b, 7, c, 8));
  SHOW(geam(h, N, T, 7, 9, &two, c, 8, &less, b, 9, c, 8));
  SHOW(geam(h, T, N, 7, 9, &two, a, 9, &zero, b, 7, c, 7));
  SHOW(geam(h, T, N, 7, 9, &two, a, 9, &zero, c, 7, c, 7));
  SHOW(geam(h, T, N, 7, 7, &two, c, 7, &less, b, 7, c, 7));
  SHOW(geam(h, T, N, 7, 9, &two, a, 8, &less, b, 7, c, 7));
  SHOW(geam(h, T, N, 7, 9, &two, a, 9, &zero, b, 1, c, 7));
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
  SHOW(dot(h, 33, a, 1, b, 1, c + 5));
  SHOW(gemv(h, N, 7, 9, a + 101, a, 8, b, 1, b + 102, c, 1));
  cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
}

void transfers_and_streams() {
  Arrays<float> v;
  NAMES(v);
  std::vector<float> host(200, 3), back(200);
  SHOW(cublasSetVector(20, 4, host.data(), 2, c, 3));
  SHOW(cublasSetVector(20, 4, host.data(), 0, c, 3));
  SHOW(cublasSetVector(0, 4, host.data(), 1, c, 1));
  SHOW(cublasSetVector(20, 0, host.data(), 1, c, 1));
  SHOW(cublasSetMatrix(5, 6, 4, host.data(), 7, c, 9));
  SHOW(cublasSetMatrix(5, -6, 4, host.data(), 7, c, 9));
  SHOW(cublasGetMatrix(5, 6, 4, a, 7, back.data(), 9));
  SHOW(cublasGetVector(20, 4, b, 3, back.data() + 100, 2));
  SHOW(cublasSetVector(200, 4, back.data(), 1, c, 1));

  cudaStream_t stream = nullptr, asked = nullptr;
  cudaStreamCreate(&stream);
  SHOW(cublasSetStream(h, stream));
  SHOW(cublasGetStream(h, &asked));
  std::printf("= %d\n", asked == stream);
  SHOW(cublasSetMatrixAsync(5, 6, 4, host.data(), 7, c, 9, stream));
  float factor = 2;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  const cublasStatus_t captured = cublasSaxpy(h, 33, &factor, a, 1, c, 1);
  cudaStreamEndCapture(stream, &graph);
  factor = 100;
  cudaGraphInstantiate(&executable, graph, 0);
  for (int i = 0; i < 3; ++i) cudaGraphLaunch(executable, stream);
  v.show("a graph", captured);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  SHOW(cublasSetStream(h, nullptr));
  cudaStreamDestroy(stream);

  // These come last, since on a GPU they make a later copy report a failure too.
  SHOW(cublasSetVector(-1, 4, host.data(), 1, c, 1));
  SHOW(cublasSetMatrix(5, 6, 4, host.data(), 4, c, 9));
}

int main() {
  if (cublasCreate(&h) != CUBLAS_STATUS_SUCCESS) return 1;
  products<float>(cublasSgemm, cublasSgemmStridedBatched);
  products<double>(cublasDgemm, cublasDgemmStridedBatched);
  products<__half>(cublasHgemm, cublasHgemmStridedBatched);
  mixed_products<float, float>(CUDA_R_32F, CUDA_R_32F);
  mixed_products<__half, float>(CUDA_R_16F, CUDA_R_32F);
  mixed_products<__half, __half>(CUDA_R_16F, CUDA_R_16F);
  mixed_products<__nv_bfloat16, float>(CUDA_R_16BF, CUDA_R_32F);
  mixed_products<__nv_bfloat16, __nv_bfloat16>(CUDA_R_16BF, CUDA_R_16BF);
  mixed_products<float, __half>(CUDA_R_32F, CUDA_R_16F);
  vectors<float>(cublasSaxpy, cublasSscal, cublasSdot, cublasSnrm2, cublasSgemv, cublasSgeam);
  vectors<double>(cublasDaxpy, cublasDscal, cublasDdot, cublasDnrm2, cublasDgemv, cublasDgeam);
  transfers_and_streams();
  return cublasDestroy(h);
}
