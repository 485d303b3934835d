// wmma.mma and mma.sync.
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/matrices.h"
#include "cpu/engine/instructions/matrix_arithmetic.h"

namespace cudacpu {
namespace {

void multiply_matrices(const Step& step) {
  const MatrixProduct& product = step.frame.routine->products[step.instruction.immediate];
  add_product(step, product, Factor(step, product.a), Factor(step, product.b), true);
}

Fragment::Format take_format_of_factors(Emitter& e) {
  if (e.take("tf32") && e.take("tf32")) return Fragment::tf32;
  if (e.take("bf16") && e.take("bf16")) return Fragment::brain_float;
  require(e.opcode() == "wmma" || e.has("f16"));  // which wmma does not name
  return Fragment::half;
}

}  // namespace

bool decode_matrix_product(Emitter& e) {
  if (e.opcode() != "mma" && !(e.opcode() == "wmma" && e.take("mma"))) return false;
  gather_warp(e);
  e.drop({"row", "col"});  // the loads have dealt with them
  const MatrixShape shape = take_shape(e);
  const Fragment::Format factors = take_format_of_factors(e), result = take_format(e);
  if (e.opcode() == "mma" && factors == Fragment::half) require(e.take("f16") && e.take("f16"));
  MatrixProduct product{shape.fragment(Fragment::accumulator, result),
                        shape.fragment(Fragment::a, factors), shape.fragment(Fragment::b, factors),
                        shape.fragment(Fragment::accumulator, take_format(e))};
  require(e.operand_count() == 4 && product.a.tiles() > 0);
  int operand = 0;
  for (Fragment* fragment : {&product.d, &product.a, &product.b, &product.c}) {
    const Type type = fragment->format == Fragment::single ? f32 : b32;
    for (int i = 0; i < fragment->register_count(); ++i) {
      const Term& term = e.term(operand, i);
      fragment->registers.push_back(operand == 0 ? e.output(term, type) : e.read(term, type));
    }
    ++operand;
  }
  e.act(multiply_matrices).immediate = e.routine().products.size();
  e.routine().products.push_back(std::move(product));
  return true;
}

}  // namespace cudacpu
