// Programs include this beside cuda_runtime.h, which holds all that the CPU backend offers.
#pragma once

#include "cuda_runtime.h"
