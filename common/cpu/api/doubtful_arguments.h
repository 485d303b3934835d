// Mistakes in the arguments of a copy or memset that only their types give away. The compiler has
// the program note those just before the call.
#pragma once

#include <array>
#include "cpu/api/runtime.h"

namespace cudacpu {

// From each pointer to the end of its variable, where the compiler knows that.
using NotedRooms = std::array<Range, 2>;

void require_room_in_variable(const NotedRooms& rooms, Range range, Access access);

// Judges and forgets this thread's notes. A memset has no `from`.
NotedRooms check_noted_arguments(const Operation& operation, Address to, Address from,
                                 std::size_t bytes, cudaMemcpyKind kind);

}  // namespace cudacpu
