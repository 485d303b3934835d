#include "cpu/engine/instructions/matrices.h"

#include "cpu/engine/warp.h"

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
  constexpr MatrixShape shapes[] = {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}, {16, 16, 8},
                                    {16, 8, 16},  {16, 8, 8},  {16, 8, 4}};
  const int which = e.take_one(
      {"m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", "m16n8k16", "m16n8k8", "m16n8k4"});
  require(which >= 0);
  return shapes[which];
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
