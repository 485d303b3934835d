#include "harness/lab/add_problem.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "harness/platform/platform.h"

namespace course {
namespace {

std::vector<float> fetch(const float* anywhere, std::size_t n) {
  std::vector<float> values(n);
  if (n > 0) CUDA_CHECK(cudaMemcpy(values.data(), anywhere, n * sizeof(float), cudaMemcpyDefault));
  return values;
}

}  // namespace

AddProblem::AddProblem(Memory memory, std::size_t n, std::uint64_t seed, Offsets offsets)
    : expected(large_vector(n)),
      n_(n),
      memory_(memory),
      offsets_(offsets),
      a_(memory, offsets[0] + n + margin_elements()),
      b_(memory, offsets[1] + n + margin_elements()),
      c_(memory, offsets[2] + n + margin_elements()) {
  if (!platform::has_data()) return;
  const std::size_t filled = n + margin_elements();
  std::vector<float> staged = large_vector(memory == Memory::device ? filled : 0);
  for (const int which : {0, 1}) {
    float* array = which == 0 ? arrays().a : arrays().b;
    float* input = memory == Memory::device ? staged.data() : array;
    fill_random(input, filled, mix(seed, which));
    for (std::size_t i = 0; i < n; ++i) expected[i] += input[i];
    if (memory == Memory::device) {
      CUDA_CHECK(cudaMemcpy(array, input, filled * sizeof(float), cudaMemcpyHostToDevice));
    }
  }
  poison();
}

void AddProblem::poison() const {
  if (memory_ == Memory::device) return c_.poison();
  CUDA_CHECK(cudaDeviceSynchronize());
  std::memset(c_.data(), 0xff, c_.bytes());
}

std::string AddProblem::mismatch() const {
  CUDA_CHECK(cudaDeviceSynchronize());
  const float* c = arrays().c;
  const auto untouched = [](const std::vector<float>& values) {
    return std::all_of(values.begin(), values.end(), [](float value) { return std::isnan(value); });
  };
  if (!untouched(fetch(c_.data(), offsets_[2])) ||
      !untouched(fetch(c + size(), margin_elements()))) {
    return "memory outside c was written: is the guard i < n missing?";
  }
  if (memory_ == Memory::device) return mismatch_on_device(c, expected.data(), size());
  return course::mismatch(c, expected.data(), size(), tolerance);
}

std::string AddProblem::checksum() const {
  return course::checksum(fetch(arrays().c, size()).data(), bytes());
}

Verifier AddProblem::verifier() const {
  return {[this] { poison(); }, [this] { return mismatch(); }};
}

void upload_inputs(Arrays host, Arrays device, std::size_t n) {
  CUDA_CHECK(cudaMemcpyAsync(device.a, host.a, n * sizeof(float), cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaMemcpyAsync(device.b, host.b, n * sizeof(float), cudaMemcpyHostToDevice));
}

void upload_inputs_through(Arrays host, std::size_t n, const Buffer<float>& workspace) {
  for (std::size_t first = 0; first < n; first += workspace.size()) {
    upload_inputs(host.from(first), {workspace.data(), workspace.data(), nullptr},
                  std::min(workspace.size(), n - first));
  }
}

}  // namespace course
