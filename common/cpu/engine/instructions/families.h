// Each family decodes the statements that are its own, and returns false for the others.
#pragma once

#include "cpu/engine/emitter.h"

namespace cudacpu {

bool decode_async_copy(Emitter& e);
bool decode_atomic(Emitter& e);
bool decode_collective(Emitter& e);
bool decode_comparison(Emitter& e);
bool decode_control(Emitter& e);
bool decode_conversion(Emitter& e);
bool decode_floating(Emitter& e);
bool decode_integer(Emitter& e);
bool decode_logic(Emitter& e);
bool decode_matrix_move(Emitter& e);
bool decode_matrix_product(Emitter& e);
bool decode_memory(Emitter& e);
bool decode_memory_barrier(Emitter& e);
bool decode_move(Emitter& e);
bool decode_warpgroup_product(Emitter& e);

}  // namespace cudacpu
