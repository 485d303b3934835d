#include "cpu/engine/decoder.h"

#include "base/text.h"
#include "cpu/engine/efforts.h"
#include "cpu/engine/instructions/families.h"
#include "cpu/engine/instructions/operations.h"
#include "cpu/engine/warp.h"
#include "cpu/include/cudacpu/marks.h"
#include "cpu/ptx/data_flow.h"
#include "cpu/ptx/detours.h"
#include "cpu/ptx/flow_order.h"
#include "cpu/ptx/joined_accesses.h"
#include "cpu/ptx/unwanted_loads.h"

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
  if (opcode.find("mma") != std::string_view::npos)
    return "this use of tensor cores (" + instruction + ")";
  return instruction + (statement.readable ? "" : " with these operands");
}

// See cudacpu/marks.h.
void give_no_value(const Step& step) {
  step.set<u32>(step.instruction.out[0], [](int) { return ~u32{0}; });
  for_each_lane(step.lanes, [&](int lane) {
    const Thread thread = step.thread(lane);
    if (thread.line == nullptr) return;
    step.warp.garbage.cargo.add(lane, 0xf,
                                {thread.line, step.instruction.immediate, thread.block,
                                 static_cast<u16>(thread.number), 0, GarbageSource::variable});
  });
}

bool decode_unset_value(Emitter& e) {
  if (e.opcode() != "lop3" || e.term(2).kind != Term::integer || e.term(2).value != unset_mark)
    return false;
  const Slot out = e.output(e.term(0), e.take_type());
  Instruction& instruction = e.act(give_no_value);
  instruction.out[0] = out;
  instruction.immediate = e.term(1).value;
  return true;
}

void fail_at_overrun(const Step& step) {
  const int lane = first_of(step.lanes);
  step.fail(lane, Incident::outside_local_array,
            course::text("index ", step.in<s32>(0)[lane], " in a local array of ",
                         step.instruction.immediate));
}

bool decode_overrun(Emitter& e) {
  if (e.opcode() != "lop3" || e.term(2).kind != Term::integer || e.term(2).value != overrun_mark)
    return false;
  const Slot index = e.read(1, e.take_type());
  Instruction& instruction = e.act(fail_at_overrun);
  instruction.in[0] = index;
  instruction.immediate = e.term(3).value;
  return true;
}

void announce_detour(const Step& step) {
  const void* barrier = &step.frame.routine->code[step.instruction.immediate];
  step.warp.grid.tell(&Observer::on_detour, step.thread(first_of(step.lanes)), barrier);
}

void add_detour(Emitter& e, const ptx::Statement& branch, const ptx::Detour& detour) {
  e.begin_refusal(branch);
  Instruction& instruction = e.act(announce_detour);
  instruction.guard_flip ^= detour.if_taken ? 0 : all_lanes;
  instruction.immediate = detour.barrier;
  instruction.in_library = true;  // so that garbage in the guard is judged once, at the branch
}

bool decode_in_its_family(Emitter& e) {
  for (const auto family :
       {decode_unset_value, decode_overrun, decode_move, decode_memory, decode_control,
        decode_logic, decode_comparison, decode_conversion, decode_collective, decode_atomic,
        decode_async_copy, decode_memory_barrier, decode_matrix_move, decode_matrix_product,
        decode_warpgroup_product}) {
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

// These also narrow the operands of statements that compute.
bool only_moves_bits(LaneFunction function) {
  constexpr LaneFunction movers[] = {
      lanewise<same<u32>>,         lanewise<same<u64>>,         lanewise<bit_and<u32>>,
      lanewise<shift_right<u32>>,  lanewise<convert<s32, s8>>,  lanewise<convert<s32, s16>>,
      lanewise<convert<u32, u64>>, lanewise<convert<u64, u32>>, lanewise<convert<s64, s32>>,
      lanewise<choose<u32>>,       lanewise<choose<u64>>};
  return std::find(std::begin(movers), std::end(movers), function) != std::end(movers);
}

Instruction::Arithmetic arithmetic_of(const Emitter& e, const ptx::Statement& statement) {
  if (statement.modifiers.empty() ||
      (statement.modifiers.back() != "s32" && statement.modifiers.back() != "b32"))
    return Instruction::other;
  if (e.is({"mul", "mad"}) && ptx::has_modifier(statement, "lo")) return Instruction::product;
  return e.opcode() == "add"   ? Instruction::sum
         : e.opcode() == "shl" ? Instruction::shift
                               : Instruction::other;
}

// Notes what the analyses need to know of the instructions from `start` on.
void annotate(const Emitter& e, const ptx::Statement& statement, ptx::Joining joining,
              std::size_t start) {
  std::vector<Instruction>& code = e.routine().code;
  if (start == code.size()) return;
  const bool moves_bits =
      e.is({"mov", "and", "or", "not", "shl", "shr", "shf", "prmt", "bfe", "bfi"});
  for (std::size_t i = start; i < code.size(); ++i) {
    code[i].in_library = e.is_in_library();
    code[i].moves_bits = moves_bits || only_moves_bits(code[i].function);
    code[i].shifts = e.is({"shl", "shr"});
    // A load that replaces its own address cannot start over.
    code[i].needs_observers =
        code[i].polls || code[i].memory.unused_elements != 0 ||
        code[i].memory.ordering.within_block ||
        std::count(code[i].out.begin(), code[i].out.end(), code[i].in[0]) != 0;
    code[i].memory.joined_bytes = joining.bytes;
    code[i].memory.absorbed = joining.absorbed;
    code[i].memory.absorbed_unless_aligned = joining.across_rounds;
    code[i].memory.combines_lanes |= joining.across_lanes;
  }
  if (code.back().in[1] != 0) code.back().arithmetic = arithmetic_of(e, statement);
}

}  // namespace

Routine decode(Program& program, ptx::Function& function) {
  Routine routine;
  routine.function = &function;
  routine.locals_offset = course::round_up(function.call_parameter_bytes, 64);
  routine.stack_bytes = routine.locals_offset + function.local_bytes;
  std::vector<std::size_t> start_of;
  std::vector<ptx::Statement> statements = ptx::in_flow_order(function.statements);
  const std::vector<ptx::Joining> joinings = ptx::joined_accesses(
      statements, function.register_bits.size(),
      [&](std::size_t variable) { return program.shared_offset(function, variable); });
  routine.efforts = efforts_of(statements);
  const bool is_users = program.users_line(statements.front().location) != nullptr;
  const std::vector<ptx::Detour> detours =
      is_users ? ptx::detours_in(statements) : std::vector<ptx::Detour>();
  const ptx::GuardSteps guard_steps = ptx::guard_unwanted_loads(statements, function.register_bits);
  Emitter emitter(program, routine);
  auto detour = detours.begin();
  for (std::size_t i = 0; i < statements.size(); ++i) {
    start_of.push_back(routine.code.size());
    for (; detour != detours.end() && detour->branch == i; ++detour)
      add_detour(emitter, statements[i], *detour);
    const auto steps = guard_steps.find(i);
    if (steps != guard_steps.end()) {
      for (const ptx::Statement& step : steps->second) decode_statement(emitter, step, routine);
    }
    const std::size_t start = routine.code.size();
    decode_statement(emitter, statements[i], routine);
    annotate(emitter, statements[i], joinings[i], start);
    for (std::size_t k = start; steps != guard_steps.end() && k < routine.code.size(); ++k)
      routine.code[k].in_library = true;  // so that garbage in the added guard is no mistake
    if (start < routine.code.size() && !program.is_of_the_marking(statements[i].location))
      routine.code[start].effort = &routine.efforts[i];
  }
  for (Instruction& instruction : routine.code) {
    if (instruction.effect == announce_detour) {
      std::size_t at = start_of[instruction.immediate];
      while (at + 1 < routine.code.size() && routine.code[at].kind != Instruction::barrier) ++at;
      instruction.immediate = at;
    }
    if (instruction.kind != Instruction::jump) continue;
    instruction.immediate = start_of[instruction.immediate];
    // Lanes that only jump to the end need not wait there for the others.
    const Instruction& target = routine.code[instruction.immediate];
    if (target.kind == Instruction::exit && target.guard == 0) instruction.kind = Instruction::exit;
  }
  return routine;
}

}  // namespace cudacpu
