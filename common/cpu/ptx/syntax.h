// A PTX module as parsed: every name is resolved, and no instruction has a meaning yet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudacpu::ptx {

struct Type {
  enum Kind { untyped, unsigned_integer, signed_integer, floating, brain_float, predicate };

  Kind kind = untyped;
  int bits = 32;  // of one element
  int count = 1;  // 2 for a pair in one register, such as f16x2

  int bytes() const { return bits * count / 8; }
  bool is_float() const { return kind == floating || kind == brain_float; }
  bool is_signed() const { return kind == signed_integer; }
};

// For a name such as "u32".
std::optional<Type> type_named(std::string_view name);

struct Term {
  enum Kind {
    integer,           // `value` itself
    f32,               // `value` holds the bits
    f64,               //
    in_register,       // `index` into Function::register_bits
    special_register,  // `name`, such as "%tid.x"
    variable,          // `index` into Module::variables
    function,          // `index` into Module::functions
    kernel_parameter,  // `index` is the offset
    call_parameter,    // `index` is the offset in the frame
    local_variable,    // `index` is the offset after the frame's parameters
    label,             // `index` of a statement
    discard,           // written _
  };

  Kind kind = integer;
  std::size_t index = 0;
  std::uint64_t value = 0;  // for anything but a number, the offset added to it
  std::string_view name = {};
  bool negated = false;  // written !p
};

// One term, or several: {a, b}, (a, b) or a|b.
struct Operand {
  std::vector<Term> terms;
  bool in_parentheses = false;
};

struct Statement {
  std::string_view opcode;
  std::vector<std::string_view> modifiers;  // without their dots
  std::vector<Operand> operands;
  std::optional<Term> guard;
  int location = -1;            // into Module::locations
  bool readable = true;         // false if its operands have a form that the parser does not know
  bool keeps_its_loop = false;  // the first of a loop that ptxas is told not to unroll
};

struct Location {
  int file = 0;
  int line = 0;
  int inlined_at = -1;  // an earlier location
};

struct Parameter {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  bool has_body = false;
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;
  std::size_t kernel_parameter_bytes = 0;
  std::size_t call_parameter_bytes = 0;  // its own, and those of the calls that it makes
  std::size_t local_bytes = 0;
  std::uint64_t most_threads = 0;  // from __launch_bounds__
  bool uses_clusters = false;
  std::vector<int> register_bits;
  std::vector<Statement> statements;
};

// Bytes of an initial value that hold an address, or a part of one.
struct Relocation {
  std::size_t offset = 0;
  int bytes = 8;
  int shift = 0;
  Term target;
};

struct Variable {
  std::string_view name;
  bool shared = false;    // else global or constant
  std::size_t bytes = 0;  // 0 for the dynamic shared array
  std::size_t alignment = 1;
  std::vector<std::uint8_t> initial_bytes;  // the rest is zero
  std::vector<Relocation> relocations;
};

// Its names point into the text that it was parsed from.
struct Module {
  std::vector<Function> functions;
  std::vector<Variable> variables;
  std::vector<Location> locations;
  std::vector<std::string> files;  // by number
};

}  // namespace cudacpu::ptx
