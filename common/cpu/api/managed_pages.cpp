#include "cpu/api/managed_pages.h"

#include <algorithm>
#include <utility>

namespace cudacpu {

template <class Visit>
void ManagedPages::for_each_page(const Buffer& buffer, Range range, Visit visit) {
  for (Address at = page_of(range.begin); at < range.end; at += page_bytes) {
    const Page untouched{std::min(page_bytes, buffer.bytes.end - at), buffer.device};
    visit(pages_.try_emplace(at, untouched).first->second);
  }
}

void ManagedPages::leave_device(Page& page) {
  if (!std::exchange(page.on_device, false)) return;
  residents_[page.device].oldest_first.erase(page.place);
  residents_[page.device].bytes -= page.bytes;
}

void ManagedPages::move_to_device(Page& page, bool writes, std::size_t& counter) {
  if (!page.on_device) counter += page.bytes;
  leave_device(page);  // and come back as the most recently used
  Residents& residents = residents_[page.device];
  page.place = residents.oldest_first.insert(residents.oldest_first.end(), &page);
  residents.bytes += page.bytes;
  page.on_device = true;
  page.on_host = page.on_host && page.read_mostly && !writes;
  evict_to_fit(page.device);
}

void ManagedPages::move_to_host(Page& page, bool writes, std::size_t& counter) {
  if (page.on_device && !page.on_host) counter += page.bytes;
  if (writes || !page.read_mostly) leave_device(page);
  page.on_host = true;
}

void ManagedPages::device_touches(const Buffer& buffer, Range range, bool writes) {
  for_each_page(buffer, range, [&](Page& page) {
    if (page.prefers_host && !page.on_device) return;
    move_to_device(page, writes, traffic.faulted_to_device);
  });
}

void ManagedPages::host_touches(const Buffer& buffer, Address address, bool writes) {
  for_each_page(buffer, {address, address + 1},
                [&](Page& page) { move_to_host(page, writes, traffic.faulted_to_host); });
}

void ManagedPages::evict_to_fit(int device) {
  Residents& residents = residents_[device];
  while (residents.bytes > device_bytes_ - buffers_.device_bytes(device)) {
    Page& oldest = *residents.oldest_first.front();
    traffic.evicted += oldest.bytes;
    leave_device(oldest);
    oldest.on_host = true;
  }
}

void ManagedPages::forget(const Buffer& buffer) {
  const auto first = pages_.lower_bound(buffer.bytes.begin);
  const auto last = pages_.lower_bound(buffer.bytes.end);
  for (auto it = first; it != last; ++it) leave_device(it->second);
  pages_.erase(first, last);
}

// Each page once, though the kernel may both read and write it.
void ManagedPages::kernel_touches(const Footprint& footprint) {
  std::map<Address, bool> written;
  for (const Access access : {reading, writing, atomic_update}) {
    const Buffer* buffer = nullptr;
    for (const Range range : footprint.ranges[access].outline()) {
      if (buffer == nullptr || !buffer->bytes.holds(range.begin)) buffer = buffers_.at(range.begin);
      if (buffer->memory != Memory::managed) continue;
      for (Address at = page_of(range.begin); at < range.end; at += page_bytes)
        written[at] |= access != reading;
    }
  }
  for (const auto& [page, writes] : written)
    device_touches(*buffers_.at(page), {page, page + 1}, writes);
}

void ManagedPages::prefetch(const Buffer& buffer, Range range, bool to_device) {
  for_each_page(buffer, range, [&](Page& page) {
    to_device ? move_to_device(page, false, traffic.prefetched)
              : move_to_host(page, false, traffic.prefetched);
  });
}

void ManagedPages::set_read_mostly(const Buffer& buffer, Range range, bool read_mostly) {
  for_each_page(buffer, range, [&](Page& page) { page.read_mostly = read_mostly; });
}

void ManagedPages::set_prefers_host(const Buffer& buffer, Range range, bool prefers_host) {
  for_each_page(buffer, range, [&](Page& page) { page.prefers_host = prefers_host; });
}

}  // namespace cudacpu
