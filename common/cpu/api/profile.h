// Where each launch's counts go, if anybody wants them.
#pragma once

#include <map>
#include <set>
#include <string>

#include "cpu/analyses/counts.h"
#include "cpu/api/modules.h"
#include "cpu/engine/grid.h"
#include "trace/counts.h"

namespace cudacpu {

class Profile {
 public:
  // Reads LABS_CPU_PROFILE, a file that is to get one line of JSON for each launch.
  Profile();

  bool is_written() const { return !file_.empty() && !is_paused; }
  bool is_wanted() const { return collected != nullptr || is_written(); }

  // Without data, a launch that repeats one since the last mark need not be counted again.
  bool knows(const GridRequest& request) const;

  void add(const GridRequest& request, const LoadedKernel& kernel, const Counter& counter,
           const course::ModelledTime& time);

  // Whether a launch that was only sampled is also to run in full, so that the program gets its
  // results. Once one is left out, so are all later ones.
  bool can_afford(const Launch& launch, double instructions);

  // Writes a line of the harness's own between the launches.
  void mark(const std::string& json);

  course::Counts* collected = nullptr;
  bool is_paused = false;

  // How often the modelled clock was read. It tells a row's timed run from its warm-up.
  std::size_t lap = 0;

 private:
  struct Counted {
    std::uint64_t blocks;
    std::vector<course::LineCounts> lines;
  };

  void write(const std::string& line) const;

  std::string file_;
  double instructions_left_ = 6e8;             // a few seconds' worth
  std::map<std::string, Counted> since_mark_;  // by kernel, shape and arguments
  std::set<const Kernel*> with_ptx_written_;
};

}  // namespace cudacpu
