// Reads a word, changes it and writes it back, for one lane after another.
#pragma once

#include "cpu/engine/instructions/addressing.h"

namespace cudacpu {

// The operands and `old_value` have lanes as wide as the word, or of 32 bits for a narrower one.
Instruction& add_atomic(Emitter& e, int bytes, AtomicUpdate update, GenericAddress address,
                        Slot operand, Slot second_operand, Slot old_value);

}  // namespace cudacpu
