// From PTX text to a Module.
#pragma once

#include <string_view>

#include "cpu/ptx/lexer.h"
#include "cpu/ptx/syntax.h"

namespace cudacpu::ptx {

// Throws SyntaxError. `text` must outlive the result. An instruction that cannot be read spoils
// only itself, since the program may never reach it.
Module parse(std::string_view text);

}  // namespace cudacpu::ptx
