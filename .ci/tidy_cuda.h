// What nvcc declares and clang's CUDA headers lack, so that clang-tidy can parse our code.
#pragma once

__device__ void __stcs(float4* address, float4 value);
__device__ void __stcg(float* address, float value);
__device__ float __ldca(const float* address);
__device__ unsigned __ldca(const unsigned* address);
