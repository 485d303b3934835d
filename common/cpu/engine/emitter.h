// What a family of instructions uses to decode one statement: its modifiers, its operands as
// registers, and small steps to build the instruction from.
#pragma once

#include <initializer_list>
#include <map>
#include <string_view>
#include <vector>

#include "cpu/engine/program.h"

namespace cudacpu {

using ptx::Term;
using ptx::Type;

constexpr Type b32{Type::untyped, 32};
constexpr Type b64{Type::untyped, 64};
constexpr Type f32{Type::floating, 32};
constexpr Type pred{Type::predicate, 32};

struct NotSupported {
  std::string part = {};  // if it is not the instruction as a whole
};

inline void require(bool supported) {
  if (!supported) throw NotSupported{};
}

class Emitter {
 public:
  Emitter(Program& program, Routine& routine);

  void begin(const ptx::Statement& statement);
  void begin_refusal(const ptx::Statement& statement);
  // A modifier that nobody took may change the meaning, so it makes the statement unsupported.
  void end();

  std::string_view opcode() const { return statement_->opcode; }
  bool is(std::initializer_list<std::string_view> opcodes) const;
  bool is_guarded() const { return guard_ != 0; }
  bool has(std::string_view modifier) const;
  bool take(std::string_view modifier);
  const ptx::Statement& statement() const { return *statement_; }
  // The position in `choices` of the first one that is there, or -1.
  int take_one(std::initializer_list<std::string_view> choices);
  void drop(std::initializer_list<std::string_view> prefixes);
  void drop_all() { modifiers_.clear(); }
  Type take_type();
  Type last_type() const;

  std::size_t operand_count() const { return statement_->operands.size(); }
  const ptx::Operand& operand(std::size_t number) const;
  const Term& term(std::size_t number, std::size_t element = 0) const;
  bool is_predicate(const Term& term) const;
  bool is_named_elsewhere(const Term& term) const;
  bool steers(const Term& term) const;
  bool is_guess(const Term& term) const;
  bool is_in_library() const { return program_.is_in_library(statement_->location); }

  Slot read(const Term& term, Type type);
  Slot read(std::size_t number, Type type) { return read(term(number), type); }
  Slot constant(u64 value, Type type = b32);
  Slot constant_by_lane(u32 (*value)(int lane));

  // Computes into a temporary, which lasts to the end of the statement.
  Slot apply(LaneFunction function, Slot a, Slot b = 0, Slot c = 0, Slot d = 0);
  Slot round_by(int mode, Slot just_computed);

  // Compute every result before writing one: a destination may also be a source.
  void write(const Term& term, Type type, Slot value);
  void write(Type type, Slot value) { write(term(0), type, value); }

  // Where an effect can put a result for `term`, in its active lanes.
  Slot output(const Term& term, Type type);
  Slot temporary();

  // For a statement in the middle of which lanes wait, while others run other statements.
  void keep_temporaries() { keeps_temporaries_ = true; }

  // Get their operands first: the reference lasts until the next instruction is added.
  Instruction& add(Instruction::Kind kind);
  Instruction& act(Effect effect);

  // The generic address of a variable, a parameter or a function.
  Slot address_of(const Term& symbol);

  // The flag that add.cc and its like pass on.
  Term carry();

  Routine& routine() const { return routine_; }

 private:
  struct LateWrite {
    Term term;
    Type type;
    Slot value;
  };

  Slot allocate(int lane_bytes);
  Slot slot_of(const Term& term);
  int lane_bytes_of(const Term& term) const;

  Program& program_;
  Routine& routine_;
  std::vector<int> register_bits_;
  std::vector<int> mentions_;
  std::vector<bool> steering_;
  std::vector<bool> guessing_;
  std::vector<Slot> slots_;
  std::map<std::pair<u64, int>, Slot> constants_;
  std::vector<Slot> spare_temporaries_;

  const ptx::Statement* statement_ = nullptr;
  std::vector<std::string_view> modifiers_;
  std::vector<Slot> temporaries_;
  std::vector<LateWrite> late_writes_;
  bool keeps_temporaries_ = false;
  Slot guard_ = 0;
  Lanes guard_flip_ = 0;
  const std::string* line_ = nullptr;
};

inline int lane_bytes(Type type) { return type.bytes() == 8 ? 8 : 4; }

}  // namespace cudacpu
