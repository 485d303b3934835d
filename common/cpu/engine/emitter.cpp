#include "cpu/engine/emitter.h"

#include <algorithm>

#include "cpu/engine/addresses.h"
#include "cpu/engine/instructions/operations.h"
#include "cpu/engine/instructions/special_registers.h"
#include "cpu/engine/warp.h"
#include "cpu/ptx/data_flow.h"
#include "cpu/ptx/literals.h"

namespace cudacpu {
namespace {

void find_in_frame(const Step& step) {
  step.set<u64>(step.instruction.out[0],
                [&](int) { return step.frame.stack + step.instruction.immediate; });
}

}  // namespace

Emitter::Emitter(Program& program, Routine& routine)
    : program_(program),
      routine_(routine),
      register_bits_(routine.function->register_bits),
      steering_(ptx::registers_that_steer(*routine.function)),
      guessing_(ptx::registers_that_guess(*routine.function)) {
  register_bits_.push_back(32);  // the carry
  slots_.resize(register_bits_.size());
  mentions_.resize(register_bits_.size());
  for (const ptx::Statement& statement : routine.function->statements) {
    for (const ptx::Operand& operand : statement.operands) {
      for (const Term& term : operand.terms) {
        if (term.kind == Term::in_register) ++mentions_[term.index];
      }
    }
  }
  allocate(4);  // so that no register has slot 0
}

void Emitter::begin(const ptx::Statement& statement) {
  begin_refusal(statement);
  require(guard_ != 0 || !statement.guard);
}

void Emitter::begin_refusal(const ptx::Statement& statement) {
  if (!keeps_temporaries_) {
    spare_temporaries_.insert(spare_temporaries_.end(), temporaries_.begin(), temporaries_.end());
  }
  keeps_temporaries_ = false;
  temporaries_.clear();
  late_writes_.clear();
  statement_ = &statement;
  modifiers_ = statement.modifiers;
  line_ = program_.line_of(statement);
  const std::optional<Term>& guard = statement.guard;
  const bool usable = guard && is_predicate(*guard);
  guard_ = usable ? slot_of(*guard) : 0;
  guard_flip_ = usable && guard->negated ? all_lanes : 0;
}

void Emitter::end() {
  require(modifiers_.empty());
  for (const LateWrite& late : late_writes_) write(late.term, late.type, late.value);
}

bool Emitter::is(std::initializer_list<std::string_view> opcodes) const {
  return std::find(opcodes.begin(), opcodes.end(), opcode()) != opcodes.end();
}

bool Emitter::has(std::string_view modifier) const {
  return std::find(modifiers_.begin(), modifiers_.end(), modifier) != modifiers_.end();
}

bool Emitter::take(std::string_view modifier) {
  const auto found = std::find(modifiers_.begin(), modifiers_.end(), modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

int Emitter::take_one(std::initializer_list<std::string_view> choices) {
  for (const std::string_view& choice : choices) {
    if (take(choice)) return static_cast<int>(&choice - choices.begin());
  }
  return -1;
}

void Emitter::drop(std::initializer_list<std::string_view> prefixes) {
  const auto matches = [&](std::string_view modifier) {
    return std::any_of(prefixes.begin(), prefixes.end(),
                       [&](std::string_view prefix) { return modifier.rfind(prefix, 0) == 0; });
  };
  modifiers_.erase(std::remove_if(modifiers_.begin(), modifiers_.end(), matches), modifiers_.end());
}

Type Emitter::take_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const std::optional<Type> type = ptx::type_named(modifier)) {
      take(modifier);
      require(type->bits <= 64);
      return *type;
    }
  }
  throw NotSupported{};
}

Type Emitter::last_type() const {
  Type last;
  for (const std::string_view modifier : modifiers_)
    last = ptx::type_named(modifier).value_or(last);
  return last;
}

const ptx::Operand& Emitter::operand(std::size_t number) const {
  require(number < operand_count());
  return statement_->operands[number];
}

const Term& Emitter::term(std::size_t number, std::size_t element) const {
  require(element < operand(number).terms.size());
  return operand(number).terms[element];
}

bool Emitter::is_predicate(const Term& term) const {
  return term.kind == Term::in_register && register_bits_[term.index] == 1;
}

bool Emitter::is_named_elsewhere(const Term& term) const {
  return term.kind == Term::in_register && mentions_[term.index] > 1;
}

bool Emitter::steers(const Term& term) const {
  return term.kind == Term::in_register && steering_[term.index];
}

bool Emitter::is_guess(const Term& term) const {
  return term.kind == Term::in_register && guessing_[term.index];
}

Slot Emitter::read(const Term& term, Type type) {
  Slot value = 0;
  int bytes = 8;
  if (term.kind == Term::integer || term.kind == Term::f32 || term.kind == Term::f64) {
    value = constant(ptx::bits_as(term, type), type);
    bytes = lane_bytes(type);
  } else if (term.kind == Term::in_register) {
    value = slot_of(term);
    bytes = lane_bytes_of(term);
    require(bytes >= lane_bytes(type) && term.value == 0);
  } else if (term.kind == Term::special_register) {
    value = read_special_register(*this, term.name, type, temporary());
    bytes = lane_bytes(type);
  } else {
    value = address_of(term);
  }
  if (bytes > lane_bytes(type)) value = apply(lanewise<convert<u32, u64>>, value);
  return term.negated ? apply(lanewise<bit_not<u32>>, value) : value;
}

Slot Emitter::address_of(const Term& symbol) {
  if (symbol.kind == Term::variable || symbol.kind == Term::function) {
    return constant(program_.address_of(symbol), b64);
  }
  if (symbol.kind == Term::kernel_parameter) {
    return constant(parameters_begin + symbol.index + symbol.value, b64);
  }
  require(symbol.kind == Term::call_parameter || symbol.kind == Term::local_variable);
  const Slot address = temporary();
  Instruction& instruction = act(find_in_frame);
  instruction.out[0] = address;
  instruction.immediate = symbol.index + symbol.value +
                          (symbol.kind == Term::local_variable ? routine_.locals_offset : 0);
  return address;
}

Slot Emitter::constant(u64 value, Type type) {
  const int bytes = lane_bytes(type);
  Slot& slot = constants_[{value, bytes}];
  if (slot != 0) return slot;
  slot = allocate(bytes);
  auto* lanes = reinterpret_cast<std::byte*>(routine_.first_rows.data()) + slot;
  for (int lane = 0; lane < warp_size; ++lane) std::memcpy(lanes + lane * bytes, &value, bytes);
  return slot;
}

Slot Emitter::constant_by_lane(u32 (*value)(int lane)) {
  const Slot slot = allocate(4);
  for (int lane = 0; lane < warp_size; ++lane) routine_.first_rows.back().lanes[lane] = value(lane);
  return slot;
}

Slot Emitter::apply(LaneFunction function, Slot a, Slot b, Slot c, Slot d) {
  Instruction instruction;
  instruction.function = function;
  instruction.in = {a, b, c, d};
  instruction.out[0] = temporary();
  instruction.line = line_;
  return routine_.code.emplace_back(instruction).out[0];
}

Slot Emitter::round_by(int mode, Slot just_computed) {
  if (mode != FE_TONEAREST) {
    routine_.code.back().kind = Instruction::compute_rounded;
    routine_.code.back().immediate = mode;
  }
  return just_computed;
}

void Emitter::write(const Term& term, Type type, Slot value) {
  if (term.kind == Term::discard) return;
  const Slot destination = slot_of(term);
  const int bytes = lane_bytes_of(term);
  require(bytes >= lane_bytes(type));
  if (bytes > lane_bytes(type)) {
    value =
        apply(type.is_signed() ? lanewise<convert<s64, s32>> : lanewise<convert<u64, u32>>, value);
  }
  const bool just_computed = !temporaries_.empty() && value == temporaries_.back() &&
                             !routine_.code.empty() && routine_.code.back().out[0] == value &&
                             routine_.code.back().function != nullptr;
  if (!just_computed) apply(BY_WIDTH(bytes * 8, same), value);
  Instruction& last = routine_.code.back();
  last.out[0] = destination;
  last.lane_bytes = bytes;
  last.guard = guard_;
  last.guard_flip = guard_flip_;
}

Slot Emitter::output(const Term& term, Type type) {
  if (term.kind == Term::in_register && lane_bytes_of(term) == lane_bytes(type))
    return slot_of(term);
  return late_writes_.emplace_back(LateWrite{term, type, temporary()}).value;
}

Slot Emitter::temporary() {
  if (spare_temporaries_.empty()) spare_temporaries_.push_back(allocate(8));
  temporaries_.push_back(spare_temporaries_.back());
  spare_temporaries_.pop_back();
  return temporaries_.back();
}

Instruction& Emitter::add(Instruction::Kind kind) {
  Instruction& instruction = routine_.code.emplace_back();
  instruction.kind = kind;
  instruction.guard = guard_;
  instruction.guard_flip = guard_flip_;
  instruction.line = line_;
  return instruction;
}

Instruction& Emitter::act(Effect effect) {
  Instruction& instruction = add(Instruction::act);
  instruction.effect = effect;
  return instruction;
}

Term Emitter::carry() { return {Term::in_register, register_bits_.size() - 1}; }

Slot Emitter::allocate(int lane_bytes) {
  const auto slot = static_cast<Slot>(routine_.first_rows.size() * sizeof(RegisterRow));
  routine_.first_rows.resize(routine_.first_rows.size() + lane_bytes / 4);
  return slot;
}

Slot Emitter::slot_of(const Term& term) {
  const int bytes = lane_bytes_of(term);
  Slot& slot = slots_[term.index];
  return slot != 0 ? slot : slot = allocate(bytes);
}

int Emitter::lane_bytes_of(const Term& term) const {
  require(term.kind == Term::in_register);
  const int bits = register_bits_[term.index];
  require(bits > 0 && bits <= 64);
  return bits == 64 ? 8 : 4;
}

}  // namespace cudacpu
