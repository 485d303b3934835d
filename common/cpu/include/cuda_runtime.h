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
