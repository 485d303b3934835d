#include "cpu/ptx/data_flow.h"

#include <algorithm>
#include <cstdio>

namespace cudacpu::ptx {
namespace {

void append_terms(const Operand& operand, std::vector<Term>& terms) {
  terms.insert(terms.end(), operand.terms.begin(), operand.terms.end());
}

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
      for (std::size_t i = 1; i < maker->operands.size(); ++i)
        append_terms(maker->operands[i], unvisited);
    }
  }
  return leads;
}

bool makes_any_of(const std::vector<bool>& registers, const Statement& statement) {
  if (!has_result(statement)) return false;
  const std::vector<Term>& results = statement.operands[0].terms;
  return std::any_of(results.begin(), results.end(), [&](const Term& result) {
    return result.kind == Term::in_register && registers[result.index];
  });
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
    if (has_modifier(statement, "cas") && statement.operands.size() >= 3)
      append_terms(statement.operands[2], expected);
  }
  return leading_to(function, expected);
}

bool is_uniform(const Function& function, const Term& term) {
  const std::vector<bool> leads = leading_to(function, {term});
  for (const Statement& statement : function.statements) {
    if (!makes_any_of(leads, statement)) continue;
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

bool stores_globally(const Statement& statement) {
  const std::string_view opcode = statement.opcode;
  if (opcode == "cp") return has_modifier(statement, "bulk");
  for (const std::string_view space : {"shared", "shared::cta", "local", "param"}) {
    if (has_modifier(statement, space)) return false;
  }
  return opcode == "st" || opcode == "atom" || opcode == "red" || has_modifier(statement, "store");
}

std::optional<std::vector<std::size_t>> parameters_stored_through(const Function& kernel) {
  std::vector<Term> addresses;
  for (const Statement& statement : kernel.statements) {
    if (!stores_globally(statement)) continue;
    const std::size_t address = has_result(statement) ? 1 : 0;
    if (statement.opcode == "cp" || address >= statement.operands.size()) return std::nullopt;
    append_terms(statement.operands[address], addresses);
  }
  const std::vector<bool> in_address = leading_to(kernel, addresses);

  // A narrow value is an index, which cannot reach another buffer, unless it is half of a pointer.
  std::vector<Term> halves;
  for (const Statement& statement : kernel.statements) {
    if (statement.operands.size() < 2 || !makes_any_of(in_address, statement)) continue;
    const bool joins = statement.opcode == "bfi" || statement.operands[1].terms.size() > 1;
    if (joins && has_modifier(statement, "b64")) append_terms(statement.operands[1], halves);
  }
  const std::vector<bool> in_half = leading_to(kernel, halves);

  std::vector<std::size_t> offsets;
  for (const Statement& statement : kernel.statements) {
    const std::string_view opcode = statement.opcode;
    const bool loads = opcode == "ld" || opcode == "ldu" || opcode == "atom";
    if (!loads || !makes_any_of(in_address, statement)) continue;
    if (statement.modifiers.empty() || statement.operands.back().terms.empty()) return std::nullopt;
    const std::vector<Term>& results = statement.operands[0].terms;
    const std::optional<Type> type = type_named(statement.modifiers.back());
    if (type && type->bits < 64 && !makes_any_of(in_half, statement)) continue;
    const Term& source = statement.operands.back().terms.front();
    if (!type || type->bits != 64 || source.kind != Term::kernel_parameter) return std::nullopt;
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].kind == Term::in_register && in_address[results[i].index])
        offsets.push_back(source.index + source.value + 8 * i);
    }
  }
  return offsets;
}

}  // namespace cudacpu::ptx
