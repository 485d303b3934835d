// What each line of a kernel asks of the memory system. Only the CPU backend counts this.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json_fields.h"

namespace course {

// One instruction of one warp.
struct RequestExample {
  std::uint64_t used = 0;  // sectors or wavefronts
  std::uint64_t ideal = 0;
  std::uint64_t bytes = 0;  // of each lane
  std::vector<std::int64_t> offsets =
      {};                  // by lane, from the start of a sector or bank 0; -1 if idle
  bool of_matrix = false;  // a tile for the tensor cores, whose lanes the program cannot choose

  template <class Self, class Visit>
  static void fields(Self& self, Visit visit) {
    LABS_FIELD(used);
    LABS_FIELD(ideal);
    LABS_FIELD(bytes);
    LABS_FIELD(offsets);
    LABS_FIELD(of_matrix);
  }
};

// Sectors of global memory, or wavefronts of shared memory.
struct Traffic {
  std::uint64_t requests = 0;
  std::uint64_t used = 0;
  std::uint64_t ideal = 0;
  RequestExample worst = {};

  template <class Self, class Visit>
  static void fields(Self& self, Visit visit) {
    LABS_FIELD(requests);
    LABS_FIELD(used);
    LABS_FIELD(ideal);
    LABS_FIELD(worst);
  }
};

struct LineCounts {
  std::string file;  // empty for a library's own code
  int line = 0;
  std::uint64_t instructions = 0;  // of PTX, once for each warp
  std::uint64_t active_lanes = 0;  // summed over those
  Traffic loads;
  Traffic stores;
  Traffic shared;
  Traffic atomics;  // `used` counts lanes, and `ideal` their different addresses

  // For checks, and not in a profile.
  std::uint64_t lone_instructions = 0;    // with one active lane
  std::uint64_t global_atomics = 0;       // lanes
  std::uint64_t atomic_turns = 0;         // over all atomic requests: the lanes for each address
  std::uint64_t tensor_products = 0;      // multiply-adds on the tensor cores
  std::uint64_t warpgroup_products = 0;   // those by wgmma
  std::uint64_t overlapped_products = 0;  // those while a copy into shared memory is under way
  std::uint64_t bulk_sectors = 0;         // of the loads, those by the copy engine
  std::uint64_t wide_loads = 0;           // requests for 8 bytes a lane or more, to global memory
  std::uint64_t shuffles = 0;
  std::uint64_t tickets = 0;                 // global atomics whose old value the thread uses
  std::uint64_t atomics_before_waiting = 0;  // global ones, before the block's first volatile load

  template <class Self, class Visit>
  static void fields(Self& self, Visit visit) {
    LABS_FIELD(file);
    LABS_FIELD(line);
    LABS_FIELD(instructions);
    LABS_FIELD(active_lanes);
    LABS_FIELD(loads);
    LABS_FIELD(stores);
    LABS_FIELD(shared);
    LABS_FIELD(atomics);
  }
};

using PlainCount = std::uint64_t LineCounts::*;

// All that add up over lines and blocks, beside the four kinds of traffic.
constexpr PlainCount plain_counts[] = {&LineCounts::instructions,
                                       &LineCounts::active_lanes,
                                       &LineCounts::lone_instructions,
                                       &LineCounts::global_atomics,
                                       &LineCounts::atomic_turns,
                                       &LineCounts::tensor_products,
                                       &LineCounts::warpgroup_products,
                                       &LineCounts::overlapped_products,
                                       &LineCounts::bulk_sectors,
                                       &LineCounts::wide_loads,
                                       &LineCounts::shuffles,
                                       &LineCounts::tickets,
                                       &LineCounts::atomics_before_waiting};

// The time that one part of the card would need if it were the only limit.
struct Limit {
  std::string name;
  double ns = 0;

  LABS_FIELDS(name, ns)
};

struct ModelledTime {
  std::string card;
  double ns = 0;
  std::vector<Limit> limits;  // none if there is no time

  LABS_FIELDS(card, ns, limits)
};

struct LaunchCounts {
  std::string name;
  std::string symbol;  // tells overloads and instances of a template apart
  std::vector<LineCounts> lines;
  ModelledTime modelled = {};

  template <class Self, class Visit>
  static void fields(Self& self, Visit visit) {
    LABS_FIELD(name);
    LABS_FIELD(symbol);
    LABS_FIELD(lines);
    LABS_FIELD(modelled);
  }
};

using Counts = std::vector<LaunchCounts>;

}  // namespace course
