// Seeded inputs, and comparing every element of a result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace course {

// SplitMix64's mixing step. Element i of any input can be recomputed from the seed alone.
inline std::uint64_t mix(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t x = seed * 0xD1342543DE82EF95U + (index + 1) * 0x9E3779B97F4A7C15U;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
  x = (x ^ x >> 27) * 0x94D049BB133111EBU;
  return x ^ x >> 31;
}

// Floats in [0, 1). A modelled run has no data, so there this does nothing.
void fill_random(float* values, std::size_t n, std::uint64_t seed);

// "" if all n agree to within the relative tolerance. Otherwise the first wrong element and the
// pattern. An element with every bit set counts as never written.
std::string mismatch(const float* got, const float* want, std::size_t n, float tolerance = 0);
std::string mismatch(const int* got, const int* want, std::size_t n);

std::string mismatch_on_device(const float* got, const float* want, std::size_t n);

// n zeros, on huge pages where there are any. Page faults would otherwise take most of a run.
// Empty in a modelled run.
std::vector<float> large_vector(std::size_t n);

std::string checksum(const void* data, std::size_t bytes);

// How a measured row proves its result.
struct Verifier {
  std::function<void()> poison;
  std::function<std::string()> mismatch;
};

}  // namespace course
