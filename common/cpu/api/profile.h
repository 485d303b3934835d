// Where each launch's counts go, if anybody wants them.
#pragma once

#include <string>

#include "trace/counts.h"

namespace cudacpu {

class Profile {
 public:
  // Reads LABS_CPU_PROFILE, a file that is to get one line of JSON for each launch.
  Profile();

  bool is_wanted() const { return collected != nullptr || !file_.empty(); }
  void add(const course::LaunchCounts& counts) const;

  course::Counts* collected = nullptr;

 private:
  std::string file_;
};

}  // namespace cudacpu
