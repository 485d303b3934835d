// What nvcc declares and clang's CUDA headers lack, so that clang-tidy can parse the solutions.
#pragma once

__device__ void __stcs(float4* address, float4 value);
