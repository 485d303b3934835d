// Stream and event handles.
#pragma once

#include "call.h"

namespace cudacpu {

// Rejects a stream that was destroyed or never created.
Handle stream_handle(cudaStream_t stream);

void wait_for_stream(Handle stream);
void report_leaked_handles();

}  // namespace cudacpu
