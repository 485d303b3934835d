// The functions that PTX declares and the driver provides: printf, malloc, free and assert.
#pragma once

#include "cpu/engine/warp.h"

namespace cudacpu {

void call_builtin(const Step& step, const ptx::Function& function, const Routine::Call& site);

}  // namespace cudacpu
