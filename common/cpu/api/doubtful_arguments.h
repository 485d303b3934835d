// Mistakes in the arguments of a copy or memset that only their types give away. The compiler has
// the program note those just before the call.
#pragma once

#include "cpu/api/runtime.h"

namespace cudacpu {

// Judges and forgets this thread's notes. A memset has no `from`.
void check_noted_arguments(const Operation& operation, Address to, Address from, std::size_t bytes,
                           cudaMemcpyKind kind);

}  // namespace cudacpu
