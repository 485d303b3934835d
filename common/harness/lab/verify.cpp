#include "harness/lab/verify.h"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iomanip>

#include "base/text.h"
#include "harness/lab/buffer.h"
#include "harness/platform/platform.h"

namespace course {
namespace {

template <class T>
bool is_poison(T value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits == ~std::uint32_t{0};
}

template <class T, class Agree>
std::string compare_elements(const T* got, const T* want, std::size_t n, Agree agree) {
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < n; ++i) wrong += agree(got[i], want[i]) ? 0 : 1;  // vectorises
  if (wrong == 0) return "";
  std::size_t first = n;
  std::size_t unwritten = 0;
  for (std::size_t i = 0; i < n; ++i) {
    if (agree(got[i], want[i])) continue;
    first = std::min(first, i);
    unwritten += is_poison(got[i]) ? 1 : 0;
  }
  const auto digits = std::setprecision(text(got[first]) == text(want[first]) ? 9 : 6);
  return text("element ", first, " of ", n, " is ",
              is_poison(got[first]) ? "unwritten" : text(digits, got[first]), ", not ", digits,
              want[first], "; ", pattern_of_misses(first, wrong, unwritten, n));
}

}  // namespace

std::string pattern_of_misses(std::size_t first, std::size_t wrong, std::size_t unwritten,
                              std::size_t n) {
  if (unwritten == n) return "nothing was written";
  const bool to_the_end = wrong == n - first;
  if (to_the_end && n >= 8 && (first == n / 4 || first == (n + 3) / 4)) {
    return "only the first quarter is right: is a size given in elements where bytes are meant?";
  }
  if (to_the_end && unwritten == wrong) {
    return text("the tail of ", wrong,
                " is untouched: is a count rounded down, or a remainder lost?");
  }
  return text(wrong, " of ", n, " are wrong",
              unwritten == 0 ? "" : text(", ", unwritten, " of them never written"));
}

void fill_random(float* values, std::size_t n, std::uint64_t seed) {
  if (!platform::has_data()) return;
  for (std::size_t i = 0; i < n; ++i)
    values[i] = static_cast<float>(static_cast<int>(mix(seed, i) >> 40)) / (1 << 24);
}

std::string mismatch(const float* got, const float* want, std::size_t n, float tolerance) {
  // Written so that a NaN on either side fails.
  return compare_elements(
      got, want, n, [=](float a, float b) { return std::fabs(a - b) <= tolerance * std::fabs(b); });
}

std::string mismatch(const int* got, const int* want, std::size_t n) {
  return compare_elements(got, want, n, [](int a, int b) { return a == b; });
}

std::string mismatch_on_device(const float* got, const float* want, std::size_t n) {
  const Buffer<float> piece(Memory::pinned, std::min<std::size_t>(n, 1 << 18));
  for (std::size_t first = 0; first < n; first += piece.size()) {
    const std::size_t count = std::min(piece.size(), n - first);
    CUDA_CHECK(
        cudaMemcpy(piece.data(), got + first, count * sizeof(float), cudaMemcpyDeviceToHost));
    if (mismatch(piece.data(), want + first, count).empty()) continue;
    std::vector<float> all(n);  // the pattern shows only in the whole
    CUDA_CHECK(cudaMemcpy(all.data(), got, n * sizeof(float), cudaMemcpyDeviceToHost));
    return mismatch(all.data(), want, n);
  }
  return "";
}

std::vector<float> large_vector(std::size_t n) {
  constexpr std::uintptr_t page = 4096;
  std::vector<float> values;
  if (!platform::has_data()) return values;
  require_spare(Memory::pageable, n * sizeof(float));
  values.reserve(n);
  const std::uintptr_t begin = reinterpret_cast<std::uintptr_t>(values.data()) / page * page;
  madvise(reinterpret_cast<void*>(begin), n * sizeof(float), MADV_HUGEPAGE);
  values.resize(n);
  return values;
}

std::string checksum(const void* data, std::size_t bytes) {
  std::uint64_t hash = bytes;
  for (std::size_t i = 0; i < bytes; ++i)
    hash = mix(hash, static_cast<const std::uint8_t*>(data)[i]);
  char digits[24];
  std::snprintf(digits, sizeof digits, "%016llx", static_cast<unsigned long long>(hash));
  return digits;
}

}  // namespace course
