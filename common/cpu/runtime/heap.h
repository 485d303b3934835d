// Ordinary host memory from malloc and new, tracked so that copies can be checked against it.
#pragma once

#include <string>

#include "memory.h"

namespace cudacpu {

// Rejects the current call if `range` starts in a heap block that is freed or too small.
void require_inside_heap_block(Range range, const std::string& who_and_verb);

bool is_on_heap(Address address);

}  // namespace cudacpu
