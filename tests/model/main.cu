// Usage: PROGRAM SAMPLES [CASE...]. Prints each case's name and its median time in milliseconds.
#include <algorithm>
#include <cstdlib>

#include "cases.h"

namespace {

constexpr size_t pool_bytes = pool_floats * sizeof(float);

Pool make_pool() {
  Pool pool{};
  for (float** array : {&pool.a, &pool.b, &pool.c}) CUDA_CHECK(cudaMalloc(array, pool_bytes));
  for (float** array : {&pool.pinned_a, &pool.pinned_b, &pool.pinned_c})
    CUDA_CHECK(cudaMallocHost(array, pool_bytes));
  for (cudaStream_t& stream : pool.streams) CUDA_CHECK(cudaStreamCreate(&stream));
  CUDA_CHECK(cudaMalloc(&pool.keys, pool_bytes));
  pool.pageable = new float[pool_floats];

  std::vector<int> keys(pool_floats);
  unsigned long long state = 1;
  for (int i = 0; i < pool_floats; ++i) {
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    keys[i] = static_cast<int>(state >> 33);
    pool.pageable[i] = static_cast<float>(state >> 40) / (1 << 24);
  }
  CUDA_CHECK(cudaMemcpy(pool.keys, keys.data(), pool_bytes, cudaMemcpyDefault));
  for (float* array : {pool.a, pool.b, pool.c, pool.pinned_a, pool.pinned_b, pool.pinned_c})
    CUDA_CHECK(cudaMemcpy(array, pool.pageable, pool_bytes, cudaMemcpyDefault));
  return pool;
}

void free_pool(const Pool& pool) {
  for (float* array : {pool.a, pool.b, pool.c}) CUDA_CHECK(cudaFree(array));
  for (float* array : {pool.pinned_a, pool.pinned_b, pool.pinned_c})
    CUDA_CHECK(cudaFreeHost(array));
  for (cudaStream_t stream : pool.streams) CUDA_CHECK(cudaStreamDestroy(stream));
  CUDA_CHECK(cudaFree(pool.keys));
  delete[] pool.pageable;
}

// The default stream waits for all the pool's streams, so its events cover their work too.
float median_ms(const Case& timed, const Pool& pool, int samples) {
  EventTimer timer;
  std::vector<float> times;
  for (int sample = 0; sample <= samples; ++sample) {
    timer.start();
    timed.run(pool);
    CUDA_CHECK_LAUNCH();
    const float ms = timer.stop_ms();
    if (sample > 0) times.push_back(ms);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) {
  const int samples = argc > 1 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 0;
  if (samples < 1) return std::fputs("give the number of samples\n", stderr), 2;
  const std::vector<std::string> chosen(argv + 2, argv + argc);
  const Pool pool = make_pool();
  for (const Case& timed : all_cases()) {
    if (chosen.empty() || std::count(chosen.begin(), chosen.end(), timed.name) != 0)
      std::printf("%s %.6f\n", timed.name.c_str(), median_ms(timed, pool, samples));
  }
  free_pool(pool);
}
