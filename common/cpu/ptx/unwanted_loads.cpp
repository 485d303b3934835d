#include "cpu/ptx/unwanted_loads.h"

#include <algorithm>

#include "cpu/ptx/data_flow.h"

namespace cudacpu::ptx {
namespace {

using Places = std::vector<std::size_t>;  // of statements

// Enough for a loop that is unrolled 32 times. A longer chain is real work, and slow to follow.
constexpr std::size_t most_dependent_statements = 40;

bool has_place(const Places& places, std::size_t place) {
  return std::find(places.begin(), places.end(), place) != places.end();
}

// nvcc only adds a load that cannot fault, and it knows that of no pointer.
bool may_be_unwanted(const Statement& load) {
  if (load.opcode != "ld" || load.guard || !load.readable || load.operands.size() != 2)
    return false;
  for (const std::string_view modifier : {"const", "volatile", "relaxed", "acquire"}) {
    if (has_modifier(load, modifier)) return false;
  }
  const std::vector<Term>& address = load.operands[1].terms;
  return address.size() == 1 && address[0].kind == Term::variable;
}

bool only_computes(const Statement& statement) {
  if (statement.guard || !statement.readable || has_modifier(statement, "cc")) return false;
  for (const std::string_view opcode :
       {"add", "sub", "mul", "mad", "fma", "div",  "rem",  "abs",  "neg",  "min", "max", "and",
        "or",  "xor", "not", "shl", "shr", "sqrt", "prmt", "selp", "setp", "cvt", "mov"}) {
    if (statement.opcode == opcode) return statement.operands.size() > 1;
  }
  return false;
}

// The registers that it writes, or those that it reads.
Places registers_of(const Statement& statement, bool written) {
  Places found;
  if (!written && statement.guard) found.push_back(statement.guard->index);
  const bool writes = has_result(statement);
  for (std::size_t i = 0; i < statement.operands.size(); ++i) {
    for (const Term& term : statement.operands[i].terms) {
      if (term.kind == Term::in_register && written == (writes && i == 0))
        found.push_back(term.index);
    }
  }
  return found;
}

// The predicate without which this statement throws the register's value away.
std::optional<Term> gate_at(const Statement& statement, std::size_t value) {
  const auto term = [&](std::size_t operand) { return statement.operands[operand].terms.at(0); };
  const auto is_value = [&](std::size_t operand) {
    return term(operand).kind == Term::in_register && term(operand).index == value;
  };
  const bool picks = statement.opcode == "selp" && statement.operands.size() == 4;
  const bool joins = (statement.opcode == "and" || statement.opcode == "or") &&
                     has_modifier(statement, "pred") && statement.operands.size() == 3;
  if ((!picks && !joins) || is_value(1) == is_value(2)) return std::nullopt;
  Term gate = term(picks ? 3 : is_value(1) ? 2 : 1);
  gate.negated ^= picks ? is_value(2) : statement.opcode == "or";
  return gate;
}

std::vector<Term> in_both(const std::vector<Term>& some, const std::vector<Term>& others) {
  std::vector<Term> both;
  for (const Term& one : some) {
    for (const Term& other : others) {
      if (one.index == other.index && one.negated == other.negated) both.push_back(one);
    }
  }
  return both;
}

class LoadGuards {
 public:
  LoadGuards(std::vector<Statement>& statements, std::size_t registers)
      : statements_(statements), registers_(registers) {}

  void guard(std::size_t load) {
    if (makers_.empty()) make_index();
    for (const Term& gate : common_gates(load)) {
      Places early;
      if (gather(gate.index, load, early)) return give_guard(load, gate, early);
    }
  }

 private:
  void give_guard(std::size_t load, const Term& gate, Places early) {
    statements_[load].guard = gate;
    // nvcc may work the predicate out after the load, so those steps move before it.
    std::sort(early.begin(), early.end());
    for (const std::size_t step : early) {
      std::swap(statements_[load].keeps_its_loop, statements_[step].keeps_its_loop);
      for (std::size_t i = step; i > load; --i) std::swap(statements_[i], statements_[i - 1]);
      ++load;
    }
    if (!early.empty()) makers_.clear();
  }

  void make_index() {
    makers_.assign(registers_, {});
    users_.assign(registers_, {});
    targets_.assign(statements_.size(), {});
    starts_block_.assign(statements_.size() + 1, false);
    for (std::size_t i = 0; i < statements_.size(); ++i) {
      for (const std::size_t made : registers_of(statements_[i], true)) makers_[made].push_back(i);
      for (const std::size_t used : registers_of(statements_[i], false)) users_[used].push_back(i);
      for (const Operand& operand : statements_[i].operands) {
        for (const Term& term : operand.terms) {
          if (term.kind != Term::label) continue;
          targets_[i].push_back(term.index);
          starts_block_[i + 1] = starts_block_[term.index] = true;
        }
      }
    }
  }

  // The statements that may read what `maker` puts in the register.
  Places users_of(std::size_t value, std::size_t maker) const {
    if (makers_[value].size() == 1) return users_[value];
    Places found, unvisited{maker + 1};
    std::vector<bool> is_visited(statements_.size());
    while (!unvisited.empty()) {
      const std::size_t at = unvisited.back();
      unvisited.pop_back();
      if (at >= statements_.size() || is_visited[at]) continue;
      is_visited[at] = true;
      if (has_place(users_[value], at)) found.push_back(at);
      const bool is_sure = !statements_[at].guard;
      if (is_sure && has_place(makers_[value], at)) continue;
      if (!is_sure || targets_[at].empty()) unvisited.push_back(at + 1);
      for (const std::size_t target : targets_[at]) unvisited.push_back(target);
    }
    return found;
  }

  // The predicate itself, and those that hold wherever it does.
  std::vector<Term> implied_by(const std::optional<Term>& gate) const {
    std::vector<Term> all;
    const auto add = [&](const Term& term) {
      if (term.kind == Term::in_register && makers_[term.index].size() == 1) all.push_back(term);
    };
    if (gate) add(*gate);
    for (std::size_t next = 0; next < all.size() && next < most_dependent_statements; ++next) {
      const bool negated = all[next].negated;
      const Statement& maker = statements_[makers_[all[next].index][0]];
      if (maker.opcode != (negated ? "or" : "and") || !only_computes(maker)) continue;
      for (std::size_t i = 1; i < maker.operands.size(); ++i) {
        Term part = maker.operands[i].terms.at(0);
        part.negated ^= negated;
        add(part);
      }
    }
    return all;
  }

  // The predicates that every way from the load to a store, a branch or the like passes first.
  std::vector<Term> common_gates(std::size_t load) const {
    std::vector<Term> common;
    Places dependent{load};
    for (std::size_t next = 0; next < dependent.size(); ++next) {
      const std::size_t maker = dependent[next];
      for (const std::size_t value : registers_of(statements_[maker], true)) {
        for (const std::size_t user : users_of(value, maker)) {
          // In a loop's next round, the predicate may be another.
          if (user <= maker || !only_computes(statements_[user])) return {};
          std::vector<Term> gates = implied_by(gate_at(statements_[user], value));
          if (!common.empty()) gates = in_both(common, gates);
          if (!gates.empty()) {
            common = gates;
          } else if (!has_place(dependent, user)) {
            dependent.push_back(user);
          }
        }
      }
      if (dependent.size() > most_dependent_statements) return {};
    }
    return common;
  }

  // Adds the steps that have to move for the register to be ready at the load, if they can.
  bool gather(std::size_t value, std::size_t load, Places& early) const {
    std::size_t end = load + 1;
    while (end < statements_.size() && !starts_block_[end]) ++end;
    for (const std::size_t maker : makers_[value]) {
      const bool is_only_maker = makers_[value].size() == 1;
      if (maker < load || (maker >= end && !is_only_maker) || has_place(early, maker)) continue;
      if (maker >= end || !is_only_maker || !only_computes(statements_[maker])) return false;
      early.push_back(maker);
      for (const std::size_t source : registers_of(statements_[maker], false)) {
        if (!gather(source, load, early)) return false;
      }
    }
    return true;
  }

  std::vector<Statement>& statements_;
  std::size_t registers_;
  std::vector<Places> makers_, users_;  // by register
  std::vector<Places> targets_;         // by statement
  std::vector<bool> starts_block_;
};

}  // namespace

void guard_unwanted_loads(std::vector<Statement>& statements, std::size_t registers) {
  LoadGuards guards(statements, registers);
  for (std::size_t i = 0; i < statements.size(); ++i) {
    if (may_be_unwanted(statements[i])) guards.guard(i);
  }
}

}  // namespace cudacpu::ptx
