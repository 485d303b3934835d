// The parts that asynchronous copies and their barrier objects share.
#pragma once

#include "cpu/engine/instructions/addressing.h"

namespace cudacpu {

// From the address in in[1] to that in in[0], in[2] bytes. Those past the first in[3] are zeros.
void copy_bytes(const Step& step);

void decode_bulk_copy(Emitter& e);

// Has the barrier object that an operand names wait for the thread's copies so far.
void tie_copies_to(Emitter& e, std::size_t operand, Space space);

// Both counts have 64 bits.
void change_barrier(Emitter& e, GenericAddress address, Slot arrivals, Slot bytes);
void complete_bytes(Emitter& e, GenericAddress address, Slot bytes);

}  // namespace cudacpu
