// A kernel's time, from what it asks of each part of the card.
#pragma once

#include <array>

#include "model/card.h"
#include "model/recent_use.h"
#include "trace/counts.h"

namespace course::model {

// Things that add up over a kernel's blocks.
enum Tally : std::size_t {
  // Instructions of one warp, by the pipe that they need.
  issued,
  logic_instructions,
  multiplies,
  fp64_instructions,
  special_instructions,
  barriers,
  // Nanoseconds.
  l1_busy,
  tensor_busy,
  block_lifetimes,  // if nothing else were in their way
  // What gets past L1.
  l2_read_sectors,
  l2_read_lines,
  l2_write_sectors,
  l2_write_lines,
  atomic_sectors,
  // What gets past L2.
  read_sectors,
  read_lines,
  first_sectors,  // of those read, the ones that no block which ran had wanted before
  write_sectors,
  write_lines,
  partial_sectors,  // written in part, so that memory must supply the rest
  lone_reads,       // of a few words, far from all that was used lately
  lone_writes,
  // What crosses the link.
  bytes_up,
  bytes_down,
  tally_count,
};

using Tallies = std::array<double, tally_count>;

struct KernelLoad {
  double blocks = 1;
  double resident_blocks = 1;  // on one SM
  Tallies tallies = {};
  double longest_block_ns = 0;
  double atomic_queue_ns = 0;  // at the busiest place
  std::vector<UsedRange> footprint;
  bool uses_managed_memory = false;
};

// How a piece of work shares the machine: each part's busy time over the whole time.
struct Usage {
  double card = 0, up = 0, down = 0;
  double room = 0;  // the share of the card's places for blocks that it holds
};

struct KernelTime {
  ModelledTime time;
  Usage usage;
};

KernelTime time_of(const Card& card, const KernelLoad& load);

}  // namespace course::model
