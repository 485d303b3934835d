#include "cpu/engine/efforts.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "cpu/ptx/data_flow.h"
#include "cpu/ptx/web.h"

namespace cudacpu {
namespace {

constexpr std::size_t longest_short_skip = 10;
constexpr std::size_t longest_unrolled_loop = 48;
constexpr std::uint8_t unrolling = 4;

bool has_constant_operand(const ptx::Statement& statement) {
  if (statement.operands.empty()) return false;
  const std::vector<ptx::Term>& last = statement.operands.back().terms;
  return last.size() == 1 && last[0].kind == ptx::Term::integer;
}

// The figures below stand in Effort's order: issued, logic, multiplies, fp64, special, depth.
constexpr float gone = 0;  // folded into an operand of its user

Effort float_effort(const ptx::Statement& s, bool wide) {
  const bool exact = !ptx::has_modifier(s, "approx") && !ptx::has_modifier(s, "full");
  if (ptx::is_one_of(s.opcode, {"abs", "neg"})) return {gone, 0, 0, 0, 0, 0};
  if (ptx::is_one_of(s.opcode, {"div", "rcp", "sqrt", "rsqrt"})) {
    if (wide) return {22, 3, 0, 10, 2, 4};
    return exact ? Effort{11, 1, 0, 0, s.opcode == "div" ? 2.0f : 1.0f, 8}
                 : Effort{3, 1, 0, 0, 1, 2};
  }
  if (ptx::is_one_of(s.opcode, {"sin", "cos", "ex2", "lg2", "tanh"}))
    return ptx::has_modifier(s, "ftz") ? Effort{1, 0, 0, 0, 1, 0} : Effort{3, 1, 0, 0, 1, 2};
  if (wide) return {1, 0, 0, 1, 0, 0};
  return {1, ptx::is_one_of(s.opcode, {"add", "sub", "mul", "fma", "mad"}) ? 0.0f : 1.0f};
}

// A sum can go to either integer pipe, and a 64-bit operation takes two instructions.
Effort integer_effort(const ptx::Statement& s, bool wide) {
  const float parts = wide ? 2 : 1;
  if (ptx::is_one_of(s.opcode, {"add", "sub", "addc", "subc", "neg", "shl"}))
    return {1, 0.5f, 0.5f};  // at 64 bits, it mostly joins the product before it in an address
  if (ptx::is_one_of(s.opcode, {"mul", "mad", "madc", "mul24", "mad24", "dp4a"})) {
    if (ptx::has_modifier(s, "wide")) return {0.5f, 0, 0.5f};
    return wide ? Effort{3, 0, 3, 0, 0, 2} : Effort{1, 0, 1};
  }
  if (ptx::is_one_of(s.opcode, {"div", "rem"}))
    return wide ? Effort{70, 30, 35, 0, 3, 40} : Effort{20, 9, 8, 0, 3, 12};
  if (ptx::is_one_of(s.opcode, {"popc", "clz", "brev", "bfind"})) return {parts, 0, 0, 0, parts, 0};
  return {parts, parts};
}

Effort conversion_effort(const ptx::Statement& s) {
  const auto has = [&](const char* modifier) { return ptx::has_modifier(s, modifier); };
  if (has("f64") || has("rzi") || has("rni") || has("rmi") || has("rpi")) return {1, 0, 0, 0, 1, 0};
  return has("f32") || has("f16") ? Effort{1, 1} : Effort{0.5f, 0.25f, 0.25f, 0, 0, 0.5f};
}

std::uint32_t products_of(const ptx::Statement& s) {
  const bool multiplies =
      s.opcode == "mma" || ptx::has_modifier(s, "mma") || ptx::has_modifier(s, "mma_async");
  const std::optional<ptx::MatrixShape> shape = multiplies ? ptx::shape_of(s) : std::nullopt;
  if (!shape) return 0;
  return shape->m * shape->n * shape->k / (s.opcode == "wgmma" ? 4 : 1);
}

Effort::Role role_of(const ptx::Statement& s) {
  const auto has = [&](const char* modifier) { return ptx::has_modifier(s, modifier); };
  if (ptx::is_one_of(s.opcode, {"ld", "ldu", "st"})) {
    if (has("param") || has("const")) return Effort::arithmetic;
    return has("local") ? Effort::local_access : s.opcode == "st" ? Effort::store : Effort::load;
  }
  if (s.opcode == "wgmma" && has("mma_async")) return Effort::warpgroup_product;
  if (s.opcode == "wgmma" && has("fence")) return Effort::product_fence;
  if (ptx::is_one_of(s.opcode, {"atom", "red"})) return Effort::atomic;
  if (ptx::is_one_of(s.opcode, {"bar", "barrier"}) && !has("warp")) return Effort::barrier;
  if (s.opcode == "cp" || s.opcode == "ldmatrix" || has("load")) return Effort::load;
  if (s.opcode == "stmatrix" || has("store")) return Effort::store;
  if (ptx::is_one_of(s.opcode, {"movmatrix", "shfl", "match", "redux"})) return Effort::shuffle;
  return ptx::is_one_of(s.opcode, {"bra", "brx", "call"}) ? Effort::branch : Effort::arithmetic;
}

bool is_exact_division(const ptx::Statement& s) {
  return ptx::is_one_of(s.opcode, {"div", "rcp", "sqrt"}) && ptx::has_modifier(s, "rn");
}

Effort pipes_of(const ptx::Statement& s) {
  const auto has = [&](const char* modifier) { return ptx::has_modifier(s, modifier); };
  if (ptx::is_one_of(s.opcode, {"mov", "cvta"}) || has("param") || has("const"))
    return {0.25f, 0, 0, 0, 0, 0};
  if (role_of(s) != Effort::arithmetic || s.operands.size() < 2) return {};
  if (ptx::is_one_of(s.opcode, {"mma", "wmma"})) return {2, 0, 0, 0, 0, 4};
  if (s.opcode == "cvt") return conversion_effort(s);
  if (s.opcode == "selp") return integer_effort(s, has("f64"));
  if (has("f32") || has("f64") || has("f16") || has("f16x2")) return float_effort(s, has("f64"));
  if (has("pred")) return {0.5f, 0.5f};
  return integer_effort(s, has("s64") || has("u64") || has("b64"));
}

Effort effort_of(const ptx::Statement& statement) {
  Effort effort = pipes_of(statement);
  effort.role = is_exact_division(statement) ? Effort::tested : role_of(statement);
  effort.is_float = ptx::has_modifier(statement, "f32") || ptx::has_modifier(statement, "f64");
  effort.products = products_of(statement);
  effort.is_tf32 = ptx::has_modifier(statement, "tf32");
  effort.is_read_only = ptx::has_modifier(statement, "nc");
  if (statement.guard) effort.sources.push_back(statement.guard->index);
  for (std::size_t i = 0; i < statement.operands.size(); ++i) {
    for (const ptx::Term& term : statement.operands[i].terms) {
      if (term.kind != ptx::Term::in_register) continue;
      (i == 0 && ptx::has_result(statement) ? effort.results : effort.sources)
          .push_back(term.index);
    }
  }
  return effort;
}

bool divides_words(const ptx::Statement& s, const Effort& effort) {
  return ptx::is_one_of(s.opcode, {"div", "rem"}) && !effort.sources.empty() &&
         (ptx::has_modifier(s, "s32") || ptx::has_modifier(s, "u32"));
}

void reuse_reciprocal(Effort& division) {
  Effort cheaper{10, 6, 5, 0, 0, 8};
  cheaper.sources = division.sources;
  cheaper.results = division.results;
  division = cheaper;
}

// A loop that keeps dividing by one number works out its reciprocal once.
void hoist_divisors(const std::vector<ptx::Statement>& statements, std::size_t first,
                    std::size_t branch, std::vector<Effort>& efforts) {
  for (std::size_t i = first; i < branch; ++i) {
    Effort& division = efforts[i];
    if (!divides_words(statements[i], division)) continue;
    const auto sets_divisor = [&](const Effort& other) {
      return std::count(other.results.begin(), other.results.end(), division.sources.back()) != 0;
    };
    if (std::none_of(&efforts[first], &efforts[branch], sets_divisor)) reuse_reciprocal(division);
  }
}

// ptxas unrolls a short, counted loop without branches further than nvcc has.
void unroll(const std::vector<ptx::Statement>& statements, std::size_t first, std::size_t branch,
            std::vector<Effort>& efforts) {
  if (branch - first > longest_unrolled_loop || statements[first].keeps_its_loop) return;
  std::vector<std::size_t> overhead = {branch};
  std::vector<std::uint32_t> counters;
  bool is_counted = false;
  for (std::size_t i = first; i < branch; ++i) {
    const Effort& effort = efforts[i];
    if (effort.role == Effort::branch || effort.role == Effort::short_skip) return;
    if (effort.sources.size() != 1 || !has_constant_operand(statements[i])) continue;
    if (statements[i].opcode == "add" && effort.sources == effort.results) {
      counters.push_back(effort.results[0]);
      overhead.push_back(i);
    } else if (statements[i].opcode == "setp" && effort.results == efforts[branch].sources) {
      is_counted = std::count(counters.begin(), counters.end(), effort.sources[0]) != 0;
      overhead.push_back(i);
    }
  }
  if (!is_counted) return;
  efforts[branch].rounds_joined = unrolling;
  for (const std::size_t i : overhead) {
    for (float Effort::* part :
         {&Effort::issued, &Effort::logic, &Effort::multiplies, &Effort::depth})
      efforts[i].*part /= unrolling;
  }
}

// An instruction under a predicate is issued even if no lane wants it.
void predicate(const std::vector<ptx::Statement>& statements, std::size_t branch,
               std::size_t target, std::vector<Effort>& efforts) {
  for (std::size_t i = branch + 1; i < target; ++i) {
    if (efforts[i].role == Effort::branch || efforts[i].role == Effort::short_skip) return;
  }
  efforts[branch].issued = 0;
  for (std::size_t i = branch + 1; i < target; ++i) {
    efforts[branch].issued += std::exchange(efforts[i].issued, 0);
    efforts[i].is_predicated = ptx::is_one_of(statements[i].opcode, {"ld", "st"}) &&
                               ptx::has_modifier(statements[i], "shared");
    efforts[branch].shared_accesses += efforts[i].is_predicated ? 1 : 0;
  }
}

bool is_bitwise(const ptx::Statement& statement) {
  return ptx::is_one_of(statement.opcode, {"and", "or", "xor", "not"}) &&
         ptx::has_modifier(statement, "b32");
}

// One machine instruction works out any bitwise function of three words.
void join_bit_operations(const std::vector<ptx::Statement>& statements,
                         std::vector<Effort>& efforts) {
  constexpr std::uint32_t constant = ~0U;
  std::unordered_map<std::uint32_t, int> uses;
  for (const Effort& effort : efforts) {
    for (const std::uint32_t source : effort.sources) ++uses[source];
  }
  struct Operation {
    Effort* effort;
    std::set<std::uint32_t> inputs;
  };
  std::unordered_map<std::uint32_t, Operation> by_result;
  for (std::size_t i = 0; i < statements.size(); ++i) {
    Effort& effort = efforts[i];
    if (!is_bitwise(statements[i]) || effort.results.size() != 1) continue;
    std::set<std::uint32_t> inputs(effort.sources.begin(), effort.sources.end());
    if (has_constant_operand(statements[i])) inputs.insert(constant);
    for (const std::uint32_t source : effort.sources) {
      const auto inner = by_result.find(source);
      if (inner == by_result.end() || uses[source] != 1) continue;
      std::set<std::uint32_t> joined = inner->second.inputs;
      joined.insert(inputs.begin(), inputs.end());
      joined.erase(source);
      if (joined.size() > 3) continue;
      inputs = joined;
      inner->second.effort->issued = inner->second.effort->logic = inner->second.effort->depth =
          gone;
    }
    by_result[effort.results[0]] = {&effort, inputs};
  }
}

}  // namespace

std::vector<Effort> efforts_of(const std::vector<ptx::Statement>& statements) {
  std::vector<Effort> efforts;
  std::set<std::uint32_t> divisors;  // whose reciprocals are at hand
  std::vector<std::pair<std::size_t, std::size_t>> skips;
  for (std::size_t i = 0; i < statements.size(); ++i) {
    const ptx::Statement& statement = statements[i];
    Effort& effort = efforts.emplace_back(effort_of(statement));
    if (divides_words(statement, effort) && !divisors.insert(effort.sources.back()).second)
      reuse_reciprocal(effort);
    for (const std::uint32_t result : effort.results) divisors.erase(result);
    const std::optional<std::size_t> jump = ptx::target_of(statement);
    if (!jump) continue;
    const std::size_t target = *jump;
    if (target <= i) {
      hoist_divisors(statements, target, i, efforts);
      unroll(statements, target, i, efforts);
    } else if (!statement.guard || target - i <= longest_short_skip) {
      effort.role = Effort::short_skip;
      effort.issued = 0.5f;
      if (statement.guard) skips.emplace_back(i, target);
    } else {
      effort.issued = 2;  // with its share of marking where the lanes meet again
    }
  }
  join_bit_operations(statements, efforts);
  for (const auto& [branch, target] : skips) predicate(statements, branch, target, efforts);
  return efforts;
}

}  // namespace cudacpu
