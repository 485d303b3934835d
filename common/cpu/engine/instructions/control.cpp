// Jumps, calls, traps and the block's barriers.
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"
#include "cpu/engine/warp.h"

namespace cudacpu {
namespace {

void trap(const Step& step) {
  const GridState& grid = step.warp.grid;
  const bool lacks_barrier = grid.asked_for_grid_barrier && !grid.request.launch.is_cooperative();
  step.fail(first_of(step.lanes),
            lacks_barrier ? Incident::grid_sync_without_cooperative_launch : Incident::trap);
}

Instruction& jump_to(Emitter& e, const Term& label) {
  require(label.kind == Term::label);
  Instruction& instruction = e.add(Instruction::jump);
  instruction.immediate = label.index;
  return instruction;
}

// As one comparison for each entry. The last takes whatever is left.
void decode_table_jump(Emitter& e) {
  require(e.take("idx") && !e.is_guarded());
  const Slot index = e.read(0, b32);
  const std::vector<Term>& labels = e.operand(1).terms;
  require(!labels.empty());
  e.keep_temporaries();
  for (std::size_t i = 0; i + 1 < labels.size(); ++i) {
    const Slot chosen = e.apply(lanewise<equal<u32>>, index, e.constant(i));
    jump_to(e, labels[i]).guard = chosen;
  }
  jump_to(e, labels.back());
}

std::vector<std::size_t> frame_offsets(const ptx::Operand& list) {
  std::vector<std::size_t> offsets;
  for (const Term& term : list.terms) {
    require(term.kind == Term::call_parameter);
    offsets.push_back(term.index);
  }
  return offsets;
}

void decode_call(Emitter& e) {
  Routine::Call call;
  const std::size_t callee = e.operand(0).in_parentheses ? 1 : 0;
  if (callee == 1) call.results = frame_offsets(e.operand(0));
  if (callee + 1 < e.operand_count() && e.operand(callee + 1).in_parentheses) {
    call.arguments = frame_offsets(e.operand(callee + 1));
  }
  const Slot address = e.read(callee, b64);
  Instruction& instruction = e.add(Instruction::call);
  instruction.in[0] = address;
  instruction.immediate = e.routine().calls.size();
  e.routine().calls.push_back(call);
}

void decode_barrier(Emitter& e) {
  enum Form { sync, arrive, reduce };
  enum Reduction { count, any, all };
  const bool aligned = e.take("aligned") || e.opcode() == "bar";
  e.take("cta");
  e.keep_temporaries();
  const int form = e.take_one({"sync", "arrive", "red"});
  const int reduction = e.take_one({"popc", "or", "and"});
  require(form >= 0 && (form == reduce) == (reduction >= 0));
  const std::size_t first = form == reduce ? 1 : 0;
  const bool counts_threads = e.operand_count() == 2 + 2 * first;
  std::array<Slot, 5> in = {e.read(first, b32),
                            counts_threads ? e.read(first + 1, b32) : e.constant(0)};
  if (form == reduce) in[2] = e.read(e.operand_count() - 1, pred);
  if (reduction == all)
    in[2] = e.apply(lanewise<bit_not<u32>>, in[2]);  // all agree if none objects
  const Slot votes = form == reduce ? e.temporary() : 0;
  Instruction& instruction = e.add(form == arrive ? Instruction::arrive : Instruction::barrier);
  instruction.in = in;
  instruction.out[0] = votes;
  instruction.aligned = aligned;
  if (form != reduce) return;
  const LaneFunction outcomes[] = {lanewise<same<u32>>, lanewise<unequal<u32>>,
                                   lanewise<equal<u32>>};
  e.write(e.take_type(), e.apply(outcomes[reduction], votes, e.constant(0)));
}

}  // namespace

bool decode_control(Emitter& e) {
  if (e.is({"bra", "brx", "call", "ret"})) e.take("uni");
  if (e.opcode() == "bra") {
    jump_to(e, e.term(0));
  } else if (e.opcode() == "brx") {
    decode_table_jump(e);
  } else if (e.opcode() == "call") {
    decode_call(e);
  } else if (e.is({"ret", "exit"})) {
    e.add(e.opcode() == "exit" || e.routine().function->is_kernel ? Instruction::exit
                                                                  : Instruction::leave);
  } else if (e.is({"trap", "brkpt"})) {
    e.act(trap);
  } else if (e.is({"bar", "barrier"}) && !e.has("warp")) {
    decode_barrier(e);
  } else if (e.is({"griddepcontrol", "pmevent", "setmaxnreg"})) {
    e.drop_all();  // here kernels never overlap, nothing counts events, and registers never run out
  } else {
    return false;
  }
  return true;
}

}  // namespace cudacpu
