// Counts each line's instructions, sectors and wavefronts, by an H100's rules.
#pragma once

#include <map>

#include "cpu/core/observer.h"
#include "trace/counts.h"

namespace cudacpu {

class Counter : public Observer {
 public:
  bool watches_accesses() const override { return true; }
  bool watches_instructions() const override { return true; }
  void on_access(const WarpAccess& access) override;
  void on_instruction(const Thread& first_of_warp, Lanes lanes, const Effort& effort) override;

  std::vector<course::LineCounts> lines() const;

 private:
  course::LineCounts& counts_of(const std::string* line);

  std::map<const std::string*, course::LineCounts> lines_;
  std::pair<const std::string* const, course::LineCounts>* recent_ = nullptr;
};

}  // namespace cudacpu
