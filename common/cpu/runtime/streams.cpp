#include "streams.h"

#include <chrono>
#include <map>
#include <utility>

#include "access.h"
#include "queue.h"

namespace cudacpu {
namespace {

using Ticket = course::StreamOrder::Ticket;

struct Resource {
  unsigned flags = 0;
  CallSite created_at;
  Ticket recorded = {};  // events only; number 0 until then
  std::chrono::steady_clock::time_point time = {};
};

struct Handles {
  std::map<Handle, Resource> streams;
  std::map<Handle, Resource> events;
  std::map<Handle, std::uint64_t> polled;  // by stream: the newest work found not ready
  Handle next = 0x1000;
};

Handles& state() { return lasting<Handles>(); }
Handle new_handle() { return state().next += 16; }

Resource& find(std::map<Handle, Resource>& known, const void* handle, const std::string& noun) {
  const auto found = known.find(address_of(handle));
  if (found != known.end()) return found->second;
  reject(cudaErrorInvalidResourceHandle,
         {"bad-handle", "this " + noun + " was never created, or was destroyed already",
          "create the " + noun + " first, and destroy it after its last use"});
}

Resource& event_of(cudaEvent_t event) { return find(state().events, event, "event"); }

// Unfinished work is not ready when first asked about and ready from then on. So a polling loop
// ends, and a program that asks once and carries on regardless is caught.
bool poll(Ticket work) {
  if (order().finished(work)) return true;
  std::uint64_t& asked = state().polled[work.stream];
  if (work.number <= asked) return true;
  asked = work.number;
  return false;
}

void wait_for_event(cudaEvent_t event) {
  order().host_waits_for_event(address_of(event));
  retire_finished_work();
}

void require_timed(const Resource& event, const std::string& role) {
  if ((event.flags & cudaEventDisableTiming) != 0) {
    refuse(cudaErrorInvalidResourceHandle, "the " + role + " event has cudaEventDisableTiming set",
           "create it with cudaEventCreate");
  }
  if (event.recorded.number == 0) {
    refuse(cudaErrorInvalidResourceHandle, "the " + role + " event was never recorded",
           "call cudaEventRecord on it, start before the work and stop after it");
  }
}

cudaError_t create_stream(const char* name, cudaStream_t* stream, unsigned flags) {
  return call(name, Op::create_stream, [&](Operation& operation) {
    require_argument(flags <= cudaStreamNonBlocking, "unknown flags");
    operation.stream = new_handle();
    operation.flags = flags;
    output(stream) = reinterpret_cast<cudaStream_t>(operation.stream);
    state().streams[operation.stream] = {flags, operation.site};
    if (flags == cudaStreamNonBlocking) order().mark_non_blocking(operation.stream);
  });
}

cudaError_t create_event(const char* name, cudaEvent_t* event, unsigned flags) {
  return call(name, Op::create_event, [&](Operation& operation) {
    require_argument(flags <= (cudaEventBlockingSync | cudaEventDisableTiming), "unknown flags");
    operation.event = new_handle();
    operation.flags = flags;
    output(event) = reinterpret_cast<cudaEvent_t>(operation.event);
    state().events[operation.event] = {flags, operation.site};
  });
}

cudaError_t run_callback(const char* name, cudaStream_t stream, const std::function<void()>& code) {
  return call(name, [&](Operation& operation) {
    operation.stream = stream_handle(stream);
    begin_recording();
    {
      const ModeScope scope(Mode::callback);
      code();
    }
    enqueue(operation, end_recording());
  });
}

}  // namespace

Handle stream_handle(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy) return course::default_stream;
  if (stream == cudaStreamPerThread) {
    thread_local const Handle own = new_handle();
    return own;
  }
  find(state().streams, stream, "stream");
  return address_of(stream);
}

void wait_for_stream(Handle stream) {
  order().host_waits_for_stream(stream);
  retire_finished_work();
}

void report_leaked_handles() {
  for (const auto& [handle, stream] : state().streams) {
    report(stream.created_at, {"leak", "this stream is never destroyed", "call cudaStreamDestroy"});
  }
  for (const auto& [handle, event] : state().events) {
    report(event.created_at, {"leak", "this event is never destroyed", "call cudaEventDestroy"});
  }
}

}  // namespace cudacpu

using namespace cudacpu;

cudaError_t cudaDeviceSynchronize() {
  return call(__func__, Op::sync_device, [](Operation&) { wait_for_device(); });
}

cudaError_t cudaDeviceReset() {
  return call(__func__, Op::sync_device, [](Operation& operation) {
    wait_for_device();
    release_all(operation.site);
    state().streams.clear();
    state().events.clear();
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return create_stream(__func__, stream, 0); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return create_stream(__func__, stream, flags);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return create_stream(__func__, stream, flags);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&](Operation&) {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = 0;
  });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call(__func__, [&](Operation&) {
    const auto found = state().streams.find(stream_handle(stream));
    output(flags) = found == state().streams.end() ? 0 : found->second.flags;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call(__func__, Op::destroy_stream, [&](Operation& operation) {
    find(state().streams, stream, "stream");
    operation.stream = address_of(stream);
    state().streams.erase(operation.stream);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call(__func__, Op::sync_stream, [&](Operation& operation) {
    operation.stream = stream_handle(stream);
    wait_for_stream(operation.stream);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return call(__func__, Op::query_stream, [&](Operation& operation) {
    operation.stream = stream_handle(stream);
    operation.succeeded = poll(order().newest(operation.stream));
    if (operation.succeeded) wait_for_stream(operation.stream);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call(__func__, Op::wait_event, [&](Operation& operation) {
    event_of(event);
    operation.stream = stream_handle(stream);
    operation.event = address_of(event);
    order().stream_waits(operation.stream, operation.event);
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return run_callback(__func__, stream, [=] { function(data); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned /*flags*/) {
  return run_callback(__func__, stream, [=] { callback(stream, cudaSuccess, data); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return create_event(__func__, event, flags);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return create_event(__func__, event, flags);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call(__func__, Op::destroy_event, [&](Operation& operation) {
    event_of(event);
    operation.event = address_of(event);
    state().events.erase(operation.event);
    order().forget_event(operation.event);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call(__func__, Op::record, [&](Operation& operation) {
    Resource& state = event_of(event);
    operation.event = address_of(event);
    operation.stream = stream_handle(stream);
    state.recorded = order().record(operation.event, operation.stream);
    state.time = std::chrono::steady_clock::now();
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call(__func__, Op::sync_event, [&](Operation& operation) {
    event_of(event);
    operation.event = address_of(event);
    wait_for_event(event);
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call(__func__, Op::query_event, [&](Operation& operation) {
    operation.event = address_of(event);
    operation.succeeded = poll(event_of(event).recorded);
    if (operation.succeeded) wait_for_event(event);
  });
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t stop) {
  return call(__func__, Op::elapsed, [&](Operation& operation) {
    operation.start_event = address_of(start);
    operation.event = address_of(stop);
    const Resource& from = event_of(start);
    const Resource& to = event_of(stop);
    require_timed(from, "start");
    require_timed(to, "stop");
    if (!poll(to.recorded) || !poll(from.recorded)) {
      refuse(cudaErrorNotReady, "the GPU may not have reached these events yet",
             "call cudaEventSynchronize on the stop event first");
    }
    wait_for_event(start);
    wait_for_event(stop);
    operation.elapsed_ms = std::chrono::duration<float, std::milli>(to.time - from.time).count();
    output(ms) = operation.elapsed_ms;
  });
}
