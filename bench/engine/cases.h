// The sizes and right answers of the kernels, and the timing that all who run them share.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

constexpr int most_floats = 1 << 24;

// Whole numbers below 64, so that every sum is exact. Both inputs hold them.
inline float input(int i) {
  return static_cast<float>(static_cast<unsigned>(i) * 2654435761U >> 26);
}

struct Case {
  std::string name;
  int n;
  std::array<unsigned, 2> grid, block;
  double work;  // in any unit, so that runs of different sizes compare
  int results;
  std::function<float(int)> answer;
};

template <class Term>
float sum_of(int count, Term term) {
  float sum = 0;
  for (int k = 0; k < count; ++k) sum += term(k);
  return sum;
}

inline float blurred(int row, int column, int n) {
  const auto neighbour = [=](int k) {
    const int y = row + k / 5 - 2, x = column + k % 5 - 2;
    return y >= 0 && y < n && x >= 0 && x < n ? input(y * n + x) : 0;
  };
  return sum_of(25, neighbour) / 25;
}

// A counter's bits, read as a float.
inline float count_of(int bin, int n) {
  unsigned count = 0;
  for (int i = 0; i < n; ++i) count += input(i) == static_cast<float>(bin) ? 1 : 0;
  float bits = 0;
  std::memcpy(&bits, &count, sizeof bits);
  return bits;
}

// The small sizes are for a peer that would need an hour for the others.
inline std::vector<Case> cases(bool small) {
  const int n = small ? 1 << 15 : most_floats, side = small ? 48 : 768;
  const int image = small ? 64 : 2048, rows = small ? 512 : 4096, few = n / 64;
  const auto line = [](int threads) { return std::array{threads / 256U, 1U}; };
  const auto square = [](int threads) { return std::array{threads / 16U, threads / 16U}; };
  const auto in_runs = [](int length) {
    return [=](int i) { return sum_of(length, [=](int k) { return input(i * length + k); }); };
  };
  const auto multiplied = [=](int i) {
    return sum_of(side,
                  [=](int k) { return input(i / side * side + k) * input(k * side + i % side); });
  };
  const auto decays = [](int i) {
    return sum_of(64, [=](int k) { return std::exp(input(i) * static_cast<float>(k) * -0.001F); });
  };
  const double cube = std::pow(side, 3);
  return {{"add", n, line(n), {256, 1}, 1.0 * n, n, [](int i) { return 2 * input(i); }},
          {"product", side, square(side), {16, 16}, cube, side * side, multiplied},
          {"tiled_product", side, square(side), {16, 16}, cube, side * side, multiplied},
          {"blur",
           image,
           square(image),
           {16, 16},
           1.0 * image * image,
           image * image,
           [=](int i) { return blurred(i / image, i % image, image); }},
          {"tree_sum", n, line(n), {256, 1}, 1.0 * n, n / 256, in_runs(256)},
          {"row_sums", rows, line(rows), {256, 1}, 1.0 * rows * rows, rows, in_runs(rows)},
          {"atomics", n, line(n), {256, 1}, 1.0 * n, 64, [=](int bin) { return count_of(bin, n); }},
          {"exponentials", few, line(few), {256, 1}, 1.0 * few, few, decays}};
}

struct Device {
  std::function<void()> clear_results;
  std::function<void(const Case&)> run;  // and wait
  std::function<void(std::vector<float>&)> fetch_results;
};

inline std::vector<float> all_inputs() {
  std::vector<float> values(most_floats);
  for (int i = 0; i < most_floats; ++i) values[i] = input(i);
  return values;
}

inline void verify(const Case& tried, const std::vector<float>& results) {
  // Every 13th, since the host's own answers would otherwise take longer than the kernels.
  for (int i = 0; i < tried.results; i += 13) {
    const float right = tried.answer(i);
    if (std::fabs(results[i] - right) <= 1e-5F * right) continue;
    std::fprintf(stderr, "bench: result %d of %s is wrong\n", i, tried.name.c_str());
    std::exit(1);
  }
}

// Prints the median milliseconds of each kernel as JSON, scaled up to the full size.
inline void time_all(const Device& device, bool small, const std::string& only) {
  const std::vector<Case> all = cases(small), full = cases(false);
  const char* separator = "{";
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].name.find(only) == std::string::npos) continue;
    std::array<double, 3> ms = {};
    for (double& sample : ms) {
      device.clear_results();
      const auto start = std::chrono::steady_clock::now();
      device.run(all[i]);
      sample = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                   .count();
    }
    std::vector<float> results(all[i].results);
    device.fetch_results(results);
    verify(all[i], results);
    std::sort(ms.begin(), ms.end());
    std::printf("%s\"%s\": %.1f", separator, all[i].name.c_str(),
                ms[1] * full[i].work / all[i].work);
    separator = ", ";
  }
  std::puts("}");
}
