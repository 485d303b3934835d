#include "cpu/engine/decoder.h"

#include "cpu/engine/instructions/families.h"
#include "cpu/engine/warp.h"
#include "cpu/ptx/flow_order.h"

namespace cudacpu {
namespace {

void refuse_instruction(const Step& step) {
  step.fail(first_of(step.lanes), Incident::unsupported,
            step.frame.routine->refusals[step.instruction.immediate]);
}

std::string name_for_people(const ptx::Statement& statement) {
  const std::string_view opcode = statement.opcode;
  std::string spelled(opcode);
  for (const std::string_view modifier : statement.modifiers) spelled.append(".").append(modifier);
  const std::string instruction = "the PTX instruction " + spelled;
  if (opcode == "tex" || opcode == "tld4" || opcode == "txq")
    return "textures (" + instruction + ")";
  if (opcode == "suld" || opcode == "sust" || opcode == "suq")
    return "surfaces (" + instruction + ")";
  if (opcode.find("mma") != std::string_view::npos ||
      opcode.find("matrix") != std::string_view::npos) {
    return "tensor cores (" + instruction + ")";
  }
  return instruction + (statement.readable ? "" : " with these operands");
}

bool decode_in_its_family(Emitter& e) {
  for (const auto family :
       {decode_move, decode_memory, decode_control, decode_logic, decode_comparison,
        decode_conversion, decode_collective, decode_atomic, decode_async_copy}) {
    if (family(e)) return true;
  }
  return e.last_type().is_float() ? decode_floating(e) : decode_integer(e);
}

void decode_statement(Emitter& e, const ptx::Statement& statement, Routine& routine) {
  const std::size_t start = routine.code.size();
  try {
    e.begin(statement);
    require(statement.readable && decode_in_its_family(e));
    e.end();
  } catch (const NotSupported& refused) {
    routine.code.resize(start);
    e.begin_refusal(statement);
    e.act(refuse_instruction).immediate = routine.refusals.size();
    routine.refusals.push_back(refused.part.empty() ? name_for_people(statement) : refused.part);
  }
}

}  // namespace

Routine decode(Program& program, const ptx::Function& function) {
  Routine routine;
  routine.function = &function;
  routine.locals_offset = course::round_up(function.call_parameter_bytes, 64);
  routine.stack_bytes = routine.locals_offset + function.local_bytes;
  Emitter emitter(program, routine);
  std::vector<std::size_t> start_of;
  for (const ptx::Statement& statement : ptx::in_flow_order(function.statements)) {
    start_of.push_back(routine.code.size());
    decode_statement(emitter, statement, routine);
  }
  for (Instruction& instruction : routine.code) {
    if (instruction.kind != Instruction::jump) continue;
    instruction.immediate = start_of[instruction.immediate];
    // Lanes that only jump to the end need not wait there for the others.
    const Instruction& target = routine.code[instruction.immediate];
    if (target.kind == Instruction::exit && target.guard == 0) instruction.kind = Instruction::exit;
  }
  return routine;
}

}  // namespace cudacpu
