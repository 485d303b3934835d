// Registering kernels and variables, and asking about a kernel.
#include "cpu/api/occupancy.h"
#include "cpu/api/runtime.h"

using namespace cudacpu;

namespace {

Module& module_of(void** handle) { return *reinterpret_cast<Module*>(handle); }

}  // namespace

// nvcc's start-up code makes these calls.
extern "C" {

void** __cudaRegisterFatBinary(void* fatbin) {
  const RuntimeLock lock;
  return reinterpret_cast<void**>(&runtime().modules.add(fatbin));
}

// For a file that was compiled with -dc. The stand-in for the device link calls it.
void cudacpu_register_linked(void (*register_all)(void**), void* fatbin) {
  void** module = nullptr;
  {
    const RuntimeLock lock;
    module = reinterpret_cast<void**>(&runtime().modules.add_linked(fatbin));
  }
  register_all(module);
}

void __cudaRegisterFatBinaryEnd(void** /*module*/) {}
void __cudaUnregisterFatBinary(void** /*module*/) {}

void __cudaRegisterFunction(void** module, const char* stand_in, char* /*unused*/,
                            const char* name) {
  const RuntimeLock lock;
  runtime().modules.name(stand_in, module_of(module), name);
}

void __cudaRegisterVar(void** module, char* stand_in, char* /*unused*/, const char* name,
                       int /*is_extern*/, std::size_t bytes) {
  const RuntimeLock lock;
  runtime().modules.name_variable(range_at(stand_in, bytes), module_of(module), name);
  ++epoch;  // the start-up code has touched this page, and it may be cached as safe
}

void __cudaRegisterManagedVar(void** module, void** pointer, char* /*unused*/, const char* name) {
  const RuntimeLock lock;
  module_of(module).managed_variables[name] = pointer;
}

// Before the host first uses a managed variable.
char __cudaInitModule(void** module) {
  return static_cast<char>(call(__func__, [&](Operation&) {
                             runtime().modules.load(module_of(module));
                           }) == cudaSuccess);
}

}  // extern "C"

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return call(__func__, [&](Operation&) {
    const LoadedKernel& kernel = runtime().modules.kernel(function);
    cudaFuncAttributes& found = output(attributes) = {};
    found.sharedSizeBytes = kernel.code->static_shared_bytes;
    found.localSizeBytes = kernel.code->function->local_bytes;
    found.maxThreadsPerBlock = largest_block(kernel);
    found.numRegs = kernel.registers;
    found.ptxVersion = found.binaryVersion = CUDACPU_ARCHITECTURE;
    found.maxDynamicSharedSizeBytes = static_cast<int>(kernel.most_dynamic_shared_bytes);
    found.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
  });
}

// The other attributes only tune a GPU's caches.
cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return call(__func__, [&](Operation&) {
    LoadedKernel& kernel = runtime().modules.kernel(function);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return;
    require_argument(value >= 0 && kernel.code->static_shared_bytes + value <= most_shared_bytes,
                     "a block gets at most 227 KiB of shared memory");
    kernel.most_dynamic_shared_bytes = value;
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache /*preference*/) {
  return call(__func__, [&](Operation&) { runtime().modules.kernel(function); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, size_t shared_bytes) {
  return call(__func__, [&](Operation&) {
    require_argument(threads > 0, "the block size is not positive");
    output(blocks) = resident_blocks(runtime().modules.kernel(function), threads, shared_bytes,
                                     runtime().settings.sm_room);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes);
}
