// A problem is any inputs, and an output that knows its right answer. Both live on the device, and
// are described by a function of the index, so the host keeps no copy of them.
//
//   const InputArray<float> in(n, random_floats(seed));
//   const OutputArray<float> out(n, [&](size_t i) { return 2.0 * in[i]; });
#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "harness/lab/buffer.h"
#include "harness/lab/verify.h"
#include "harness/platform/platform.h"
#include "technique/technique.h"

namespace course {

// A prime, so that no block size, chunk count or vector width divides it.
constexpr std::size_t awkward_size = 100003;

// Over 1024 blocks of 256 threads, so a launch fails whose grid and block are swapped.
constexpr std::size_t size_past_one_blocks_limit = 270001;

// A GPU does not notice a small overrun, so poison after an array shows one. The CPU backend names
// the line instead, for which the buffer must end where the array does.
inline std::size_t margin_elements(std::size_t on_gpu = 1024) {
  return platform::is_gpu() ? on_gpu : 0;
}

// From 0 to just under 1.
inline auto random_floats(std::uint64_t seed) {
  return [=](std::size_t i) { return static_cast<float>(mix(seed, i) >> 40) / (1 << 24); };
}

template <class T>
auto random_whole(std::uint64_t seed, int least, int most) {
  return [=](std::size_t i) {
    return static_cast<T>(least + static_cast<int>(mix(seed, i) % (most - least + 1)));
  };
}

template <class T>
class InputArray {
 public:
  // With a `period` the values repeat, which makes a large input quick to fill and to add up.
  InputArray(std::size_t n, std::function<T(std::size_t)> value_at, std::size_t period = 0)
      : n_(n),
        period_(period == 0 ? n : std::min(period, n)),
        value_at_(std::move(value_at)),
        buffer_(Memory::device, n + margin_elements()) {
    platform::has_data() ? fill() : fill_for_the_model();
  }

  T* data() const { return buffer_.data(); }
  std::size_t size() const { return n_; }
  T operator[](std::size_t i) const { return value_at_(i < period_ ? i : i % period_); }
  operator DeviceRegion() const { return {data(), n_ * sizeof(T)}; }

  // What the device holds now, followed by the margin.
  std::vector<T> download() const { return buffer_.download(); }

  // Calls visit(value, how often it occurs) for one period.
  template <class Visit>
  void tally(Visit visit) const {
    for (std::size_t i = 0; i < period_ && platform::has_data(); ++i)
      visit(value_at_(i), (n_ - i + period_ - 1) / period_);
  }

 private:
  void fill() const {
    if (margin_elements() != 0) buffer_.poison();
    std::vector<T> piece(std::min<std::size_t>(period_, 1 << 20));
    for (std::size_t first = 0; first < period_; first += piece.size()) {
      const std::size_t count = std::min(piece.size(), period_ - first);
      for (std::size_t i = 0; i < count; ++i) piece[i] = value_at_(first + i);
      CUDA_CHECK(cudaMemcpy(data() + first, piece.data(), count * sizeof(T), cudaMemcpyDefault));
    }
    for (std::size_t filled = period_; filled < n_; filled *= 2) {
      const std::size_t count = std::min(filled, n_ - filled);
      CUDA_CHECK(cudaMemcpy(data() + filled, data(), count * sizeof(T), cudaMemcpyDefault));
    }
    CUDA_CHECK(cudaDeviceSynchronize());
  }

  void fill_for_the_model() const {
    std::vector<T> pattern(1 << 14);
    for (std::size_t i = 0; i < std::min(pattern.size(), n_); ++i) pattern[i] = (*this)[i];
    platform::fill_without_data(data(), buffer_.bytes(), pattern.data(),
                                pattern.size() * sizeof(T));
  }

  std::size_t n_, period_;
  std::function<T(std::size_t)> value_at_;
  Buffer<T> buffer_;
};

// All of an OutputArray that does not depend on its type.
class AnyOutput {
 public:
  using NumberAt = std::function<double(std::size_t)>;

  std::string name = "the result";  // for messages
  std::size_t columns = 0;          // if set, messages name a row and a column
  double tolerance = 0;             // relative; with 0, the answer as the type rounds it
  double absolute_tolerance = 0;    // allowed on top of that, for answers that underflow
  NumberAt starts_as;               // for an output that is added to; otherwise it is poisoned

  // If set, it is asked for advice on a wrong result. It may run the student's code again.
  std::function<std::string()> diagnose;
  bool may_overflow = false;  // so that a NaN gets that advice too, and is not taken for poison

  std::size_t size() const { return n_; }
  operator DeviceRegion() const { return {buffer_.data(), n_ * type_.bytes}; }

  void starts_at_zero() {
    starts_as = [](std::size_t /*index*/) { return 0.0; };
  }

  void reset() const;
  std::string mismatch() const;  // "" if every element is right
  std::string checksum() const;
  Verifier verifier() const;

 protected:
  struct Type {
    std::size_t bytes;
    double (*load)(const void* element);
    void (*store)(void* element, double value);
  };

  AnyOutput(Type type, std::size_t n, NumberAt answer_at);
  void* address() const { return buffer_.data(); }

 private:
  bool is_right(double got, double answer) const;
  std::string place_of(std::size_t i) const;

  Type type_;
  std::size_t n_;
  NumberAt answer_at_;
  Buffer<unsigned char> buffer_;
};

// T is a number of up to 8 bytes.
template <class T>
class OutputArray : public AnyOutput {
 public:
  OutputArray(std::size_t n, NumberAt answer_at)
      : AnyOutput({sizeof(T), load, store}, n, std::move(answer_at)) {}

  T* data() const { return static_cast<T*>(address()); }

  std::vector<T> download() const {
    std::vector<T> copy(size());
    CUDA_CHECK(cudaMemcpy(copy.data(), data(), size() * sizeof(T), cudaMemcpyDeviceToHost));
    return copy;
  }

 private:
  static_assert(sizeof(T) <= sizeof(double));
  static double load(const void* element) {
    return static_cast<double>(*static_cast<const T*>(element));
  }
  static void store(void* element, double value) {
    *static_cast<T*>(element) = static_cast<T>(value);
  }
};

}  // namespace course
