// The visits to bytes of one buffer that nothing had touched, in the order in which they came.
//
// Most such bytes are never visited again. A list for each granule would then be upkeep for
// nothing, and where the places are random it misses the processor's cache at every step.
#pragma once

#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "cpu/analyses/visit_code.h"

namespace cudacpu {

class FirstVisits {
 public:
  // Returns false if the granule's page is closed.
  bool add(std::size_t granule, const Visit& visit);

  bool may_have_some_of(std::size_t granule) const {
    const std::size_t page = granule / granules_a_page;
    return page < pages_.size() && pages_[page].log != nullptr;
  }

  // Gives up the visits of the granule's page, each with its own granule, and takes no more there.
  std::vector<std::pair<std::size_t, Visit>> close_page_of(std::size_t granule);

 private:
  static constexpr std::size_t granules_a_page = 256;  // so that a byte names one

  struct Log {
    std::deque<char> text;  // which grows with no room to spare
    Visit last{};
  };

  struct Page {
    std::unique_ptr<Log> log;
    bool is_closed = false;
  };

  VisitCode code_;
  std::vector<Page> pages_;
};

}  // namespace cudacpu
