#include "device.h"

#include <algorithm>
#include <map>
#include <sstream>

#include "call.h"

namespace cudacpu {
namespace {

constexpr int threads_an_sm = 2048;
constexpr int blocks_an_sm = 32;

struct Settings {
  std::map<std::string, long> values = {
      {"devices", 1},      {"memory_mib", 2048},   {"pin_limit_mib", 1 << 20},
      {"major", 9},        {"minor", 0},           {"sms", 4},
      {"copy_engines", 2}, {"managed", 1},         {"concurrent_managed", 1},
      {"integrated", 0},   {"driver", 13000},      {"start_error", 0},
      {"launch_error", 0}, {"kernel_seconds", 20},
  };

  Settings() {
    const char* text = std::getenv("LABS_CPU_DEVICE");
    std::istringstream items(text == nullptr ? "" : text);
    for (std::string item; std::getline(items, item, ',');) {
      const std::size_t equals = item.find('=');
      const std::string number = equals == std::string::npos ? "" : item.substr(equals + 1);
      const auto found = values.find(item.substr(0, equals));
      if (found == values.end() || number.empty() || number.size() > 9 ||
          number.find_first_not_of("0123456789") != std::string::npos) {
        std::fprintf(stderr, "LABS_CPU_DEVICE: '%s' is not NAME=NUMBER with one of:", item.c_str());
        for (const auto& known : values) std::fprintf(stderr, " %s", known.first.c_str());
        std::fputc('\n', stderr);
        _exit(2);
      }
      found->second = std::stol(number);
    }
  }
};

cudaDeviceProp properties() {
  const auto number = [](const char* name) { return static_cast<int>(setting(name)); };
  cudaDeviceProp p{};
  std::snprintf(p.name, sizeof p.name, "CPU backend virtual device");
  p.totalGlobalMem = setting_in_bytes("memory_mib");
  p.totalConstMem = 64 << 10;
  p.sharedMemPerBlock = most_shared_bytes;
  p.sharedMemPerMultiprocessor = 96 << 10;
  p.major = number("major");
  p.minor = number("minor");
  p.multiProcessorCount = std::max(1, number("sms"));
  p.warpSize = 32;
  p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.maxThreadsPerBlock = p.maxThreadsDim[0] = p.maxThreadsDim[1] = most_threads_a_block;
  p.maxThreadsDim[2] = most_threads_in_z;
  p.maxGridSize[0] = most_blocks_in_x;
  p.maxGridSize[1] = p.maxGridSize[2] = most_blocks_in_y_or_z;
  p.maxThreadsPerMultiProcessor = threads_an_sm;
  p.maxBlocksPerMultiProcessor = blocks_an_sm;
  p.memoryBusWidth = 128;
  p.l2CacheSize = 1 << 20;
  p.clockRate = p.memoryClockRate = 1000000;
  p.asyncEngineCount = number("copy_engines");
  p.deviceOverlap = p.asyncEngineCount > 0 ? 1 : 0;
  p.concurrentKernels = p.canMapHostMemory = p.unifiedAddressing = 1;
  p.integrated = number("integrated");
  p.managedMemory = number("managed");
  p.concurrentManagedAccess = number("managed") * number("concurrent_managed");
  return p;
}

int attribute(cudaDeviceAttr which) {
  const cudaDeviceProp p = properties();
  switch (which) {
    case cudaDevAttrMaxThreadsPerBlock:
    case cudaDevAttrMaxBlockDimX:
    case cudaDevAttrMaxBlockDimY: return p.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimZ: return p.maxThreadsDim[2];
    case cudaDevAttrMaxGridDimX: return p.maxGridSize[0];
    case cudaDevAttrMaxGridDimY:
    case cudaDevAttrMaxGridDimZ: return p.maxGridSize[1];
    case cudaDevAttrMaxSharedMemoryPerBlock: return static_cast<int>(p.sharedMemPerBlock);
    case cudaDevAttrTotalConstantMemory: return static_cast<int>(p.totalConstMem);
    case cudaDevAttrWarpSize: return p.warpSize;
    case cudaDevAttrMaxRegistersPerBlock: return p.regsPerBlock;
    case cudaDevAttrClockRate: return p.clockRate;
    case cudaDevAttrGpuOverlap: return p.deviceOverlap;
    case cudaDevAttrMultiProcessorCount: return p.multiProcessorCount;
    case cudaDevAttrIntegrated: return p.integrated;
    case cudaDevAttrCanMapHostMemory: return p.canMapHostMemory;
    case cudaDevAttrConcurrentKernels: return p.concurrentKernels;
    case cudaDevAttrMemoryClockRate: return p.memoryClockRate;
    case cudaDevAttrGlobalMemoryBusWidth: return p.memoryBusWidth;
    case cudaDevAttrL2CacheSize: return p.l2CacheSize;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case cudaDevAttrAsyncEngineCount: return p.asyncEngineCount;
    case cudaDevAttrUnifiedAddressing: return p.unifiedAddressing;
    case cudaDevAttrComputeCapabilityMajor: return p.major;
    case cudaDevAttrComputeCapabilityMinor: return p.minor;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return static_cast<int>(p.sharedMemPerMultiprocessor);
    case cudaDevAttrManagedMemory: return p.managedMemory;
    case cudaDevAttrPageableMemoryAccess: return p.pageableMemoryAccess;
    case cudaDevAttrConcurrentManagedAccess: return p.concurrentManagedAccess;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return p.maxBlocksPerMultiProcessor;
  }
  refuse(cudaErrorInvalidValue, "the CPU backend does not know attribute " + std::to_string(which),
         "pass one of the cudaDevAttr constants");
}

int device_count() {
  auto error = static_cast<cudaError_t>(setting("start_error"));
  if (error == cudaSuccess && setting("devices") == 0) error = cudaErrorNoDevice;
  if (error != cudaSuccess) refuse(error, "LABS_CPU_DEVICE asks for this", "unset that variable");
  return static_cast<int>(setting("devices"));
}

}  // namespace

long setting(const std::string& name) { return lasting<Settings>().values.at(name); }

void require_device(int device) {
  if (device >= 0 && device < device_count()) return;
  refuse(cudaErrorInvalidDevice, "there is no device " + std::to_string(device),
         "number devices from 0 to cudaGetDeviceCount() - 1");
}

cudaError_t resident_blocks(int* blocks, int threads, std::size_t shared_bytes) {
  return call("cudaOccupancyMaxActiveBlocksPerMultiprocessor", [&](Operation&) {
    require_argument(threads > 0, "the block size is not positive");
    const int whole_warps = (threads + 31) / 32 * 32;
    const auto by_memory = properties().sharedMemPerMultiprocessor / std::max(shared_bytes, 1UL);
    const int most =
        std::min({blocks_an_sm, threads_an_sm / whole_warps, static_cast<int>(by_memory)});
    output(blocks) = threads > most_threads_a_block ? 0 : most;
  });
}

}  // namespace cudacpu

using namespace cudacpu;

cudaError_t cudaGetDeviceCount(int* count) {
  return call(__func__, [&](Operation&) { output(count) = device_count(); });
}

cudaError_t cudaGetDevice(int* device) {
  return call(__func__, [&](Operation&) { output(device) = current_device; });
}

cudaError_t cudaSetDevice(int device) {
  return call(__func__, [&](Operation&) {
    require_device(device);
    current_device = device;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call(__func__, [&](Operation&) { require_argument(flags < 256, "unknown flags"); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  return call(__func__, [&](Operation&) {
    require_device(device);
    output(result) = properties();
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  return call(__func__, [&](Operation&) {
    require_device(device);
    output(value) = attribute(which);
  });
}

cudaError_t cudaDriverGetVersion(int* version) {
  return call(__func__, [&](Operation&) { output(version) = static_cast<int>(setting("driver")); });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return call(__func__, [&](Operation&) { output(version) = CUDART_VERSION; });
}
