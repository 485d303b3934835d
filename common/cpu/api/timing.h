// Keeps the modelled clock in step with the program, once a card has been chosen.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "cpu/analyses/counts.h"
#include "cpu/analyses/load_meter.h"
#include "cpu/api/modules.h"
#include "cpu/engine/grid.h"
#include "model/clock.h"

namespace cudacpu {

class Timing {
 public:
  // Exits if there is no such card.
  explicit Timing(const std::string& card_name);
  Timing(const Timing&) = delete;
  Timing& operator=(const Timing&) = delete;

  std::unique_ptr<LoadMeter> meter_for(const Launch& launch, const LoadedKernel& kernel) const;

  // Comes before the launch's own call is noted. A kernel on managed memory gets no time.
  course::ModelledTime note_kernel(const LoadMeter& meter, const LoadedKernel& kernel);
  void note_call(const course::Operation& operation, bool in_graph, course::Trace* trace);

  // Gives the work in the trace its modelled times.
  void finish_trace(course::Trace& trace);

  float elapsed_ms(course::Handle start, course::Handle stop);

  const course::model::Card card;
  course::model::Clock clock{card};

  // Only times matter: no bytes move, nothing is checked, and a sample of the blocks runs.
  bool has_no_data = false;
  double bytes_stored = 0;  // by all kernels so far

 private:
  void tell_of_loading(course::Handle start, course::Handle stop);

  std::vector<std::pair<std::size_t, std::shared_ptr<const course::model::Item>>> traced_;
  std::set<const Kernel*> loaded_kernels_;
  std::set<const Program*> loaded_files_;
  std::vector<std::pair<std::string, double>> loadings_;   // each kernel, and its nanoseconds
  std::map<course::Handle, std::size_t> loadings_before_;  // by event
  bool has_warned_ = false;
};

// Runs the first block, and unless that was long, the last and a few from the middle.
// `counter` may be null.
GridOutcome run_sample(Chip& chip, GridRequest request, LoadMeter& meter, Counter* counter,
                       Observer* other = nullptr);

}  // namespace cudacpu
