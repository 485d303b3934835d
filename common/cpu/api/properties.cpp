// What the virtual device says about itself. Whatever is not set here is 0, which means that it
// lacks the feature.
#include <algorithm>
#include <cstdio>

#include "cpu/api/errors.h"
#include "cpu/api/settings.h"

namespace cudacpu {
namespace {

constexpr int double_precision_ratio = 2;

template <std::size_t n>
void fill(int (&limits)[n], std::initializer_list<int> values) {
  std::copy(values.begin(), values.end(), limits);
}

// Programs print these, though textures and surfaces do not run here.
void set_texture_limits(cudaDeviceProp& p) {
  p.textureAlignment = p.surfaceAlignment = pitch_alignment;
  p.texturePitchAlignment = 32;
  p.maxTexture1D = 131072;
  p.maxTexture1DMipmap = p.maxTextureCubemap = p.maxSurface1D = p.maxSurfaceCubemap = 32768;
  fill(p.maxTexture2D, {131072, 65536});
  fill(p.maxTexture2DMipmap, {32768, 32768});
  fill(p.maxTexture2DLinear, {131072, 65000, 2097120});
  fill(p.maxTexture2DGather, {32768, 32768});
  fill(p.maxTexture3D, {16384, 16384, 16384});
  fill(p.maxTexture3DAlt, {8192, 8192, 32768});
  fill(p.maxTexture1DLayered, {32768, 2048});
  fill(p.maxTexture2DLayered, {32768, 32768, 2048});
  fill(p.maxTextureCubemapLayered, {32768, 2046});
  fill(p.maxSurface2D, {131072, 65536});
  fill(p.maxSurface3D, {16384, 16384, 16384});
  fill(p.maxSurface1DLayered, {32768, 2048});
  fill(p.maxSurface2DLayered, {32768, 32768, 2048});
  fill(p.maxSurfaceCubemapLayered, {32768, 2046});
}

}  // namespace

cudaDeviceProp properties_of(const Settings& settings, int device) {
  cudaDeviceProp p{};
  std::snprintf(p.name, sizeof p.name, "CPU backend virtual device");
  p.uuid.bytes[15] = static_cast<char>(device + 1);
  p.pciBusID = device;
  p.major = settings.major;
  p.minor = settings.minor;
  p.multiProcessorCount = settings.sms;
  p.totalGlobalMem = settings.memory_bytes();
  p.totalConstMem = 64 << 10;
  p.memPitch = most_blocks_in_x;
  p.memoryBusWidth = settings.bus_bits;
  p.l2CacheSize = settings.l2_bytes;
  p.sharedMemPerBlock = usual_shared_bytes;
  p.sharedMemPerBlockOptin = most_shared_bytes;
  p.reservedSharedMemPerBlock = reserved_shared_bytes;
  p.sharedMemPerMultiprocessor = shared_bytes_an_sm;
  p.warpSize = 32;
  p.regsPerBlock = p.regsPerMultiprocessor = registers_an_sm;
  p.maxThreadsPerBlock = most_threads_a_block;
  fill(p.maxThreadsDim, {most_threads_a_block, most_threads_a_block, most_threads_in_z});
  fill(p.maxGridSize, {most_blocks_in_x, most_blocks_in_y_or_z, most_blocks_in_y_or_z});
  p.maxThreadsPerMultiProcessor = settings.sm_room.threads;
  p.maxBlocksPerMultiProcessor = settings.sm_room.blocks;
  p.asyncEngineCount = settings.copy_engines;
  p.integrated = settings.integrated;
  p.managedMemory = settings.managed;
  p.concurrentManagedAccess = settings.managed * settings.concurrent_managed;
  p.concurrentKernels = p.canMapHostMemory = p.unifiedAddressing = p.cooperativeLaunch = 1;
  p.streamPrioritiesSupported = p.globalL1CacheSupported = p.localL1CacheSupported = 1;
  p.computePreemptionSupported = p.memoryPoolsSupported = 1;
  p.hostRegisterSupported = p.canUseHostPointerForRegisteredMem = 1;
  set_texture_limits(p);
#if CUDART_VERSION < 13000
  p.clockRate = settings.sm_khz;
  p.memoryClockRate = settings.memory_khz;
  p.deviceOverlap = attribute_of(settings, device, cudaDevAttrGpuOverlap);
  p.singleToDoublePrecisionPerfRatio = double_precision_ratio;
#endif
  return p;
}

int attribute_of(const Settings& settings, int device, cudaDeviceAttr attribute) {
  if (attribute == cudaDevAttrGpuOverlap) return settings.copy_engines > 0 ? 1 : 0;
  const cudaDeviceProp p = properties_of(settings, device);
#define ATTRIBUTE(name, value) \
  if (attribute == cudaDevAttr##name) return static_cast<int>(value)
  ATTRIBUTE(ClockRate, settings.sm_khz);
  ATTRIBUTE(MemoryClockRate, settings.memory_khz);
  ATTRIBUTE(SingleToDoublePrecisionPerfRatio, double_precision_ratio);
  ATTRIBUTE(MaxThreadsPerBlock, p.maxThreadsPerBlock);
  ATTRIBUTE(MaxBlockDimX, p.maxThreadsDim[0]);
  ATTRIBUTE(MaxBlockDimY, p.maxThreadsDim[1]);
  ATTRIBUTE(MaxBlockDimZ, p.maxThreadsDim[2]);
  ATTRIBUTE(MaxGridDimX, p.maxGridSize[0]);
  ATTRIBUTE(MaxGridDimY, p.maxGridSize[1]);
  ATTRIBUTE(MaxGridDimZ, p.maxGridSize[2]);
  ATTRIBUTE(MaxSharedMemoryPerBlock, p.sharedMemPerBlock);
  ATTRIBUTE(MaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin);
  ATTRIBUTE(ReservedSharedMemoryPerBlock, p.reservedSharedMemPerBlock);
  ATTRIBUTE(MaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor);
  ATTRIBUTE(TotalConstantMemory, p.totalConstMem);
  ATTRIBUTE(WarpSize, p.warpSize);
  ATTRIBUTE(MaxPitch, p.memPitch);
  ATTRIBUTE(MaxRegistersPerBlock, p.regsPerBlock);
  ATTRIBUTE(MaxRegistersPerMultiprocessor, p.regsPerMultiprocessor);
  ATTRIBUTE(MultiProcessorCount, p.multiProcessorCount);
  ATTRIBUTE(MaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor);
  ATTRIBUTE(MaxBlocksPerMultiprocessor, p.maxBlocksPerMultiProcessor);
  ATTRIBUTE(ComputeCapabilityMajor, p.major);
  ATTRIBUTE(ComputeCapabilityMinor, p.minor);
  ATTRIBUTE(PciBusId, p.pciBusID);
  ATTRIBUTE(GlobalMemoryBusWidth, p.memoryBusWidth);
  ATTRIBUTE(L2CacheSize, p.l2CacheSize);
  ATTRIBUTE(AsyncEngineCount, p.asyncEngineCount);
  ATTRIBUTE(Integrated, p.integrated);
  ATTRIBUTE(ManagedMemory, p.managedMemory);
  ATTRIBUTE(ConcurrentManagedAccess, p.concurrentManagedAccess);
  ATTRIBUTE(ConcurrentKernels, p.concurrentKernels);
  ATTRIBUTE(CanMapHostMemory, p.canMapHostMemory);
  ATTRIBUTE(UnifiedAddressing, p.unifiedAddressing);
  ATTRIBUTE(CooperativeLaunch, p.cooperativeLaunch);
  ATTRIBUTE(StreamPrioritiesSupported, p.streamPrioritiesSupported);
  ATTRIBUTE(GlobalL1CacheSupported, p.globalL1CacheSupported);
  ATTRIBUTE(LocalL1CacheSupported, p.localL1CacheSupported);
  ATTRIBUTE(ComputePreemptionSupported, p.computePreemptionSupported);
  ATTRIBUTE(MemoryPoolsSupported, p.memoryPoolsSupported);
  ATTRIBUTE(HostRegisterSupported, p.hostRegisterSupported);
  ATTRIBUTE(CanUseHostPointerForRegisteredMem, p.canUseHostPointerForRegisteredMem);
  ATTRIBUTE(TextureAlignment, p.textureAlignment);
  ATTRIBUTE(TexturePitchAlignment, p.texturePitchAlignment);
  ATTRIBUTE(SurfaceAlignment, p.surfaceAlignment);
  ATTRIBUTE(MaxTexture1DWidth, p.maxTexture1D);
  ATTRIBUTE(MaxTexture2DWidth, p.maxTexture2D[0]);
  ATTRIBUTE(MaxTexture2DHeight, p.maxTexture2D[1]);
  ATTRIBUTE(MaxTexture3DWidth, p.maxTexture3D[0]);
  ATTRIBUTE(MaxTexture3DHeight, p.maxTexture3D[1]);
  ATTRIBUTE(MaxTexture3DDepth, p.maxTexture3D[2]);
#undef ATTRIBUTE
  if (attribute > 0 && attribute < cudaDevAttrMax) return 0;
  fail_call(cudaErrorInvalidValue, "there is no attribute " + std::to_string(attribute),
            "pass one of the cudaDevAttr constants");
}

}  // namespace cudacpu
