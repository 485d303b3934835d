#include "cpu/api/profile.h"

#include <unistd.h>

#include <fstream>

#include "base/stop.h"

namespace cudacpu {

Profile::Profile() {
  if (const char* file = std::getenv("LABS_CPU_PROFILE")) file_ = file;
}

// At once, since a lab's workers and a program with a mistake end without a last step.
void Profile::add(const course::LaunchCounts& counts) const {
  if (collected != nullptr) collected->push_back(counts);
  if (file_.empty() || std::ofstream(file_, std::ios::app) << to_json(counts).dump() << '\n'
                                                           << std::flush)
    return;
  std::perror(file_.c_str());
  _exit(course::exit_cannot_run);
}

}  // namespace cudacpu
