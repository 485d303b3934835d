// Collects the bytes of CUDA's buffers that one piece of work touches.
#pragma once

#include <array>
#include <map>

#include "cpu/core/observer.h"

namespace cudacpu {

class FootprintRecorder : public Observer {
 public:
  bool watches_accesses() const override { return true; }
  void on_access(const WarpAccess& access) override;
  void add(Range range, Access access);
  Footprint footprint() const;

 private:
  using Marks = std::array<std::uint64_t, page_bytes / 64>;  // a bit for each byte of a page

  struct Recent {
    Address page = 1;  // no page starts here
    Marks* marks = nullptr;
  };

  Marks& marks_of(Address page, Access access);

  std::array<std::map<Address, Marks>, access_kinds> pages_;
  std::array<std::array<Recent, 61>, access_kinds> recent_;
};

}  // namespace cudacpu
