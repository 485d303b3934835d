// What the warps of a running kernel share, or those of one worker where there are several.
#pragma once

#include <array>
#include <vector>

#include "cpu/engine/crew.h"
#include "cpu/engine/grid.h"

namespace cudacpu {

// Thrown to end the kernel.
struct KernelStop {
  Fault fault;
};

struct GridState {
  Chip& chip;
  const GridRequest& request;
  const std::vector<Observer*>& observers;
  TimeLimit time_limit;
  GridOutcome& outcome;      // of all workers, so each takes its turn before it prints
  Worker* worker = nullptr;  // null where one thread runs every block
  std::vector<Observer*> access_observers = {};
  std::vector<Observer*> instruction_observers = {};
  std::array<std::vector<u32>, 3> thread_index = {};  // x, y and z, by the thread's number
  static constexpr std::size_t recent_places = 256;
  std::array<const Buffer*, recent_places> recent_buffers = {};
  std::array<Lanes, recent_places> recent_starts = {};  // of runs
  bool asked_for_grid_barrier = false;
  u64 unfinished_blocks = 0;
  bool is_too_long = false;

  struct Callee {
    Routine* routine = nullptr;
    std::vector<std::unique_ptr<Frame>> spare_frames;
  };
  std::vector<Callee> callees = {};  // by number

  Routine& routine(std::size_t number) {
    if (number >= callees.size()) callees.resize(number + 1);
    Routine*& known = callees[number].routine;
    return *(known != nullptr ? known : known = &request.kernel->program->routine(number));
  }

  // Before anything whose outcome depends on the order of the blocks.
  void take_turn() const {
    if (worker != nullptr) worker->take_turn();
  }

  template <class Event, class... Details>
  void tell(Event event, const Details&... details) const {
    for (Observer* observer : observers) (observer->*event)(details...);
  }

  void tell(const Incident& incident) const { tell(&Observer::on_incident, incident); }
  bool signals() const { return request.kernel->facts.signals; }

  [[noreturn]] void fail(const Incident& incident) const {
    tell(incident);
    throw KernelStop{incident.type == Incident::failed_assert ? Fault::failed_assert
                                                              : Fault::other};
  }
};

}  // namespace cudacpu
