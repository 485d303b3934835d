#include "cpu/ptx/web.h"

#include <algorithm>

#include "cpu/ptx/data_flow.h"

namespace cudacpu::ptx {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

Term operand_of(const Statement& statement, std::size_t number) {
  const bool is_single =
      number < statement.operands.size() && statement.operands[number].terms.size() == 1;
  return is_single ? statement.operands[number].terms[0] : Term{Term::discard};
}

bool only_computes(const Statement& statement) {
  return !statement.guard && statement.operands.size() > 1 && !has_modifier(statement, "cc") &&
         is_one_of(statement.opcode, {"add", "sub", "mul", "mad",  "fma",  "div",  "rem",  "abs",
                                      "neg", "min", "max", "and",  "or",   "xor",  "not",  "shl",
                                      "shr", "cvt", "mov", "selp", "setp", "sqrt", "popc", "prmt"});
}

std::vector<Term> sources_of(const Statement& statement) {
  std::vector<Term> sources;
  if (statement.guard) sources.push_back(*statement.guard);
  const bool writes_first = statement.opcode == "ld" || only_computes(statement);
  for (std::size_t i = writes_first ? 1 : 0; i < statement.operands.size(); ++i) {
    for (const Term& term : statement.operands[i].terms) sources.push_back(term);
  }
  return sources;
}

Web::Web(const std::vector<Statement>& statements, std::size_t register_count)
    : registers(register_count), places(statements.size() + 1) {
  for (std::size_t i = 0; i < statements.size(); ++i) {
    note_registers(statements[i], i);
    note_ways_on(statements[i], i);
  }
  for (const Statement& statement : statements) note_if_constant(statement);
}

bool Web::is_constant(const Term& term) const {
  if (term.kind == Term::in_register) return registers[term.index].is_constant;
  if (term.kind != Term::special_register) return term.kind != Term::discard;
  return is_one_of(term.name.substr(0, term.name.find('.')),
                   {"%tid", "%ntid", "%ctaid", "%nctaid", "%laneid"});
}

std::size_t Web::common_dominator(std::size_t a, std::size_t b) const {
  while (a != b) {
    std::size_t& later = a > b ? a : b;
    later = places[later].dominator.value_or(0);
  }
  return a;
}

std::size_t Web::end_of_block(std::size_t at) const {
  std::size_t end = at + 1;
  while (end + 1 < places.size() && places[end].dominator == end - 1 && !places[end].guard &&
         !places[end].is_target)
    ++end;
  return end;
}

void Web::note_registers(const Statement& statement, std::size_t at) {
  for (const Term& source : sources_of(statement)) {
    if (source.kind == Term::in_register) registers[source.index].users.push_back(at);
  }
  if (!has_result(statement)) return;
  for (const Term& result : statement.operands[0].terms) {
    if (result.kind == Term::in_register) registers[result.index].makers.push_back(at);
  }
}

// A jump back to the head of a loop is no new way to anywhere.
void Web::note_ways_on(const Statement& statement, std::size_t from) {
  const auto add_way = [&](std::size_t to, const std::optional<Term>& guard) {
    if (to <= from) return;
    Place& place = places[to];
    place.guard = place.dominator ? std::nullopt : guard;
    place.dominator = common_dominator(from, place.dominator.value_or(from));
  };
  std::optional<Term> guard = statement.guard;
  for (const Term& term : sources_of(statement)) {
    if (term.kind != Term::label) continue;
    places[term.index].is_target = true;
    add_way(term.index, guard);
  }
  const bool leaves = is_one_of(statement.opcode, {"bra", "brx", "ret", "exit"});
  if (guard) guard->negated = !guard->negated;
  if (guard || !leaves) add_way(from + 1, leaves ? guard : std::nullopt);
}

void Web::note_if_constant(const Statement& statement) {
  const Term result = operand_of(statement, 0);
  if (result.kind != Term::in_register || registers[result.index].makers.size() != 1) return;
  bool is_so = only_computes(statement);
  for (const Term& source : sources_of(statement)) is_so &= is_constant(source);
  registers[result.index].is_constant |=
      is_so || (statement.opcode == "ld" && !statement.guard &&
                operand_of(statement, 1).kind == Term::kernel_parameter);
}

}  // namespace cudacpu::ptx
