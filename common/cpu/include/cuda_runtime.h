// The CPU backend's stand-in for NVIDIA's header of this name. See docs/cpu-backend.md.
#pragma once

// nvcc makes these visible to every .cu file, and programs rely on it.
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <new>
#include <utility>

#include "cudacpu/api.h"
#include "cudacpu/atomics.h"
#include "cudacpu/device_math.h"
#include "cudacpu/language.h"
#include "cudacpu/launch.h"

// The include guards of NVIDIA's own headers. Where a toolkit is installed, a program that includes
// cuBLAS or the like stops at once, not after pages of clashes.
#pragma GCC poison __DRIVER_TYPES_H__ __VECTOR_TYPES_H__
