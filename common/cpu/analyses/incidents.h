// Explains whatever stops a thread, other than an access to memory.
#pragma once

#include "cpu/core/observer.h"

namespace cudacpu {

class IncidentReporter : public Observer {
 public:
  IncidentReporter(FindingLog& log, long kernel_seconds)
      : log_(log), kernel_seconds_(kernel_seconds) {}

  void on_incident(const Incident& incident) override;

 private:
  UnplacedFinding explain(const Incident& incident) const;

  FindingLog& log_;
  long kernel_seconds_;
};

}  // namespace cudacpu
