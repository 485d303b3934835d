// The kernel that is running now.
#pragma once

#include <string>

#include "memory.h"

namespace cudacpu {

std::string running_thread();  // such as "thread 3 of block 1 of scale"
const CallSite& launch_site();

// The stack, arguments, static variables or dynamic shared memory at `address`; else empty.
Range kernels_own_memory(Address address);
Mistake shared_memory_overrun(Range range, const std::string& verb);

void print_from_kernel(const std::string& text);

// Ends the kernel. The host learns of `fault` when it waits, as on a GPU.
[[noreturn]] void abort_kernel(cudaError_t fault);

// The signal that arrives when a kernel has used up its time, and what to say then.
int watchdog_signal();
Mistake endless_kernel();

}  // namespace cudacpu
