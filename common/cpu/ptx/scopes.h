// What each name means at a place in a module. Braces open a scope, and inner names hide outer
// ones.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

class Scopes {
 public:
  // A use of a name that is not declared yet, which only a label may be.
  struct ForwardUse {
    std::size_t statement, operand, term;
  };

  std::size_t depth() const { return scopes_.size(); }
  void open() { scopes_.emplace_back(); }
  void declare(std::string_view name, const Term& meaning) { scopes_.back().names[name] = meaning; }

  // As in %r<100>, which declares %r0 to %r99.
  void declare_registers(std::string_view prefix, std::size_t count, int bits) {
    scopes_.back().families[prefix] = {count, bits};
  }

  // A numbered register joins `function` when it is first used.
  std::optional<Term> find(std::string_view name, Function& function) {
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    std::size_t number = ~std::size_t{0};
    std::from_chars(name.data() + digits, name.data() + name.size(), number);
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto known = scope->names.find(name); known != scope->names.end()) {
        return known->second;
      }
      const auto family = scope->families.find(name.substr(0, digits));
      if (family == scope->families.end() || number >= family->second.count) continue;
      function.register_bits.push_back(family->second.bits);
      return scope->names[name] = {Term::in_register, function.register_bits.size() - 1};
    }
    return std::nullopt;
  }

  void resolve_later(const ForwardUse& use) { scopes_.back().forward_uses.push_back(use); }

  // Names that stay unknown are special registers, or else the decoder refuses them.
  void close(Function& function) {
    const Scope closed = std::move(scopes_.back());
    scopes_.pop_back();
    for (const ForwardUse& use : closed.forward_uses) {
      Term& term = function.statements[use.statement].operands[use.operand].terms[use.term];
      const auto known = closed.names.find(term.name);
      if (known != closed.names.end() && known->second.kind == Term::label) {
        term = known->second;
      } else if (depth() > 1) {
        resolve_later(use);
      }
    }
  }

 private:
  struct Family {
    std::size_t count;
    int bits;
  };

  struct Scope {
    std::unordered_map<std::string_view, Term> names;
    std::unordered_map<std::string_view, Family> families;
    std::vector<ForwardUse> forward_uses;
  };

  std::vector<Scope> scopes_{1};
};

}  // namespace cudacpu::ptx
