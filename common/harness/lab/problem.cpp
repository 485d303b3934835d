#include "harness/lab/problem.h"

#include <cmath>

#include "base/text.h"
#include "harness/lab/misses.h"

namespace course {
namespace {

constexpr std::size_t elements_a_piece = 1 << 20;

std::vector<unsigned char> fetch_bytes(const unsigned char* device, std::size_t bytes) {
  std::vector<unsigned char> copy(bytes);
  if (bytes > 0) CUDA_CHECK(cudaMemcpy(copy.data(), device, bytes, cudaMemcpyDeviceToHost));
  return copy;
}

bool is_all_poison(const unsigned char* bytes, std::size_t count) {
  return std::all_of(bytes, bytes + count, [](unsigned char byte) { return byte == 0xff; });
}

}  // namespace

AnyOutput::AnyOutput(Type type, std::size_t n, NumberAt answer_at)
    : type_(type),
      n_(n),
      answer_at_(std::move(answer_at)),
      buffer_(Memory::device, (n + margin_elements()) * type.bytes) {}

void AnyOutput::reset() const {
  buffer_.poison();
  if (!starts_as) return;
  std::vector<unsigned char> start(n_ * type_.bytes);
  for (std::size_t i = 0; i < n_; ++i) type_.store(&start[i * type_.bytes], starts_as(i));
  CUDA_CHECK(cudaMemcpy(buffer_.data(), start.data(), start.size(), cudaMemcpyHostToDevice));
  CUDA_CHECK(cudaDeviceSynchronize());
}

// Written so that a NaN fails.
bool AnyOutput::is_right(double got, double answer) const {
  if (tolerance != 0 || absolute_tolerance != 0)
    return std::fabs(got - answer) <= tolerance * std::fabs(answer) + absolute_tolerance;
  if (got == answer) return true;
  alignas(double) unsigned char rounded_answer[sizeof(double)];
  type_.store(rounded_answer, answer);
  return got == type_.load(rounded_answer);
}

std::string AnyOutput::place_of(std::size_t i) const {
  if (columns != 0) return text("row ", i / columns, ", column ", i % columns, " of ", name);
  return n_ == 1 ? name : text("element ", i, " of ", name);
}

std::string AnyOutput::mismatch() const {
  CUDA_CHECK(cudaDeviceSynchronize());
  const auto margin =
      fetch_bytes(buffer_.data() + n_ * type_.bytes, margin_elements() * type_.bytes);
  if (!is_all_poison(margin.data(), margin.size()))
    return "memory after " + name + " was written: is a guard missing?";

  Misses misses(n_, columns);
  std::string words;
  for (std::size_t first = 0; first < n_; first += elements_a_piece) {
    const std::size_t count = std::min(elements_a_piece, n_ - first);
    const auto piece = fetch_bytes(buffer_.data() + first * type_.bytes, count * type_.bytes);
    for (std::size_t i = 0; i < count; ++i) {
      const unsigned char* element = &piece[i * type_.bytes];
      const double got = type_.load(element), answer = answer_at_(first + i);
      if (is_right(got, answer)) continue;
      const bool is_unwritten = !starts_as && is_all_poison(element, type_.bytes);
      misses.add(first + i, got, answer, is_unwritten);
      if (!words.empty()) continue;
      note_wrong_value(buffer_.data() + (first + i) * type_.bytes, got, is_unwritten);
      const int digits = text(got) == text(answer) || std::fabs(got) > 1e5 ? 10 : 6;
      words =
          text(place_of(first + i), " is ", is_unwritten ? "unwritten" : significant(got, digits),
               ", not ", significant(answer, digits));
    }
  }
  if (!misses.any() || n_ == 1) return words;
  return words + "; " + misses.pattern();
}

std::string AnyOutput::checksum() const {
  const auto all = fetch_bytes(buffer_.data(), n_ * type_.bytes);
  return course::checksum(all.data(), all.size());
}

Verifier AnyOutput::verifier() const {
  return {[this] { reset(); }, [this] { return mismatch(); }};
}

}  // namespace course
