// The wrong elements of one result, and what they have in common.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "trace/author.h"

namespace course {

class Misses {
 public:
  // With `columns` the result is a matrix.
  explicit Misses(std::size_t n, std::size_t columns = 0) : n_(n), columns_(columns) {}

  // In the order of the elements.
  void add(std::size_t index, double got, double answer, bool is_unwritten);

  bool any() const { return wrong_ > 0; }
  std::size_t first() const { return first_; }
  std::string pattern() const;  // as a hint at the cause

 private:
  std::string where() const;
  std::string how() const;

  std::size_t n_, columns_;
  std::size_t wrong_ = 0, unwritten_ = 0;
  std::size_t first_ = 0, last_ = 0, step_ = 0;  // the greatest common divisor of their distances
  std::size_t first_column_ = 0, last_column_ = 0;
  std::optional<double> ratio_, difference_;  // to the answer, while all agree in it
};

struct WrongValue {
  bool is_unwritten = false;
  bool is_nan = false;
  std::optional<Author> author = {};
};

// A comparison notes the first wrong element, and the check that fails takes the note.
void note_wrong_value(const void* address, double got, bool is_unwritten);
WrongValue take_wrong_value();

}  // namespace course
