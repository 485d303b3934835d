// Without a GPU, a section runs twice: small and verified, then at full size on a modelled card.
#pragma once

#include "harness/lab/lab_spec.h"
#include "harness/lab/worker.h"

namespace course {

// The second run. It adds its figures, timelines and lessons to the worker's result.
void run_modelled(Worker& worker, std::size_t full_size, Section section);

}  // namespace course
