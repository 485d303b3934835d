// The sum of products that every instruction of the tensor cores comes down to.
#pragma once

#include "cpu/engine/warp.h"

namespace cudacpu {

constexpr int most_matrix_elements = 16 * 256;

double number_in(u32 bits, Fragment::Format format);

// A or B. A line is a row of A or a column of B.
class Factor {
 public:
  // NOLINTNEXTLINE(*-member-init): clearing the values would take longer than a small product
  explicit Factor(const Fragment& shape)
      : line_step_(shape.role == Fragment::a ? shape.columns : 1),
        depth_step_(shape.role == Fragment::a ? 1 : shape.rows) {}
  Factor(const Step& step, const Fragment& in_registers);

  double& at(int line, int k) { return values[line * line_step_ + k * depth_step_]; }

  double values[most_matrix_elements];  // by rows
  std::vector<std::pair<int, GarbageSource>> spoilt_lines;

 private:
  int line_step_, depth_step_;
};

// d = a b, plus c if `adds`.
void add_product(const Step& step, const MatrixProduct& product, const Factor& a, const Factor& b,
                 bool adds);

}  // namespace cudacpu
