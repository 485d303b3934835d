#include "cpu/ptx/detours.h"

#include "cpu/ptx/data_flow.h"

namespace cudacpu::ptx {
namespace {

using Statements = std::vector<Statement>;

bool waits_for_the_block(const Statement& statement) {
  return statement.opcode == "bar" && !has_modifier(statement, "warp") &&
         statement.operands.size() == (has_modifier(statement, "red") ? 3 : 1);
}

bool only_moves_on(const Statement& statement) {
  const std::string_view opcode = statement.opcode;
  return (opcode == "bra" || opcode == "ret" || opcode == "exit") && !statement.guard;
}

std::vector<bool> reached_from(const Statements& statements, std::size_t start,
                               bool past_barriers) {
  std::vector<bool> reached(statements.size());
  for (std::vector<std::size_t> open = {start}; !open.empty();) {
    std::size_t at = open.back();
    open.pop_back();
    for (; at < statements.size() && !reached[at]; ++at) {
      const Statement& statement = statements[at];
      reached[at] = true;
      for (const Operand& operand : statement.operands) {
        for (const Term& term : operand.terms) {
          if (term.kind == Term::label) open.push_back(term.index);
        }
      }
      if (only_moves_on(statement) || (!past_barriers && waits_for_the_block(statement))) break;
    }
  }
  return reached;
}

// Whether the way leads to work that also follows the barrier.
bool rejoins(const Statements& statements, std::size_t way, std::size_t barrier) {
  const std::vector<bool> own = reached_from(statements, way, true);
  const std::vector<bool> later = reached_from(statements, barrier + 1, true);
  for (std::size_t i = 0; i < statements.size(); ++i) {
    if (own[i] && later[i] && !only_moves_on(statements[i])) return true;
  }
  return false;
}

}  // namespace

std::vector<Detour> detours_in(const Statements& statements) {
  std::vector<std::size_t> barriers;
  for (std::size_t i = 0; i < statements.size(); ++i) {
    if (waits_for_the_block(statements[i])) barriers.push_back(i);
  }
  std::vector<Detour> detours;
  for (std::size_t i = 0; i < statements.size() && !barriers.empty(); ++i) {
    const Statement& branch = statements[i];
    const std::optional<std::size_t> jump = target_of(branch);
    if (!jump || !branch.guard) continue;
    const std::size_t target = *jump;
    const std::vector<bool> taken = reached_from(statements, target, false);
    const std::vector<bool> not_taken = reached_from(statements, i + 1, false);
    for (const std::size_t barrier : barriers) {
      const bool if_taken = not_taken[barrier];
      if (taken[barrier] != if_taken && rejoins(statements, if_taken ? target : i + 1, barrier))
        detours.push_back({i, barrier, if_taken});
    }
  }
  return detours;
}

}  // namespace cudacpu::ptx
