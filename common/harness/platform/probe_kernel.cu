#include "harness/platform/probe_kernel.h"

const void* course::linked_probe_kernel() { return reinterpret_cast<const void*>(probe_kernel); }
