// From PTX text to a Module.
#pragma once

#include <string_view>

#include "cpu/ptx/lexer.h"
#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

// Several files become one module, as in nvcc's device link. Throws SyntaxError. The texts must
// outlive the result. An instruction that cannot be read spoils only itself, since the program may
// never reach it.
Module parse_together(const std::vector<std::string_view>& texts);

inline Module parse(std::string_view text) { return parse_together({text}); }

}  // namespace cudacpu::ptx
