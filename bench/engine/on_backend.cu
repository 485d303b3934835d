// Usage: on_backend [PART_OF_A_NAME]
#include <map>

#include "cases.h"
#include "kernels.h"
#include "lab.h"

int main(int argc, char** argv) {
  const std::map<std::string, decltype(&add)> kernels = {
      {"add", add},         {"product", product},          {"tiled_product", tiled_product},
      {"blur", blur},       {"tree_sum", tree_sum},        {"row_sums", row_sums},
      {"atomics", atomics}, {"exponentials", exponentials}};
  constexpr size_t bytes = most_floats * sizeof(float);
  float *a = nullptr, *b = nullptr, *c = nullptr;
  for (float** array : {&a, &b, &c}) CUDA_CHECK(cudaMalloc(array, bytes));
  const std::vector<float> values = all_inputs();
  for (float* array : {a, b})
    CUDA_CHECK(cudaMemcpy(array, values.data(), bytes, cudaMemcpyHostToDevice));

  Device device;
  device.clear_results = [&] { CUDA_CHECK(cudaMemset(c, 0, bytes)); };
  device.run = [&](const Case& tried) {
    const dim3 grid(tried.grid[0], tried.grid[1]), block(tried.block[0], tried.block[1]);
    kernels.at(tried.name)<<<grid, block>>>(a, b, c, tried.n);
    CUDA_CHECK_LAUNCH();
    CUDA_CHECK(cudaDeviceSynchronize());
  };
  device.fetch_results = [&](std::vector<float>& results) {
    CUDA_CHECK(
        cudaMemcpy(results.data(), c, results.size() * sizeof(float), cudaMemcpyDeviceToHost));
  };
  time_all(device, false, argc > 1 ? argv[1] : "");
  for (float* array : {a, b, c}) CUDA_CHECK(cudaFree(array));
}
