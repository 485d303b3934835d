// %tid.x and the other registers that the chip fills in.
#pragma once

#include "cpu/engine/emitter.h"

namespace cudacpu {

// Returns where the value is: in `out`, unless it is a constant.
Slot read_special_register(Emitter& e, std::string_view name, Type type, Slot out);

}  // namespace cudacpu
