// Writes a visit in a few bytes, and loses nothing of it: the steps in block and time from the
// visit before it, and a number for all the rest.
#pragma once

#include <vector>

#include "cpu/analyses/visit.h"

namespace cudacpu {

class VisitCode {
 public:
  static constexpr std::size_t longest = 32;  // bytes

  // Both move `place` on.
  void write(const Visit& visit, const Visit& before, char*& place);
  Visit read(const Visit& before, const char*& place) const;

 private:
  std::uint32_t& entry_of(const Visit& shape);
  std::uint32_t number_of_shape(const Visit& shape);

  std::vector<Visit> shapes_;
  std::vector<std::uint32_t> shape_table_;  // by hash: a shape's number plus 1, or 0
};

}  // namespace cudacpu
