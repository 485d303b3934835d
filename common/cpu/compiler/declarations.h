// Keeps what nvcc would drop from the declarations in device code: which variables have no first
// value (see cudacpu/marks.h), the shape of a shared array, and the names of a struct's pointers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cpu/compiler/tokens.h"

namespace cudacpu {

// The preprocessed source, with a mark after each such declaration. No line moves.
std::string mark_declarations(std::string_view source, const std::vector<Token>& tokens);

}  // namespace cudacpu
