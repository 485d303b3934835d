#include "cpu/ptx/data_flow.h"

#include <algorithm>
#include <cstdio>

namespace cudacpu::ptx {
namespace {

std::vector<bool> leading_to(const Function& function, std::vector<Term> unvisited) {
  std::vector<std::vector<const Statement*>> makers(function.register_bits.size());
  for (const Statement& statement : function.statements) {
    if (!has_result(statement) || statement.opcode == "ld" || statement.opcode == "atom") continue;
    for (const Term& result : statement.operands[0].terms) {
      if (result.kind == Term::in_register) makers[result.index].push_back(&statement);
    }
  }
  std::vector<bool> leads(makers.size());
  while (!unvisited.empty()) {
    const Term term = unvisited.back();
    unvisited.pop_back();
    if (term.kind != Term::in_register || leads[term.index]) continue;
    leads[term.index] = true;
    for (const Statement* maker : makers[term.index]) {
      for (std::size_t i = 1; i < maker->operands.size(); ++i) {
        const std::vector<Term>& terms = maker->operands[i].terms;
        unvisited.insert(unvisited.end(), terms.begin(), terms.end());
      }
    }
  }
  return leads;
}

}  // namespace

bool has_modifier(const Statement& statement, std::string_view modifier) {
  const std::vector<std::string_view>& all = statement.modifiers;
  return std::find(all.begin(), all.end(), modifier) != all.end();
}

std::optional<std::size_t> target_of(const Statement& statement) {
  if (statement.opcode != "bra" || statement.operands.size() != 1) return std::nullopt;
  const std::vector<Term>& terms = statement.operands[0].terms;
  if (terms.size() != 1 || terms[0].kind != Term::label) return std::nullopt;
  return terms[0].index;
}

std::optional<MatrixShape> shape_of(const Statement& statement) {
  for (const std::string_view modifier : statement.modifiers) {
    MatrixShape shape{0, 0, 0, modifier};
    // NOLINTNEXTLINE(*-unchecked-string-to-number-conversion, cert-err34-c): ptxas has checked it
    if (std::sscanf(std::string(modifier).c_str(), "m%dn%dk%d", &shape.m, &shape.n, &shape.k) == 3)
      return shape;
  }
  return std::nullopt;
}

bool has_result(const Statement& statement) {
  for (const std::string_view opcode :
       {"st", "stmatrix", "red", "cp", "brx", "call", "prefetch", "nanosleep"}) {
    if (statement.opcode == opcode) return false;
  }
  if (statement.opcode == "wmma") return !has_modifier(statement, "store");
  const bool is_barrier = statement.opcode == "bar" || statement.opcode == "barrier";
  return !statement.operands.empty() && (!is_barrier || has_modifier(statement, "red"));
}

std::vector<bool> registers_that_steer(const Function& function) {
  std::vector<Term> guards;
  for (const Statement& statement : function.statements) {
    if (statement.guard) guards.push_back(*statement.guard);
  }
  return leading_to(function, guards);
}

std::vector<bool> registers_that_guess(const Function& function) {
  std::vector<Term> expected;
  for (const Statement& statement : function.statements) {
    if (!has_modifier(statement, "cas") || statement.operands.size() < 3) continue;
    const std::vector<Term>& terms = statement.operands[2].terms;
    expected.insert(expected.end(), terms.begin(), terms.end());
  }
  return leading_to(function, expected);
}

bool is_uniform(const Function& function, const Term& term) {
  const std::vector<bool> leads = leading_to(function, {term});
  const auto matters = [&](const Term& result) {
    return result.kind == Term::in_register && leads[result.index];
  };
  for (const Statement& statement : function.statements) {
    if (!has_result(statement)) continue;
    const std::vector<Term>& results = statement.operands[0].terms;
    if (std::none_of(results.begin(), results.end(), matters)) continue;
    if (statement.opcode == "atom" ||
        (statement.opcode == "ld" && !has_modifier(statement, "param")))
      return false;
    for (const Operand& operand : statement.operands) {
      for (const Term& source : operand.terms) {
        if (source.name.substr(0, 4) == "%tid" || source.name == "%laneid") return false;
      }
    }
  }
  return true;
}

}  // namespace cudacpu::ptx
