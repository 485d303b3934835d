// The plain answer, and what the place of a wrong result tells about its cause.
#pragma once

#include <algorithm>
#include <cmath>

#include "driver.h"

namespace {
using namespace course;

struct Convolution {
  // An order of the weights other than the right one stands for a slip.
  enum Order { as_given, transposed, mirrored };

  double at(int row, int column, Order order = as_given) const {
    const int side = 2 * radius + 1;
    double sum = 0;
    for (int r = std::max(row - radius, 0); r <= std::min(row + radius, height - 1); ++r) {
      for (int c = std::max(column - radius, 0); c <= std::min(column + radius, width - 1); ++c) {
        const int i = r - row + radius, j = c - column + radius;
        const int k = order == transposed ? j * side + i : i * side + j;
        sum += double{weights[order == mirrored ? side * side - 1 - k : k]} * in[r * width + c];
      }
    }
    return sum;
  }

  int distance_to_edge(int row, int column) const {
    return std::min({row, column, height - 1 - row, width - 1 - column});
  }

  const InputArray<float>& in;
  const std::vector<float>& weights;
  int radius, height, width;
};

bool is_near(double got, double answer) { return std::fabs(got - answer) <= 2e-6 * answer; }

// For a wrong result whose window lies inside the image.
std::string advice_on_inner(const Convolution& right, int row, int column, float got) {
  if (is_near(got, right.at(row, column, Convolution::transposed)))
    return "the weights' row and column are swapped: weights[i][j] goes with the pixel in row + i "
           "- "
           "2 and column + j - 2";
  if (is_near(got, right.at(row, column, Convolution::mirrored)))
    return "the filter is mirrored: add i and j to the row and the column, and do not subtract "
           "them";
  for (int down = -4; down <= 4; ++down) {
    for (int across = -4; across <= 4; ++across) {
      if (!is_near(got, right.at(row + down, column + across))) continue;
      return text("row ", row, ", column ", column, " has the answer for row ", row + down,
                  ", column ", column + across,
                  std::abs(down) % 2 == 0 && std::abs(across) % 2 == 0
                      ? ": subtract the radius exactly once, when you load a pixel from the image"
                      : ": a thread's window must start where its results do. With 4 results, that "
                        "is row threadIdx.y * 4 of the tile");
    }
  }
  return "";
}

std::string advice_on_convolution(const Convolution& right, const OutputArray<float>& out) {
  const std::vector<float> got = out.download();
  const auto is_gap = [](float value) { return std::isnan(value); };
  const auto gap = std::find_if(got.begin(), got.end(), is_gap);
  if (gap != got.end()) {
    if (gap == got.begin() || std::all_of(gap, got.end(), is_gap))
      return "";  // left to the harness
    return "some results are skipped. Step from block to block by a block's results, and from "
           "thread to thread by a thread's: with 4 results, its first row is threadIdx.y * 4. Then "
           "check that the grid covers the image, with x along a row";
  }
  int inner = 0, wrong = 0, first_row = 0, first_column = 0;
  bool is_wrong_at_a_side = false;
  for (int i = 0; i < right.height * right.width; ++i) {
    const int row = i / right.width, column = i % right.width;
    const bool is_inner = right.distance_to_edge(row, column) > right.radius;
    inner += is_inner ? 1 : 0;
    if (is_near(got[i], right.at(row, column))) continue;
    is_wrong_at_a_side |= row > right.radius && row < right.height - 1 - right.radius;
    if (is_inner && wrong++ == 0) first_row = row, first_column = column;
  }
  if (wrong == 0) {
    return text(
        "only results near an edge are wrong. A pixel outside the image counts as 0, and "
        "the first and the last row and column are inside it, so test with >= 0",
        is_wrong_at_a_side ? ". Test a pixel's column by itself: one past the side is in "
                             "the next row, so its index looks valid"
                           : "");
  }
  std::string slip =
      advice_on_inner(right, first_row, first_column, got[first_row * right.width + first_column]);
  if (!slip.empty()) return slip;
  if (wrong == inner)
    return "every result away from the edges is wrong, so check that a sum has all 25 terms, each "
           "with its own weight, and that rows are `width` pixels apart";
  return text(
      "some results away from the edges are right, and the first that is not is in row ", first_row,
      ", column ", first_column,
      ". If a tile starts or ends near there, load its whole halo, corners too. If a thread "
      "has several results, it needs 4 more rows of pixels than it has rows of results");
}

}  // namespace
