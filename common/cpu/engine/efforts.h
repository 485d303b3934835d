// Guesses what ptxas makes of each PTX instruction, for the model of time.
#pragma once

#include "cpu/core/effort.h"
#include "cpu/ptx/syntax.h"

namespace cudacpu {

// One for each statement, which stand in flow order.
std::vector<Effort> efforts_of(const std::vector<ptx::Statement>& statements);

}  // namespace cudacpu
