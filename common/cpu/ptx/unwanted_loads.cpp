#include "cpu/ptx/unwanted_loads.h"

#include <algorithm>

#include "cpu/ptx/data_flow.h"
#include "cpu/ptx/web.h"

namespace cudacpu::ptx {
namespace {

// A predicate that can be worked out before the load. Without one, any thread may meet it.
using Condition = std::optional<Term>;

// A search for one load that takes more steps gives up, and the value counts as used.
constexpr int longest_search = 400;

// In place of a statement that is not near the load.
constexpr std::size_t anywhere = ~std::size_t{0};

// nvcc only adds a load that cannot fault, and it knows that of no pointer.
bool may_be_unwanted(const Statement& load) {
  const auto is_special = [](std::string_view modifier) {
    return is_one_of(modifier, {"const", "volatile", "relaxed", "acquire"});
  };
  return load.opcode == "ld" && !load.guard && operand_of(load, 1).kind == Term::variable &&
         std::none_of(load.modifiers.begin(), load.modifiers.end(), is_special);
}

// Finds the guard of one load.
class GuardSearch {
 public:
  GuardSearch(const std::vector<Statement>& statements, const Web& web, std::size_t load)
      : statements_(statements),
        web_(web),
        load_(load),
        end_of_block_(web.end_of_block(load)),
        first_new_register_(web.registers.size()) {}

  // What must hold for a thread to use the results of this statement. `is_near` says that nothing
  // but straight code has run since the load, so that a loop's variables are as they were then.
  Condition wanted(std::size_t maker, bool is_near) {
    Condition any;
    for (const Term& value : statements_[maker].operands[0].terms) {
      if (value.kind != Term::in_register) continue;
      for (const std::size_t user : web_.registers[value.index].users) {
        if (++steps_taken_ > longest_search) return {};
        Condition one = reached(user, maker);
        if (only_computes(statements_[user])) {
          const bool is_still_near = is_near && maker < user && user < end_of_block_;
          one = both(one, lets_through(statements_[user], value, is_still_near ? user : anywhere));
          if (user > maker) one = both(one, wanted(user, is_still_near));
        }
        if (!one) return {};
        any = any ? either(any, one) : one;
      }
    }
    return any;
  }

  void append_steps_for(const Term& term, std::vector<Statement>& steps) const {
    if (term.kind != Term::in_register) return;
    for (const Statement& step : steps) {
      if (operand_of(step, 0).index == term.index) return;
    }
    const bool is_new = term.index >= first_new_register_;
    if (!is_new && !comes_too_late(term)) return;
    const Statement& maker = is_new ? added_[term.index - first_new_register_]
                                    : statements_[web_.registers[term.index].makers[0]];
    for (const Term& source : sources_of(maker)) append_steps_for(source, steps);
    steps.push_back(maker);
  }

  std::size_t registers_added() const { return added_.size(); }

 private:
  // For a register that is known: whether it must be worked out again, before the load.
  bool comes_too_late(const Term& known) const {
    const std::vector<std::size_t>& makers = web_.registers[known.index].makers;
    if (web_.is_constant(known)) return web_.common_dominator(makers[0], load_) != makers[0];
    return makers.size() == 1 && load_ <= makers[0] && makers[0] < end_of_block_;
  }

  // Whether the value that it has at statement `at` can be had before the load.
  bool is_known(const Term& term, std::size_t at) {
    if (web_.is_constant(term)) return true;
    if (at == anywhere || term.kind != Term::in_register || ++steps_taken_ > longest_search)
      return false;
    const Web::Register& holder = web_.registers[term.index];
    if (!comes_too_late(term)) {
      return std::none_of(holder.makers.begin(), holder.makers.end(),
                          [&](std::size_t maker) { return load_ <= maker && maker < at; });
    }
    // An earlier user would want the value of a loop's last round.
    const Statement* maker = maker_of(term);
    if (maker == nullptr || holder.users.front() <= holder.makers[0]) return false;
    const std::vector<Term> sources = sources_of(*maker);
    return std::all_of(sources.begin(), sources.end(),
                       [&](const Term& source) { return is_known(source, at); });
  }

  // Null unless one statement alone works it out.
  const Statement* maker_of(const Term& term) const {
    if (term.kind != Term::in_register) return nullptr;
    const std::vector<std::size_t>& makers = web_.registers[term.index].makers;
    if (makers.size() != 1) return nullptr;
    const Statement& maker = statements_[makers[0]];
    return only_computes(maker) && maker.operands[0].terms.size() == 1 ? &maker : nullptr;
  }

  Term add_step(std::string_view opcode, std::vector<std::string_view> modifiers, const Term& a,
                const Term& b) {
    const Term result{Term::in_register, first_new_register_ + added_.size()};
    added_.push_back({opcode, std::move(modifiers), {{{result}}, {{a}}, {{b}}}, std::nullopt});
    return result;
  }

  Condition both(const Condition& a, const Condition& b) {
    if (!a || !b) return a ? a : b;
    return add_step("and", {"pred"}, *a, *b);
  }

  Condition either(const Condition& a, const Condition& b) {
    if (!a || !b) return {};
    return add_step("or", {"pred"}, *a, *b);
  }

  // What must hold for the predicate to have that value.
  Condition needed_for(Term predicate, bool value, std::size_t at) {
    predicate.negated ^= !value;
    if (predicate.kind != Term::in_register || ++steps_taken_ > longest_search) return {};
    if (is_known(predicate, at)) return predicate;
    const Statement* maker = maker_of(predicate);
    if (maker == nullptr || !is_one_of(maker->opcode, {"and", "or"})) return {};
    const Condition a = needed_for(operand_of(*maker, 1), !predicate.negated, at);
    const Condition b = needed_for(operand_of(*maker, 2), !predicate.negated, at);
    return (maker->opcode == "and") != predicate.negated ? both(a, b) : either(a, b);
  }

  // What must hold for a thread to go on from `maker` to `user`.
  Condition reached(std::size_t user, std::size_t maker) {
    Condition all;
    const std::size_t top = web_.common_dominator(user, maker);
    for (std::size_t at = user; at != top; at = web_.places[at].dominator.value_or(0)) {
      if (const std::optional<Term>& guard = web_.places[at].guard)
        all = both(all, needed_for(*guard, true, anywhere));
    }
    return all;
  }

  // What must hold for `value` to make a difference to the statement's result.
  Condition lets_through(const Statement& statement, const Term& value, std::size_t at) {
    const Term a = operand_of(statement, 1), b = operand_of(statement, 2);
    const bool is_a = a.kind == Term::in_register && a.index == value.index;
    const bool is_b = b.kind == Term::in_register && b.index == value.index;
    if (is_a == is_b) return {};
    if (statement.opcode == "selp") return needed_for(operand_of(statement, 3), is_a, at);
    if (is_one_of(statement.opcode, {"and", "or"}) && has_modifier(statement, "pred"))
      return needed_for(is_a ? b : a, statement.opcode == "and", at);
    // For `x == 0 && y == 0`, nvcc compares x | y with 0.
    const Statement* joining = maker_of(value);
    const bool tests_for_zero = statement.opcode == "setp" && statement.operands.size() == 3 &&
                                (has_modifier(statement, "eq") || has_modifier(statement, "ne")) &&
                                b.kind == Term::integer && b.value == 0;
    if (!tests_for_zero || joining == nullptr || joining->opcode != "or") return {};
    for (const Term& part : sources_of(*joining)) {
      if (is_known(part, at)) return add_step("setp", {"eq", statement.modifiers.back()}, part, b);
    }
    return {};
  }

  const std::vector<Statement>& statements_;
  const Web& web_;
  std::size_t load_, end_of_block_, first_new_register_;
  std::vector<Statement> added_;
  int steps_taken_ = 0;
};

}  // namespace

GuardSteps guard_unwanted_loads(std::vector<Statement>& statements,
                                std::vector<int>& register_bits) {
  if (std::none_of(statements.begin(), statements.end(), may_be_unwanted)) return {};
  const Web web(statements, register_bits.size());
  GuardSteps steps;
  for (std::size_t load = 0; load < statements.size(); ++load) {
    if (!may_be_unwanted(statements[load])) continue;
    GuardSearch search(statements, web, load);
    const Condition guard = search.wanted(load, true);
    if (!guard) continue;
    search.append_steps_for(*guard, steps[load]);
    statements[load].guard = guard;
    // A guard is used at once, so all share their registers.
    const std::size_t needed = web.registers.size() + search.registers_added();
    if (needed > register_bits.size()) register_bits.resize(needed, 1);
  }
  return steps;
}

}  // namespace cudacpu::ptx
