#include "cpu/engine/instructions/matrices.h"

#include "cpu/engine/warp.h"
#include "cpu/ptx/data_flow.h"

namespace cudacpu {
namespace {

// Lanes meet by their effect, so this cannot be the one of __syncwarp.
void wait_for_warp(const Step& /*step*/) {}

void require_whole_warp(const Step& step) {
  if (step.lanes == all_lanes) return;
  step.fail(first_of(step.lanes), Incident::matrix_in_part_of_a_warp,
            std::to_string(__builtin_popcount(step.lanes)));
}

}  // namespace

MatrixShape take_shape(Emitter& e) {
  const std::optional<ptx::MatrixShape> shape = ptx::shape_of(e.statement());
  if (!shape) throw NotSupported{};
  require(shape->m * shape->n > 8 * 8 && shape->k <= 16 && e.take(shape->modifier));
  return {shape->m, shape->n, shape->k};
}

Fragment::Format take_format(Emitter& e) {
  const Type type = e.take_type();
  require(type.is_float() && type.count == 1 && type.bits <= 32);
  if (type.kind == Type::brain_float) return Fragment::brain_float;
  return type.bits == 16 ? Fragment::half : Fragment::single;
}

void gather_warp(Emitter& e) {
  require(e.take("sync") && e.take("aligned"));
  const Slot everyone = e.constant(all_lanes), unused = e.temporary();
  Instruction& meeting = e.add(Instruction::collective);
  meeting.effect = wait_for_warp;
  meeting.memory.is_of_matrix = true;
  meeting.in[0] = everyone;
  meeting.out[0] = unused;  // with a result it is like a shuffle, and orders no stores
  e.act(require_whole_warp);
}

}  // namespace cudacpu
