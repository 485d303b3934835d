// Work that the host has not waited for yet.
//
// Work runs the moment it is queued, which is one of the orders that CUDA allows. It then stays
// here with the bytes it touched until the host waits for it. Anything that touches those bytes
// without being ordered after it is a race, whichever order a real GPU would have picked.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "memory.h"
#include "trace/stream_order.h"

namespace cudacpu {

enum Access { reading, writing, atomic_update, access_kinds };

inline const char* verb(Access access) { return access == reading ? "reads" : "writes"; }

struct Footprint {
  Footprint() = default;
  Footprint(std::vector<Range> reads, std::vector<Range> writes)
      : ranges{std::move(reads), std::move(writes), {}} {}

  std::array<std::vector<Range>, access_kinds> ranges;  // each sorted, without overlaps
};

struct Work {
  course::StreamOrder::Ticket ticket;
  std::string name;
  CallSite site;
  Footprint footprint;
  std::string printed = {};  // device printf, shown once the host has waited
  cudaError_t fault = cudaSuccess;
  bool must_be_awaited = true;
};

course::StreamOrder& order();

// Reports any race with work on other streams.
Work& enqueue(const Operation& operation, Footprint footprint);

// Call after telling order() that the host waited. Shows output and faults of what has finished.
void retire_finished_work();
void wait_for_device();

// Reports a race if the host may not make this access. Otherwise shrinks `clear` to addresses
// around the access that are as safe.
void check_host_access(Range range, Access access, const char* action, Range& clear);

void report_work_left_at_exit();

}  // namespace cudacpu
