// Which statements of a function make and use each register, and which come before each other.
#pragma once

#include <optional>
#include <vector>

#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

// Of kind `discard` unless that operand is a single term.
Term operand_of(const Statement& statement, std::size_t number);

// Whether it is plain arithmetic, which may be done again or earlier.
bool only_computes(const Statement& statement);

// Where it is not plain that the first operand is only written, it is among these.
std::vector<Term> sources_of(const Statement& statement);

class Web {
 public:
  struct Register {
    std::vector<std::size_t> makers, users;
    bool is_constant = false;  // it follows from a thread's indices and the kernel's arguments
  };

  struct Place {
    std::optional<std::size_t> dominator;  // the last statement that every way here passes
    std::optional<Term> guard;             // which held there, if there is only one way from it
    bool is_target = false;                // of a jump
  };

  // The statements are in flow order.
  Web(const std::vector<Statement>& statements, std::size_t register_count);

  bool is_constant(const Term& term) const;
  std::size_t common_dominator(std::size_t a, std::size_t b) const;

  // The first statement after this one that can be reached without it, or may be left out.
  std::size_t end_of_block(std::size_t at) const;

  std::vector<Register> registers;
  std::vector<Place> places;  // by statement

 private:
  void note_registers(const Statement& statement, std::size_t at);
  void note_ways_on(const Statement& statement, std::size_t from);
  void note_if_constant(const Statement& statement);
};

}  // namespace cudacpu::ptx
