// Where the values in a function's registers go. Each register counts as one value throughout.
#pragma once

#include <optional>
#include <vector>

#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

// Of a product of an m x k and a k x n matrix.
struct MatrixShape {
  int m, n, k;
  std::string_view modifier;
};
std::optional<MatrixShape> shape_of(const Statement& statement);

bool has_modifier(const Statement& statement, std::string_view modifier);

// Whether its first operand is a result.
bool has_result(const Statement& statement);

// The statement that a plain branch goes to.
std::optional<std::size_t> target_of(const Statement& statement);

// By register: whether it leads, by arithmetic alone, to a branch.
std::vector<bool> registers_that_steer(const Function& function);

// The same for the value that a compare-and-swap expects.
std::vector<bool> registers_that_guess(const Function& function);

// Whether, as far as a compiler can tell, all lanes of a warp hold the same value in it.
bool is_uniform(const Function& function, const Term& term);

// Whether it may write to global memory.
bool stores_globally(const Statement& statement);

// The offsets of the 64-bit words among a kernel's parameters that the addresses of its global
// stores are worked out from. Nothing if it may also store through a pointer that it has loaded.
std::optional<std::vector<std::size_t>> parameters_stored_through(const Function& kernel);

}  // namespace cudacpu::ptx
