// What a compiler can prove about the low bits of a function's registers.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

// Gives a variable's place in shared memory.
using OffsetOf = std::function<std::size_t(std::size_t variable)>;

// A value is `rest` more than a multiple of `step`, a power of two. A step of 0 means a constant.
struct Remainder {
  Remainder() = default;
  Remainder(std::uint64_t multiple, std::uint64_t value)
      : step(multiple & -multiple), rest(value & (step - 1)) {}

  Remainder operator+(Remainder b) const { return {step | b.step, rest + b.rest}; }
  Remainder operator*(Remainder b) const {
    return {step * b.step | step * b.rest | rest * b.step, rest * b.rest};
  }
  Remainder either(Remainder b) const { return {step | b.step | (rest ^ b.rest), rest}; }

  std::uint64_t step = 1;
  std::uint64_t rest = 0;
};

class Remainders {
 public:
  // As if the statements that `skips` names never ran.
  Remainders(const std::vector<Statement>& statements, std::size_t registers,
             const OffsetOf& offset_of, const std::function<bool(std::size_t statement)>& skips);

  Remainder of(const Term& term) const;

 private:
  bool learn_from(const Statement& statement);
  Remainder result_of(const Statement& statement) const;

  std::vector<std::optional<Remainder>> known_;
  const OffsetOf& offset_of_;
};

}  // namespace cudacpu::ptx
