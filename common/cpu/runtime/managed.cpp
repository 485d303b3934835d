#include "managed.h"

#include <algorithm>
#include <list>
#include <utility>

#include "cudacpu/control.h"
#include "device.h"
#include "queue.h"
#include "streams.h"

namespace cudacpu {
namespace {

struct Page {
  std::size_t bytes = 0;
  int device = 0;
  bool on_host = false;  // a page that nobody has touched is nowhere yet
  bool on_device = false;
  bool read_mostly = false;   // readers keep a copy each
  bool prefers_host = false;  // kernels reach it over the link
  std::list<Page*>::iterator place = {};
};

struct Residents {
  std::list<Page*> oldest_first;
  std::size_t bytes = 0;
};

struct Pages {
  std::map<Address, Page> all;
  std::map<int, Residents> devices;
  PageTraffic traffic;
};

Pages& state() { return lasting<Pages>(); }

template <class Visit>
void for_each_page(const Buffer& buffer, Range range, Visit visit) {
  for (Address at = page_of(range.begin); at < range.end; at += page_bytes) {
    const Page untouched{std::min(page_bytes, buffer.bytes.end - at), buffer.device};
    visit(state().all.try_emplace(at, untouched).first->second);
  }
}

void leave_device(Page& page) {
  if (!std::exchange(page.on_device, false)) return;
  state().devices[page.device].oldest_first.erase(page.place);
  state().devices[page.device].bytes -= page.bytes;
}

void move_to_device(Page& page, bool writes, std::size_t& counter) {
  if (!page.on_device) counter += page.bytes;
  leave_device(page);  // and come back as the most recently used
  Residents& residents = state().devices[page.device];
  page.place = residents.oldest_first.insert(residents.oldest_first.end(), &page);
  residents.bytes += page.bytes;
  page.on_device = true;
  page.on_host = page.on_host && page.read_mostly && !writes;
  evict_to_fit(page.device);
}

void move_to_host(Page& page, bool writes, std::size_t& counter) {
  if (page.on_device && !page.on_host) counter += page.bytes;
  if (writes || !page.read_mostly) leave_device(page);
  page.on_host = true;
}

const Buffer& managed_buffer(Range range) {
  const Buffer* buffer = buffer_at(range.begin);
  require_argument(buffer != nullptr && buffer->memory == Memory::managed,
                   "this pointer did not come from cudaMallocManaged");
  require_argument(range.size() > 0, "the range is empty");
  const Mistake mistake = check_bounds(*buffer, range, "it covers");
  if (!mistake.kind.empty()) reject(cudaErrorInvalidValue, mistake);
  return *buffer;
}

bool names_a_device(cudaMemLocation location) {
  require_argument(location.type != cudaMemLocationTypeInvalid, "the location has no type");
  if (setting("concurrent_managed") == 0) {
    refuse(cudaErrorInvalidDevice, "this device has no concurrent managed access",
           "ask cudaDevAttrConcurrentManagedAccess first");
  }
  if (location.type == cudaMemLocationTypeDevice) require_device(location.id);
  return location.type == cudaMemLocationTypeDevice;
}

cudaMemLocation location_of(int device) {
  if (device == cudaCpuDeviceId) return {cudaMemLocationTypeHost, 0};
  return {cudaMemLocationTypeDevice, device};
}

}  // namespace

void device_touches(const Buffer& buffer, Range range, bool writes) {
  for_each_page(buffer, range, [&](Page& page) {
    if (page.prefers_host && !page.on_device) return;
    move_to_device(page, writes, state().traffic.faulted_to_device);
  });
}

void host_touches(const Buffer& buffer, Address address, bool writes) {
  for_each_page(buffer, {address, address + 1},
                [&](Page& page) { move_to_host(page, writes, state().traffic.faulted_to_host); });
}

void evict_to_fit(int device) {
  Residents& residents = state().devices[device];
  while (residents.bytes > unclaimed_device_bytes(device)) {
    Page& oldest = *residents.oldest_first.front();
    state().traffic.evicted += oldest.bytes;
    leave_device(oldest);
    oldest.on_host = true;
  }
}

void forget_pages(const Buffer& buffer) {
  const auto first = state().all.lower_bound(buffer.bytes.begin);
  const auto last = state().all.lower_bound(buffer.bytes.end);
  for (auto it = first; it != last; ++it) leave_device(it->second);
  state().all.erase(first, last);
}

std::size_t resident_bytes(int device) { return state().devices[device].bytes; }

PageTraffic take_page_traffic() {
  const Inside inside;
  return std::exchange(state().traffic, {});
}

}  // namespace cudacpu

using namespace cudacpu;

cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
  return call(__func__, Op::prefetch, [&](Operation& operation) {
    require_argument(flags == 0, "flags must be 0");
    const bool to_device = names_a_device(location);
    const Buffer& buffer = managed_buffer(range_at(pointer, bytes));
    operation.stream = stream_handle(stream);
    operation.address = address_of(pointer);
    operation.bytes = bytes;
    operation.memory = to_device ? Memory::device : Memory::pageable;
    enqueue(operation, {});  // moving a page changes no value, so it races with nothing
    for_each_page(buffer, range_at(pointer, bytes), [&](Page& page) {
      (to_device ? move_to_device : move_to_host)(page, false, state().traffic.prefetched);
    });
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, int device,
                                 cudaStream_t stream) {
  return cudaMemPrefetchAsync(pointer, bytes, location_of(device), 0, stream);
}

cudaError_t cudaMemAdvise(const void* pointer, std::size_t bytes, cudaMemoryAdvise advice,
                          cudaMemLocation location) {
  return call(__func__, [&](Operation&) {
    const bool has_location = advice >= cudaMemAdviseSetPreferredLocation &&
                              advice != cudaMemAdviseUnsetPreferredLocation;
    const bool on_device = has_location && names_a_device(location);
    const Range range = range_at(pointer, bytes);
    for_each_page(managed_buffer(range), range, [&](Page& page) {
      if (advice <= cudaMemAdviseUnsetReadMostly) {
        page.read_mostly = advice == cudaMemAdviseSetReadMostly;
      } else if (advice <= cudaMemAdviseUnsetPreferredLocation) {
        page.prefers_host = has_location && !on_device;
      }
    });
  });
}

cudaError_t cudaMemAdvise(const void* pointer, std::size_t bytes, cudaMemoryAdvise advice,
                          int device) {
  return cudaMemAdvise(pointer, bytes, advice, location_of(device));
}
