// The one header that a lab includes.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdio>

#include "arrays.h"
#include "cuda_check.h"
#include "event_timer.h"
#include "todo.h"
#include "toolkit.h"

#ifdef LABS_MANAGED_MEMORY_OFF
#include "managed_off.h"
#endif
