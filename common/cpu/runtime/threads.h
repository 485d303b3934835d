// Runs a grid's threads one after another. A thread that reaches __syncthreads keeps its stack
// and waits there while the rest of its block catches up.
#pragma once

#include "cudacpu/launch.h"
#include "memory.h"

namespace cudacpu {

extern uint3 thread_index __asm__("cudacpu_thread_index");
extern uint3 block_index __asm__("cudacpu_block_index");

void run_grid(const LaunchShape& shape, const KernelBody& body);

// Makes run_grid return at once.
[[noreturn]] void abandon_grid();

Range thread_stacks();

}  // namespace cudacpu
