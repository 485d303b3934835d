// Looks back from a bad address for the int that wrapped.
#pragma once

#include <optional>

#include "cpu/engine/warp.h"

namespace cudacpu {

// The earliest one on the way to the step's address, among the values that its registers still
// hold.
std::optional<Overflow> overflow_before(const Step& step, int lane);

}  // namespace cudacpu
