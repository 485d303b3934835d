// A card's theoretical limits, from its attributes.
#pragma once

#include "cuda_check.h"
#include "harness/result/result.h"

namespace course {

// The runtime does not report this. 0 for a compute capability that is not known here.
inline int fp32_cores_per_sm(int major, int minor) {
  const int version = major * 10 + minor;
  for (const int known : {60, 70, 72, 75, 80}) {
    if (version == known) return 64;
  }
  for (const int known : {50, 52, 53, 61, 62, 86, 87, 89, 90, 100, 101, 103, 110, 120, 121}) {
    if (version == known) return 128;
  }
  return 0;
}

inline int attribute_of(int device, cudaDeviceAttr which) {
  int value = 0;
  CUDA_CHECK(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

inline Figure peak_tflops_of(int device) {
  const int cores = fp32_cores_per_sm(attribute_of(device, cudaDevAttrComputeCapabilityMajor),
                                      attribute_of(device, cudaDevAttrComputeCapabilityMinor));
  if (cores == 0) return std::nullopt;
  return 2e-9 * cores * attribute_of(device, cudaDevAttrMultiProcessorCount) *
         attribute_of(device, cudaDevAttrClockRate);
}

inline Figure peak_gb_per_s_of(int device) {
  const double peak = 2e-6 * attribute_of(device, cudaDevAttrMemoryClockRate) *
                      attribute_of(device, cudaDevAttrGlobalMemoryBusWidth) / 8;
  return peak > 0 ? Figure(peak) : std::nullopt;
}

}  // namespace course
