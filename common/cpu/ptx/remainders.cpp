#include "cpu/ptx/remainders.h"

#include <algorithm>

#include "cpu/ptx/data_flow.h"

namespace cudacpu::ptx {

Remainders::Remainders(const std::vector<Statement>& statements, std::size_t registers,
                       const OffsetOf& offset_of, const std::function<bool(std::size_t)>& skips)
    : known_(registers), offset_of_(offset_of) {
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t i = 0; i < statements.size(); ++i)
      changed |= !skips(i) && learn_from(statements[i]);
  }
}

Remainder Remainders::of(const Term& term) const {
  const Remainder added(0, term.value);
  if (term.kind == Term::in_register) return known_[term.index].value_or(Remainder()) + added;
  if (term.kind == Term::variable) return Remainder(0, offset_of_(term.index)) + added;
  return term.kind == Term::integer ? added : Remainder();
}

bool Remainders::learn_from(const Statement& statement) {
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

Remainder Remainders::result_of(const Statement& statement) const {
  Remainder in[4];
  for (std::size_t i = 0; i < std::min(statement.operands.size(), std::size(in)); ++i) {
    if (statement.operands[i].terms.size() != 1) return {};
    in[i] = of(statement.operands[i].terms[0]);
  }
  for (const std::string_view other : {"hi", "f32", "f64"}) {
    if (has_modifier(statement, other)) return {};
  }
  const std::string_view opcode = statement.opcode;
  if (opcode == "mov" || opcode == "cvt") return in[1];
  if (opcode == "add") return in[1] + in[2];
  if (opcode == "sub") return in[1] + in[2] * Remainder(0, ~std::uint64_t{0});
  if (opcode == "mul") return in[1] * in[2];
  if (opcode == "mad") return in[1] * in[2] + in[3];
  if (opcode == "selp") return in[1].either(in[2]);
  if (opcode == "or") return {in[1].step | in[2].step, in[1].rest | in[2].rest};
  if (in[2].step != 0) return {};
  if (opcode == "shl") return in[1] * Remainder(0, std::uint64_t{1} << in[2].rest % 64);
  if (opcode == "and") return {in[2].rest & -in[1].step, in[1].rest & in[2].rest};
  return {};
}

}  // namespace cudacpu::ptx
