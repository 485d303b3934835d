// Numbers and strings in PTX.
#pragma once

#include <string>

#include "cpu/ptx/lexer.h"
#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

// An integer or a float, with any sign.
Term read_number(Lexer& lexer);

// A size or an index.
std::size_t read_count(Lexer& lexer, std::size_t most);

// The sum of any +N and -N that follow.
std::uint64_t read_offset(Lexer& lexer);

std::string read_string(Lexer& lexer);

// The bits of a number when it is used as `type`.
std::uint64_t bits_as(const Term& number, Type type);

}  // namespace cudacpu::ptx
