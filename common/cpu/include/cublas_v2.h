// The toolkit that the labs fetch has no cuBLAS, which alone is larger than all the rest of it.
#pragma once

#if __has_include_next(<cublas_v2.h>)
#include_next <cublas_v2.h>
#else
#include "cudacpu/cublas_calls.h"
#include "cudacpu/cublas_refusals.h"
#endif
