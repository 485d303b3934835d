#include "cpu/ptx/joined_accesses.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "cpu/ptx/data_flow.h"

namespace cudacpu::ptx {
namespace {

constexpr std::uint64_t widest = 16;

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

// A load of 16 bytes may fetch a word that nobody wants. Anything else must fill its width.
void join(const Neighbours& all, std::uint64_t begin, std::uint64_t bytes,
          std::vector<Joining>& joinings) {
  if (bytes <= all.part_bytes) return;
  std::vector<std::size_t> inside;
  unsigned covered = 0;
  for (const auto& [statement, offset] : all.parts) {
    if (offset < begin || offset >= begin + bytes) continue;
    inside.push_back(statement);
    covered |= ((1U << all.part_bytes) - 1) << offset;
  }
  const std::uint64_t needed = all.are_loads && bytes == widest ? bytes - 4 : bytes;
  if (static_cast<std::uint64_t>(__builtin_popcount(covered)) < needed) {
    for (const std::uint64_t half : {begin, begin + bytes / 2})
      join(all, half, bytes / 2, joinings);
    return;
  }
  for (const std::size_t statement : inside) joinings[statement].absorbed = true;
  joinings[inside.front()] = {static_cast<int>(bytes)};
}

std::uint64_t bytes_moved(const Statement& statement) {
  const std::optional<Type> type = type_named(statement.modifiers.back());
  const int count = has_modifier(statement, "v4") ? 4 : has_modifier(statement, "v2") ? 2 : 1;
  return type ? type->bytes() * count : 0;
}

bool has_single_operands(const Statement& statement, std::size_t count) {
  return statement.operands.size() == count &&
         std::all_of(statement.operands.begin(), statement.operands.end(),
                     [](const Operand& operand) { return operand.terms.size() == 1; });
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
  // In machine code these call a routine for their hard cases.
  const std::string_view opcode = statement.opcode;
  return (opcode == "div" || opcode == "sqrt" || opcode == "rcp") && has_modifier(statement, "rn");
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

const Term& address_in(const Statement& statement) {
  return statement.operands[has_result(statement) ? 1 : 0].terms[0];
}

// Neighbours with one base register, where the alignment is proven.
void join_in_straight_code(const std::vector<Statement>& statements, const Remainders& remainders,
                           std::vector<Joining>& joinings) {
  const std::vector<bool> is_target = jump_targets(statements);
  std::map<std::tuple<bool, std::size_t, std::uint64_t, std::uint64_t>, Neighbours> open;
  const auto close_all = [&] {
    for (const auto& [key, all] : std::exchange(open, {})) join(all, 0, all.stretch, joinings);
  };
  for (std::size_t i = 0; i < statements.size(); ++i) {
    const Statement& statement = statements[i];
    if (is_target[i] || ends_straight_code(statement)) close_all();
    if (!is_plain_shared_access(statement)) continue;
    const bool loads = statement.opcode == "ld";
    const Term& address = address_in(statement);
    const Remainder known = remainders.of(address);
    const auto [stretch, offset] = Remainder(known.step | widest, known.rest);
    const std::uint64_t bytes = bytes_moved(statement);
    if (bytes < 2 || bytes >= stretch) continue;
    const bool is_fixed = known.step == 0;
    open.try_emplace({loads, is_fixed ? 0 : address.index + 1,
                      (is_fixed ? known.rest : address.value) - offset, bytes},
                     Neighbours{stretch, bytes, loads})
        .first->second.parts.push_back({i, offset});
  }
  close_all();
}

bool counts_on(const Statement& statement) {
  const std::vector<Operand>& operands = statement.operands;
  return statement.opcode == "add" && has_single_operands(statement, 3) &&
         operands[1].terms[0].kind == Term::in_register &&
         operands[0].terms[0].index == operands[1].terms[0].index &&
         operands[2].terms[0].kind == Term::integer;
}

// ptxas unrolls a loop of straight code that has a fixed number of rounds. A load that moves on by
// its own size in each then has neighbours.
void join_across_rounds(const std::vector<Statement>& statements, std::size_t first,
                        std::size_t last, std::size_t registers, const OffsetOf& offset_of,
                        std::vector<Joining>& joinings) {
  const auto is_counter = [&](std::size_t i) {
    return first <= i && i < last && counts_on(statements[i]);
  };
  const Remainders at_first(statements, registers, offset_of, is_counter);
  std::map<std::size_t, std::uint64_t> strides;  // by register, of those that change evenly
  for (std::size_t i = first; i < last; ++i) {
    if (is_counter(i))
      strides[statements[i].operands[0].terms[0].index] = statements[i].operands[2].terms[0].value;
  }
  const auto stride_of = [&](const Term& term) {
    const auto found = strides.find(term.index);
    return term.kind == Term::in_register && found != strides.end() ? found->second : 0;
  };
  bool has_fixed_rounds = false;
  std::vector<std::size_t> walking;
  for (std::size_t i = first; i < last; ++i) {
    const Statement& statement = statements[i];
    if (is_plain_shared_access(statement) && statement.opcode == "ld") {
      const Remainder start = at_first.of(address_in(statement));
      if (stride_of(address_in(statement)) == bytes_moved(statement) &&
          (start.step | start.rest) % widest == 0)
        walking.push_back(i);
    }
    if (!has_single_operands(statement, 3) || is_counter(i)) continue;
    const Term& a = statement.operands[1].terms[0];
    const Term& b = statement.operands[2].terms[0];
    std::uint64_t& stride = strides[statement.operands[0].terms[0].index];
    if (statement.opcode == "add") stride = stride_of(a) + stride_of(b);
    if (b.kind != Term::integer) continue;
    if (statement.opcode == "shl") stride = stride_of(a) << b.value % 64;
    if (statement.opcode == "setp")
      has_fixed_rounds = stride_of(a) != 0 && at_first.of(a).step == 0;
  }
  for (const std::size_t i : walking) {
    if (has_fixed_rounds && bytes_moved(statements[i]) >= 4) joinings[i] = {widest, false, true};
  }
}

}  // namespace

std::vector<Joining> joined_accesses(const std::vector<Statement>& statements,
                                     std::size_t registers, const OffsetOf& offset_of) {
  std::vector<Joining> joinings(statements.size());
  if (std::none_of(statements.begin(), statements.end(), is_plain_shared_access)) return joinings;
  const Remainders remainders(statements, registers, offset_of, [](std::size_t) { return false; });
  join_in_straight_code(statements, remainders, joinings);
  for (std::size_t i = 0, straight_from = 0; i < statements.size(); ++i) {
    const Statement& statement = statements[i];
    if (has_single_operands(statement, statement.opcode == "atom" ? 3 : 2) &&
        (statement.opcode == "atom" || statement.opcode == "red"))
      joinings[i].across_lanes = remainders.of(address_in(statement)).step == 0;
    if (!ends_straight_code(statement)) continue;
    if (statement.opcode == "bra" && has_single_operands(statement, 1)) {
      const std::size_t target = statement.operands[0].terms[0].index;
      if (straight_from <= target && target < i)
        join_across_rounds(statements, target, i, registers, offset_of, joinings);
    }
    straight_from = i + 1;
  }
  return joinings;
}

}  // namespace cudacpu::ptx
