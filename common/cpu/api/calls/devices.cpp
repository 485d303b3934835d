// Choosing a device, and asking about it.
#include "cpu/api/runtime.h"

using namespace cudacpu;

namespace {

void require_peer(int device) {
  runtime().settings.require_device(device);
  if (device == current_device) {
    fail_call(cudaErrorInvalidDevice, "a device is not its own peer", "name another device");
  }
}

template <class Container, class Test>
void erase_where(Container& all, Test test) {
  for (auto it = all.begin(); it != all.end();) it = test(*it) ? all.erase(it) : std::next(it);
}

std::size_t& limit_of(cudaLimit limit) {
  return limit == cudaLimitMallocHeapSize ? runtime().chip.heap.capacity : runtime().limits[limit];
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return call_despite_fault(__func__,
                            [&](Operation&) { output(count) = runtime().settings.device_count(); });
}

cudaError_t cudaGetDevice(int* device) {
  return call_despite_fault(__func__, [&](Operation&) { output(device) = current_device; });
}

cudaError_t cudaSetDevice(int device) {
  return call_despite_fault(__func__, [&](Operation&) {
    runtime().settings.require_device(device);
    current_device = device;
    const Handle stream = Handles::default_stream_of(device);
    runtime().queue.order.put_on_device(stream, stream);
  });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* /*wanted*/) {
  return call_despite_fault(__func__,
                            [&](Operation&) { output(device) = 0; });  // they are all alike
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call_despite_fault(__func__, [&](Operation&) {
    require_argument(flags < 256, "unknown flags");
    runtime().device_flags = flags;
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return call_despite_fault(
      __func__, [&](Operation&) { output(flags) = runtime().device_flags | cudaDeviceMapHost; });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return call_despite_fault("cudaGetDeviceProperties", [&](Operation&) {
    runtime().settings.require_device(device);
    output(properties) = properties_of(runtime().settings.as_reported_by(device), device);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return call_despite_fault(__func__, [&](Operation&) {
    runtime().settings.require_device(device);
    output(value) = attribute_of(runtime().settings.as_reported_by(device), device, attribute);
  });
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int length, int device) {
  return call_despite_fault(__func__, [&](Operation&) {
    runtime().settings.require_device(device);
    require_argument(length > 0, "the length is not positive");
    std::snprintf(&output(text), length, "0000:%02X:00.0", device);
  });
}

cudaError_t cudaDriverGetVersion(int* version) {
  return call_despite_fault(__func__,
                            [&](Operation&) { output(version) = runtime().settings.driver; });
}

cudaError_t cudaRuntimeGetVersion(int* version) {
  return call_despite_fault(__func__,
                            [&](Operation&) { output(version) = runtime().settings.runtime; });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value) {
  return call(__func__, [&](Operation&) {
    runtime().captures.forbid_unsafe_call();
    limit_of(limit) = value;
  });
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit) {
  return call(__func__, [&](Operation&) { output(value) = limit_of(limit); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return call(__func__, [&](Operation&) {
    runtime().captures.forbid_unsafe_call();
    runtime().cache_preference = preference;
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return call(__func__, [&](Operation&) { output(preference) = runtime().cache_preference; });
}

// Banks have had a fixed size since before the oldest card that CUDA 12 supports.
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig /*size*/) {
  return call(__func__, [](Operation&) {});
}

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* size) {
  return call(__func__, [&](Operation&) { output(size) = cudaSharedMemBankSizeFourByte; });
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return call_despite_fault(__func__, [&](Operation&) {
    runtime().settings.require_device(device);
    runtime().settings.require_device(peer);
    output(can) = device != peer ? 1 : 0;
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return call(__func__, [&](Operation&) {
    require_argument(flags == 0, "flags must be 0");
    require_peer(peer);
    if (runtime().peers.emplace(current_device, peer).second) return;
    fail_call(cudaErrorPeerAccessAlreadyEnabled, "it is enabled already", "enable it once");
  });
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return call(__func__, [&](Operation&) {
    require_peer(peer);
    if (runtime().peers.erase({current_device, peer}) != 0) return;
    fail_call(cudaErrorPeerAccessNotEnabled, "it is not enabled", "disable only what was enabled");
  });
}

cudaError_t cudaDeviceSynchronize() {
  return call(__func__, Op::sync_device, [](Operation&) {
    runtime().captures.forbid_on_device(current_device);
    runtime().queue.wait_for_device(Handles::default_stream_of(current_device));
  });
}

cudaError_t cudaDeviceReset() {
  return call(__func__, Op::sync_device, [](Operation& operation) {
    Runtime& r = runtime();
    r.queue.wait_for_device(Handles::default_stream_of(current_device));
    std::vector<Address> live;
    for (const auto& [address, buffer] : r.buffers.all()) {
      if (!buffer.freed && buffer.variable.empty() && buffer.device == current_device)
        live.push_back(address);
    }
    for (const Address address : live) r.release(*r.buffers.at(address), operation.site);
    erase_where(r.handles.streams, [&](const auto& each) {
      return r.handles.device_of(each.first) == current_device;
    });
    erase_where(r.handles.events,
                [](const auto& each) { return each.second.device == current_device; });
    erase_where(r.peers, [](const auto& pair) {
      return pair.first == current_device || pair.second == current_device;
    });
  });
}

// With no profiler attached, these do nothing on a GPU either.
extern "C" cudaError_t cudaProfilerStart() {
  return call(__func__, [](Operation&) {});
}
extern "C" cudaError_t cudaProfilerStop() {
  return call(__func__, [](Operation&) {});
}

#if CUDART_VERSION < 13000
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaDeviceReset(); }
#endif
