// Marks the arguments of copies and memsets whose mistakes show only in their types: &pointer,
// sizeof(pointer), and a float for a byte. See cudacpu/prelude.h for the marks.
#pragma once

#include <string>

#include "cpu/compiler/tokens.h"

namespace cudacpu {

std::string mark_doubtful_arguments(std::string_view source, const std::vector<Token>& tokens);

}  // namespace cudacpu
