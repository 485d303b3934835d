#include "cpu/ptx/joined_accesses.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "cpu/ptx/data_flow.h"

namespace cudacpu::ptx {
namespace {

constexpr std::uint64_t widest = 16;

// A value is known to be `rest` more than a multiple of `step`, a power of two up to `widest`.
struct Remainder {
  Remainder(std::uint64_t multiple = 1, std::uint64_t value = 0)
      : step((multiple | widest) & -(multiple | widest)), rest(value % step) {}

  Remainder operator+(Remainder b) const { return {step | b.step, rest + b.rest}; }
  Remainder operator*(Remainder b) const {
    return {step * b.step | step * b.rest | rest * b.step, rest * b.rest};
  }
  Remainder either(Remainder b) const { return {step | b.step | (rest ^ b.rest), rest}; }

  std::uint64_t step;
  std::uint64_t rest;
};

class Alignments {
 public:
  Alignments(const std::vector<Statement>& statements, std::size_t registers,
             const std::function<std::size_t(std::size_t)>& offset_of)
      : known_(registers), offset_of_(offset_of) {
    for (bool changed = true; changed;) {
      changed = false;
      for (const Statement& statement : statements) changed |= learn_from(statement);
    }
  }

  Remainder of(const Term& term) const {
    const Remainder added(widest, term.value);
    if (term.kind == Term::in_register) return known_[term.index].value_or(Remainder()) + added;
    if (term.kind == Term::variable) return Remainder(widest, offset_of_(term.index)) + added;
    return term.kind == Term::integer ? added : Remainder();
  }

 private:
  bool learn_from(const Statement& statement) {
    if (!has_result(statement)) return false;
    const Remainder value = result_of(statement);
    bool changed = false;
    for (const Term& term : statement.operands[0].terms) {
      if (term.kind != Term::in_register) continue;
      std::optional<Remainder>& known = known_[term.index];
      const Remainder now = known ? known->either(value) : value;
      changed |= !known || known->step != now.step;
      known = now;
    }
    return changed;
  }

  Remainder result_of(const Statement& statement) const {
    Remainder in[4];
    for (std::size_t i = 0; i < std::min(statement.operands.size(), std::size(in)); ++i) {
      if (statement.operands[i].terms.size() != 1) return {};
      in[i] = of(statement.operands[i].terms[0]);
    }
    const std::string_view opcode = statement.opcode;
    for (const std::string_view other : {"hi", "f32", "f64"}) {
      if (has_modifier(statement, other)) return {};
    }
    if (opcode == "mov" || opcode == "cvt") return in[1];
    if (opcode == "add") return in[1] + in[2];
    if (opcode == "sub") return in[1] + in[2] * Remainder(widest, widest - 1);
    if (opcode == "mul") return in[1] * in[2];
    if (opcode == "mad") return in[1] * in[2] + in[3];
    if (opcode == "selp") return in[1].either(in[2]);
    if (opcode == "or") return {in[1].step | in[2].step, in[1].rest | in[2].rest};
    if (statement.operands.size() != 3) return {};
    const Term& constant = statement.operands[2].terms[0];
    if (constant.kind != Term::integer) return {};
    if (opcode == "shl") return in[1] * Remainder(widest, std::uint64_t{1} << constant.value % 64);
    if (opcode == "and") return {in[2].rest & -in[1].step, in[1].rest & in[2].rest};
    return {};
  }

  std::vector<std::optional<Remainder>> known_;
  const std::function<std::size_t(std::size_t)>& offset_of_;
};

// The accesses that lie in one aligned stretch.
struct Neighbours {
  struct Part {
    std::size_t statement;
    std::uint64_t offset;
  };

  std::uint64_t stretch;
  std::uint64_t part_bytes;
  bool are_loads;
  std::vector<Part> parts = {};
};

// A load may fetch a word that nobody wants, and a store must fill its width.
bool join(const Neighbours& all, std::uint64_t begin, std::uint64_t bytes,
          std::vector<Joining>& joinings) {
  std::vector<std::size_t> inside;
  unsigned covered = 0;
  for (const auto& [statement, offset] : all.parts) {
    if (offset < begin || offset >= begin + bytes) continue;
    inside.push_back(statement);
    covered |= ((1U << all.part_bytes) - 1) << offset;
  }
  const std::uint64_t needed = all.are_loads && bytes == widest ? bytes - 4 : bytes;
  if (bytes <= all.part_bytes || static_cast<std::uint64_t>(__builtin_popcount(covered)) < needed)
    return false;
  for (const std::size_t statement : inside) joinings[statement].absorbed = true;
  joinings[inside.front()] = {static_cast<int>(bytes), false};
  return true;
}

std::uint64_t bytes_moved(const Statement& statement) {
  const std::optional<Type> type = type_named(statement.modifiers.back());
  const int count = has_modifier(statement, "v4") ? 4 : has_modifier(statement, "v2") ? 2 : 1;
  return type ? type->bytes() * count : 0;
}

bool is_plain_shared_access(const Statement& statement) {
  const bool loads = statement.opcode == "ld";
  return (loads || statement.opcode == "st") && has_modifier(statement, "shared") &&
         !has_modifier(statement, "volatile") && !statement.guard &&
         statement.operands.size() == 2 && statement.operands[loads ? 1 : 0].terms.size() == 1;
}

bool ends_straight_code(const Statement& statement) {
  for (const std::string_view opcode :
       {"bra", "brx", "call", "ret", "exit", "bar", "barrier", "membar", "fence", "atom", "red"}) {
    if (statement.opcode == opcode) return true;
  }
  return false;
}

std::vector<bool> jump_targets(const std::vector<Statement>& statements) {
  std::vector<bool> is_target(statements.size() + 1);
  for (const Statement& statement : statements) {
    for (const Operand& operand : statement.operands) {
      for (const Term& term : operand.terms) {
        if (term.kind == Term::label) is_target[term.index] = true;
      }
    }
  }
  return is_target;
}

}  // namespace

std::vector<Joining> joined_accesses(const std::vector<Statement>& statements,
                                     std::size_t registers,
                                     const std::function<std::size_t(std::size_t)>& offset_of) {
  std::vector<Joining> joinings(statements.size());
  if (std::none_of(statements.begin(), statements.end(), is_plain_shared_access)) return joinings;
  const Alignments alignments(statements, registers, offset_of);
  const std::vector<bool> is_target = jump_targets(statements);
  std::map<std::tuple<bool, Term::Kind, std::size_t, std::uint64_t, std::uint64_t>, Neighbours>
      open;
  const auto close_all = [&] {
    for (const auto& [key, all] : open) {
      if (join(all, 0, all.stretch, joinings) || all.stretch != widest) continue;
      for (const std::uint64_t half : {0, 8}) join(all, half, 8, joinings);
    }
    open.clear();
  };
  for (std::size_t i = 0; i < statements.size(); ++i) {
    const Statement& statement = statements[i];
    if (is_target[i] || ends_straight_code(statement)) close_all();
    if (!is_plain_shared_access(statement)) continue;
    const bool loads = statement.opcode == "ld";
    const Term& address = statement.operands[loads ? 1 : 0].terms[0];
    const auto [stretch, offset] = alignments.of(address);
    const std::uint64_t bytes = bytes_moved(statement);
    if (stretch < 8 || bytes < 4 || bytes >= stretch) continue;
    open.try_emplace({loads, address.kind, address.index, address.value - offset, bytes},
                     Neighbours{stretch, bytes, loads})
        .first->second.parts.push_back({i, offset});
  }
  close_all();
  return joinings;
}

}  // namespace cudacpu::ptx
