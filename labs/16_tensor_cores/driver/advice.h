// What a wrong element of a product tells about its cause.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>

#include "driver.h"

namespace {
using namespace course;

// c = a times the transpose of b, where a is m x k and b is n x k.
struct Factors {
  // The terms from `first` to just before `end`.
  double sum(size_t row, size_t column, size_t first, size_t end) const {
    double total = 0;
    for (size_t i = first; i < end; ++i) total += term(row * k + i, column * k + i);
    return total;
  }

  double term(size_t in_a, size_t in_b) const {
    return double{__half2float(a[in_a])} * __half2float(b[in_b]);
  }

  const InputArray<half>& a;
  const InputArray<half>& b;
  size_t m, n, k;
};

std::string advice_on_element(const Factors& f, size_t row, size_t column, double got,
                              double tolerance) {
  const auto is_got = [=](double sum) { return std::fabs(got - sum) <= tolerance * sum; };
  // All of b, each of its tiles, or only where the tiles lie.
  double all_turned = 0, tiles_turned = 0, places_turned = 0;
  for (size_t i = 0; i < f.k; ++i) {
    const size_t in_a = row * f.k + i, first_term = i / 16 * 16, first_column = column / 16 * 16;
    all_turned += f.term(in_a, i * f.n + column);
    if (f.k % 16 != 0 || f.n % 16 != 0) continue;
    tiles_turned += f.term(in_a, (first_column + i % 16) * f.k + first_term + column % 16);
    places_turned += f.term(in_a, (first_term + column % 16) * f.n + first_column + i % 16);
  }
  if (is_got(all_turned) || is_got(tiles_turned) || is_got(places_turned))
    return "b is read the wrong way round. It has n rows of k, so index it as you do a: term i is "
           "b[column * k + i], and the stride is k";
  const size_t turned_row = row / 16 * 16 + column % 16,
               turned_column = column / 16 * 16 + row % 16;
  if ((column < f.m && row < f.n && is_got(f.sum(column, row, 0, f.k))) ||
      (turned_row < f.m && turned_column < f.n && is_got(f.sum(turned_row, turned_column, 0, f.k))))
    return "it is the answer with the row and the column swapped: store with mem_row_major, and "
           "take "
           "rows from a and columns from b";
  for (size_t cut = 8; cut < f.k; cut += 8) {
    if (is_got(f.sum(row, column, 0, cut)))
      return text("it has only the first ", cut, " of its ", f.k,
                  " terms: check the loops' bounds, "
                  "and that the last tiles are multiplied too");
    if (is_got(f.sum(row, column, cut, f.k)))
      return text("it has only the last ", f.k - cut, " of its ", f.k,
                  " terms: clear the sums once, "
                  "before the loop, and start with the first tile");
  }
  if (f.m % 256 == 0 && f.k > 64)  // the first check of whole tiles has one round
    return text(
        "the product with k = 64 is right, and this one with k = ", f.k,
        " is not. Each round must load its own columns of a and b, and a refill those of the round "
        "that will use it. And since m and n differ here, check that rows of c are n apart");
  return "";
}

std::string advice_on_product(const Factors& f, const OutputArray<float>& c,
                              const std::string& on_places) {
  const std::vector<float> got = c.download();
  if (std::any_of(got.begin(), got.end(), [](float x) { return std::isnan(x); })) return "";
  const auto errs_by = [&](size_t i, double share) {
    const double answer = f.sum(i / f.n, i % f.n, 0, f.k);
    return std::fabs(got[i] - answer) > share * answer;
  };
  // One element may be close by chance, where a hundred are not.
  size_t first = 0, far = 0;
  while (first + 1 < got.size() && !errs_by(first, c.tolerance)) ++first;
  for (size_t i = first; i < std::min(first + 100, got.size()); ++i)
    far += errs_by(i, 0.02) ? 1 : 0;
  if (far == 0)
    return "it is close, so it was rounded to a half on the way: multiply and add as floats";
  const std::string slip = advice_on_element(f, first / f.n, first % f.n, got[first], c.tolerance);
  return slip.empty() ? "its terms come from the wrong places. " + on_places : slip;
}

}  // namespace
