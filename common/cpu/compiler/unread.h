// Finds the runtime calls whose result a program never reads. Only its source can show that.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cpu/compiler/tokens.h"

namespace cudacpu {

// The source with each such call wrapped in cudacpu_unread(). No line moves.
std::string mark_unread_results(std::string_view source, const std::vector<Token>& tokens);

}  // namespace cudacpu
