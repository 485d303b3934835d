#include "cpu/api/several_devices.h"

#include "base/text.h"
#include "cpu/api/runtime.h"

namespace cudacpu {

void require_own_stream(Handle stream) {
  const int device = runtime().handles.device_of(stream);
  if (device == current_device) return;
  fail_as_mistake(cudaErrorInvalidResourceHandle,
                  {Kind::bad_handle,
                   course::text("this stream belongs to device ", device, ", and device ",
                                current_device, " is current"),
                   course::text("call cudaSetDevice(", device,
                                ") first, or create a stream while each device is current")});
}

void require_same_device(int of_event, int other, const std::string& other_noun) {
  if (of_event == other) return;
  fail_as_mistake(cudaErrorInvalidResourceHandle,
                  {Kind::bad_handle,
                   course::text("this event belongs to device ", of_event, ", and the ", other_noun,
                                " to device ", other),
                   course::text("create the event after cudaSetDevice(", other, ")")});
}

std::vector<Handle> streams_joined_by(const Operation& copy) {
  std::vector<Handle> streams;
  if (!runtime().handles.is_default(copy.stream)) return streams;
  for (const Address end : {copy.address, copy.source}) {
    const Buffer* buffer = runtime().buffers.at(end);
    if (buffer == nullptr || buffer->memory != Memory::device) continue;
    if (const Handle stream = Handles::default_stream_of(buffer->device); stream != copy.stream)
      streams.push_back(stream);
  }
  return streams;
}

void DeviceVariables::note_write(const Buffer& buffer, const CallSite& site) {
  if (!buffer.variable.empty()) set_on_[buffer.variable].emplace(buffer.device, site);
}

cudaError_t DeviceVariables::check(const Operation& launch, const Footprint& footprint) {
  Runtime& r = runtime();
  const int device = r.handles.device_of(launch.stream);
  for (const Access access : {writing, atomic_update, reading}) {
    for (const Range range : footprint.ranges[access].outline()) {
      const Buffer& buffer = *r.buffers.at(range.begin);
      if (buffer.memory != Memory::device) continue;
      const std::string action = course::text(launch.call, " runs on device ", device, " and ",
                                              verb(access), " ", buffer.description());
      if (buffer.variable.empty()) {
        if (buffer.device == device || r.peers.count({device, buffer.device}) != 0) continue;
        r.findings.report(
            launch.site,
            {Kind::wrong_device, course::text(action, " on device ", buffer.device),
             course::text("allocate it after cudaSetDevice(", device,
                          "), or let this device reach it with cudaDeviceEnablePeerAccess(",
                          buffer.device, ", 0)"),
             "it was allocated", buffer.allocated_at});
        return cudaErrorIllegalAddress;
      }
      if (access != reading) note_write(buffer, launch.site);
      const std::map<int, CallSite>& set_on = set_on_[buffer.variable];
      if (set_on.empty() || set_on.count(device) != 0) continue;
      const auto& [other, site] = *set_on.begin();
      r.findings.report(
          launch.site,
          {Kind::wrong_device, course::text(action, ", which was set only on device ", other),
           "each device has a copy of its own: set it after each cudaSetDevice", "it was set",
           site});
    }
  }
  return cudaSuccess;
}

}  // namespace cudacpu
