#include "harness/lab/weights.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include "base/text.h"

namespace course {
namespace {

// A warp and a bit, both sides of each power of two, and the end. Fewer where a run is slow.
std::set<std::size_t> telling_indices(std::size_t n) {
  const bool is_small = n <= 1 << 13;
  std::set<std::size_t> indices{0, n / 2, n - 1};
  for (std::size_t i = 0; i < std::min<std::size_t>(n, is_small ? 35 : 2); ++i) indices.insert(i);
  for (std::size_t i = 64; i < n && is_small; i *= 2) indices.insert({i - 1, i});
  return indices;
}

std::string index_list(const std::vector<std::size_t>& indices) {
  constexpr std::size_t most_shown = 5;
  std::string list = indices.size() == 1 ? "index" : "indices";
  for (std::size_t i = 0; i < std::min(indices.size(), most_shown); ++i)
    list += text(i == 0 ? " " : ", ", indices[i]);
  return indices.size() > most_shown ? list + " and more" : list;
}

}  // namespace

std::string uneven_weights(std::size_t n, const std::function<double(std::size_t)>& times_counted) {
  std::map<double, std::vector<std::size_t>> by_weight;
  for (const std::size_t index : telling_indices(n)) {
    const double weight = times_counted(index);
    if (!std::isfinite(weight)) return "";
    by_weight[weight].push_back(index);
  }
  const bool all_alike = by_weight.size() == 1;
  if ((all_alike && by_weight.count(1) != 0) || by_weight.size() > 8) return "";
  std::string words = "given one element at a time, it counts ";
  if (all_alike && by_weight.count(0) != 0) return words + "none of them";
  const char* joint = "";
  for (const auto& [weight, indices] : by_weight) {
    words += text(joint, all_alike ? "each" : index_list(indices), " ",
                  weight == 0   ? "never"
                  : weight == 1 ? "once"
                                : rounded(weight) + " times");
    joint = "; ";
  }
  const bool only_the_end_is_lost = by_weight.size() == 2 && by_weight.count(0) != 0 &&
                                    by_weight.count(1) != 0 &&
                                    by_weight[1].back() < by_weight[0].front();
  return only_the_end_is_lost ? words + ", so the grid, a loop or a tree stops short" : words;
}

}  // namespace course
