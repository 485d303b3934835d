// Where each page of managed memory lives, and the traffic that moving them causes.
#pragma once

#include <list>
#include <map>

#include "cpu/core/buffers.h"
#include "cudacpu/control.h"

namespace cudacpu {

class ManagedPages {
 public:
  ManagedPages(Buffers& buffers, std::size_t device_bytes)
      : buffers_(buffers), device_bytes_(device_bytes) {}

  void kernel_touches(const Footprint& footprint);
  void device_touches(const Buffer& buffer, Range range, bool writes);
  void host_touches(const Buffer& buffer, Address address, bool writes);
  void prefetch(const Buffer& buffer, Range range, bool to_device);
  void set_read_mostly(const Buffer& buffer, Range range, bool read_mostly);
  void set_prefers_host(const Buffer& buffer, Range range, bool prefers_host);

  void evict_to_fit(int device);
  void forget(const Buffer& buffer);
  std::size_t resident_bytes(int device) { return residents_[device].bytes; }

  PageTraffic traffic;

 private:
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

  template <class Visit>
  void for_each_page(const Buffer& buffer, Range range, Visit visit);
  void leave_device(Page& page);
  void move_to_device(Page& page, bool writes, std::size_t& counter);
  void move_to_host(Page& page, bool writes, std::size_t& counter);

  Buffers& buffers_;
  std::size_t device_bytes_;
  std::map<Address, Page> pages_;
  std::map<int, Residents> residents_;
};

}  // namespace cudacpu
