// The scores that a softmax is tried on, their plain answer, and advice on a wrong result.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>

#include "driver.h"

namespace {
using namespace course;

// Beyond what even a double's exp can take.
constexpr float far = 800;

// A row's scores lie within 4 of its level. A peak stands far above them, so that a maximum which
// misses it makes expf overflow.
struct Kind {
  float level;
  enum { none, last, anywhere } peak;
  const char* advice;  // for code that is right on the kinds before this one
};

constexpr const char* on_peaks =
    "rows of similar scores are right, but not those in which one is 800 above the others: the "
    "maximum must take in every score, and all of a row's threads must use the same one";

constexpr Kind kinds[] = {
    {0, Kind::none, nullptr},  // which get a closer look
    {far, Kind::none,
     "small scores are right, but not those near 800: expf overflows above 88.7, so subtract the "
     "row's maximum first"},
    {-far, Kind::none,
     "scores near -800 go wrong, where expf gives 0: start the maximum at `lowest`, and let no 0 "
     "from past the row's end into it"},
    {0, Kind::last, on_peaks},
    {0, Kind::anywhere, on_peaks}};

class Scores {
 public:
  // The rows repeat, so that the host can check all of a large result.
  static constexpr size_t period = 43;

  // Without `only`, the rows take the kinds in turn.
  Scores(std::uint64_t seed, size_t columns, const Kind* only)
      : seed_(seed), columns_(columns), only_(only) {}

  float at(size_t i) const {
    const size_t row = i / columns_ % period, column = i % columns_;
    const Kind& kind = only_ != nullptr ? *only_ : kinds[row % std::size(kinds)];
    const size_t peak = kind.peak == Kind::last ? columns_ - 1 : mix(seed_ + 1, row) % columns_;
    if (kind.peak != Kind::none && column == peak) return kind.level + far;
    return kind.level + 8 * random_floats(seed_)(row * columns_ + column) - 4;
  }

  double answer_at(size_t i) {
    const size_t row = i / columns_ % period;
    if (answers_[row].empty()) answers_[row] = softmax_of(row);
    return answers_[row][i % columns_];
  }

 private:
  std::vector<double> softmax_of(size_t row) const {
    std::vector<double> values(columns_);
    for (size_t i = 0; i < columns_; ++i) values[i] = at(row * columns_ + i);
    const double maximum = *std::max_element(values.begin(), values.end());
    double sum = 0;
    for (double& value : values) sum += value = std::exp(value - maximum);
    for (double& value : values) value /= sum;
    return values;
  }

  std::uint64_t seed_;
  size_t columns_;
  const Kind* only_;
  std::vector<double> answers_[period];
};

struct Problem {
  Problem(std::uint64_t seed, size_t rows, size_t columns, const Kind* only)
      : scores(seed, columns, only),
        in(
            rows * columns, [this](size_t i) { return scores.at(i); }, Scores::period * columns),
        out(rows * columns, [this](size_t i) { return scores.answer_at(i); }) {
    out.name = text("the softmax of ", rows, " x ", columns, " scores");
    out.columns = columns;
    // A step of the sum may round an expf, a product and an add, by under 2^-21 together. The 256
    // is for the faster kinds of exp, and for rounding their arguments.
    out.tolerance = std::ldexp(columns + 256, -21);
    out.absolute_tolerance = 1e-30;
  }

  Scores scores;
  InputArray<float> in;
  OutputArray<float> out;
};

// Each result of a row has the same factor, so the way in which they are off tells much.
std::string advice_on_ordinary_row(const float* got, const std::vector<double>& answers,
                                   double tolerance) {
  const size_t n = answers.size();
  const auto is_unwritten = [](float value) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return bits == ~std::uint32_t{0};  // the poison, which is no NaN that arithmetic gives
  };
  if (const size_t gap = std::find_if(got, got + n, is_unwritten) - got; gap < n) {
    return gap == 0 ? "a row is not stored: check the grid and the guard, and that row r starts at "
                      "r * columns"
                    : text("only ", gap, " results of a row of ", n,
                           " are stored before a gap. Loop over the whole row, and where it is "
                           "longer than your threads hold, use task 3's kernel");
  }
  if (!std::all_of(got, got + n, [](float value) { return std::isfinite(value); }))
    return "ordinary scores give no number. Start a maximum at `lowest` and a sum at 0. Every "
           "argument of expf must be at most 0: a sum is rescaled by expf(old maximum - new one)";
  const double factor = got[0] / answers[0];
  for (size_t i = 1; i < n; ++i) {
    if (std::fabs(got[i] / answers[i] - factor) <= 2 * tolerance * factor) continue;
    return text("the results in columns 0 and ", i,
                " of a row are off by different factors. Make each from its own score, with the "
                "maximum and the sum of the whole row: those that max_of_block and sum_of_block "
                "return, and not a thread's or a warp's own");
  }
  if (std::fabs(factor - 1) <= tolerance) return "";
  return text("a row's results are in the right proportions, but add up to ",
              significant(factor, 4), ". Subtract the same maximum in the sum and in the store. ",
              factor > 1
                  ? "The sum must cover the whole row, so where a block shares a row, divide by "
                    "what sum_of_block returns"
                  : "The sum must count each score once and no place past the row's end, and be "
                    "rescaled before its maximum is overwritten, also to the block's");
}

std::string advice_on_ordinary_scores(Problem& problem) {
  const std::vector<float> got = problem.out.download();
  std::vector<double> answers(problem.out.columns);
  for (size_t first = 0; first < got.size(); first += answers.size()) {
    for (size_t i = 0; i < answers.size(); ++i) answers[i] = problem.scores.answer_at(first + i);
    std::string advice = advice_on_ordinary_row(&got[first], answers, problem.out.tolerance);
    if (!advice.empty()) return advice;
  }
  return "the results are only a little off, so keep every sum and factor a float";
}

// Runs the student's code on one kind of row at a time.
std::string advice_on_softmax(std::uint64_t seed, size_t rows, size_t columns,
                              const std::function<void(const Problem&)>& solve) {
  for (const Kind& kind : kinds) {
    Problem problem(seed, rows, columns, &kind);
    problem.out.reset();
    solve(problem);
    if (problem.out.mismatch().empty()) continue;
    return kind.advice != nullptr ? kind.advice : advice_on_ordinary_scores(problem);
  }
  return "rows that are alike are right, so look for a maximum or a sum that comes from another "
         "row";
}

}  // namespace
