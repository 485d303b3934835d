// Tells which bytes of a pinned or managed buffer are still unwritten. Any library may write there
// unseen, so a new buffer is filled with a pattern, and a word counts as written once it differs.
#pragma once

#include "cpu/core/buffers.h"

namespace cudacpu {

void fill_with_pattern(Buffer& buffer);

// Brings the buffer's contents up to date for these offsets. It does nothing for device memory.
void notice_host_writes(const Buffer& buffer, Range offsets);

// The same, but only up to the first unwritten byte, whose offset it returns.
std::size_t first_unwritten(const Buffer& buffer, Range offsets);

}  // namespace cudacpu
