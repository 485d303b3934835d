// The parts that all memory instructions share: the space, the address and the ordering.
#pragma once

#include "cpu/engine/emitter.h"

namespace cudacpu {

// Generic and constant addresses count as global.
Space take_space(Emitter& e);

// Takes the scope, the ordering and the cache hints. They change no value when one instruction runs
// at a time, but they decide what is a race.
Ordering take_ordering(Emitter& e);

struct GenericAddress {
  Slot base;
  u64 offset;
};

GenericAddress read_address(Emitter& e, std::size_t operand, Space space);

// With its offset added in.
Slot whole_address(Emitter& e, std::size_t operand, Space space);
Slot whole_address(Emitter& e, GenericAddress parts);

// Adds an instruction that touches memory.
Instruction& act_at(Emitter& e, Effect effect, GenericAddress address);

}  // namespace cudacpu
