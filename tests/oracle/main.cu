// Usage: program INPUT OUTPUT BYTES. Gives a file to the generated kernels, and saves what they
// write.
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "lab.h"

void launch_all(const unsigned long long* in, unsigned* out);

int main(int /*argc*/, char** argv) {
  std::ifstream file(argv[1], std::ios::binary);
  const std::vector<char> input(std::istreambuf_iterator<char>(file), {});
  std::vector<char> output(std::stoul(argv[3]));
  unsigned long long* in = nullptr;
  unsigned* out = nullptr;
  CUDA_CHECK(cudaMalloc(&in, input.size()));
  CUDA_CHECK(cudaMalloc(&out, output.size()));
  CUDA_CHECK(cudaMemcpy(in, input.data(), input.size(), cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemset(out, 0, output.size()));
  launch_all(in, out);
  CUDA_CHECK_LAUNCH();
  CUDA_CHECK(cudaMemcpy(output.data(), out, output.size(), cudaMemcpyDeviceToHost));
  CUDA_CHECK(cudaFree(in));
  CUDA_CHECK(cudaFree(out));
  return std::ofstream(argv[2], std::ios::binary).write(output.data(), output.size()).good() ? 0
                                                                                             : 1;
}
