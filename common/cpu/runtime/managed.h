// Where each page of managed memory lives, and the traffic that moving them causes.
#pragma once

#include "memory.h"

namespace cudacpu {

void device_touches(const Buffer& buffer, Range range, bool writes);
void host_touches(const Buffer& buffer, Address address, bool writes);

void evict_to_fit(int device);
void forget_pages(const Buffer& buffer);
std::size_t resident_bytes(int device);

}  // namespace cudacpu
