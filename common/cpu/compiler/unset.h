// Finds the variables of device code that are declared with no value. See cudacpu/unset.h.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cpu/compiler/tokens.h"

namespace cudacpu {

// The preprocessed source, with a call after each such declaration. No line moves.
std::string mark_unset_variables(std::string_view source, const std::vector<Token>& tokens);

}  // namespace cudacpu
