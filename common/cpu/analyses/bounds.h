// Explains accesses that miss the memory that they were meant for.
#pragma once

#include <functional>
#include <set>
#include <utility>

#include "cpu/core/observer.h"

namespace cudacpu {

class BoundsCheck : public Observer {
 public:
  BoundsCheck(FindingLog& log, std::function<bool(Address)> is_on_heap)
      : log_(log), is_on_heap_(std::move(is_on_heap)) {}

  void on_stray_access(const StrayAccess& access) override;

 private:
  UnplacedFinding explain(const StrayAccess& access) const;

  FindingLog& log_;
  std::function<bool(Address)> is_on_heap_;
  std::set<std::pair<const std::string*, const Buffer*>> explained_;
};

UnplacedFinding explain_misaligned(const Thread& thread, Address address, std::size_t alignment);

}  // namespace cudacpu
