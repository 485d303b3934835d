// What the engine tells an analysis while a kernel runs.
#pragma once

#include <cstdint>
#include <string>

#include "cpu/core/buffers.h"

namespace cudacpu {

constexpr int warp_size = 32;

// One bit for each lane of a warp.
using Lanes = std::uint32_t;
constexpr Lanes all_lanes = ~Lanes{0};

struct Extent {
  unsigned x = 1, y = 1, z = 1;

  // A double, because an invalid launch may overflow anything else.
  double volume() const { return 1.0 * x * y * z; }

  Extent position_of(std::uint64_t number) const {
    return {static_cast<unsigned>(number % x), static_cast<unsigned>(number / x % y),
            static_cast<unsigned>(number / x / y)};
  }

  // "7" where only x is in use, else "(7, 1, 0)".
  std::string text_of(Extent position) const {
    if (y == 1 && z == 1) return std::to_string(position.x);
    return "(" + std::to_string(position.x) + ", " + std::to_string(position.y) + ", " +
           std::to_string(position.z) + ")";
  }
};

struct Launch {
  std::string name;
  Extent grid;
  Extent block;
  std::size_t dynamic_shared_bytes = 0;
  CallSite site = {};
};

// One thread, at one line.
struct Thread {
  const Launch* launch;
  std::uint64_t block;
  unsigned number;          // in its block
  const std::string* line;  // null in a library's own kernel

  Place place() const { return {launch->site, line}; }

  std::string description() const {
    return "thread " + launch->block.text_of(launch->block.position_of(number)) + " of block " +
           launch->grid.text_of(launch->grid.position_of(block)) + " of " + launch->name;
  }
};

enum class Space { global, shared, local, parameters };

// Neighbouring lanes of which each touches the same element as the one before, or the next.
struct Run {
  Address begin;
  Address end;
  int first_lane;
  int end_lane;
  Space space;
  const Buffer* buffer;  // in global memory
  Address to_host;       // added to an address, gives the place of its bytes in this process

  Range bytes() const { return {begin, end}; }
};

// One instruction of one warp.
struct WarpAccess {
  Thread first_of_warp;
  Access kind;
  const Run* runs;
  int run_count;
};

// An access that no memory answers to, or that is not aligned.
struct StrayAccess {
  enum Reason { outside, misaligned };

  Thread thread;
  Reason reason;
  Access kind;
  Range bytes;
  Space space;
  const Buffer* buffer = nullptr;  // a global one that it is near
  Range valid = {};                // else the variable or stack that it is near, if any
  std::string variable = {};       // in shared memory; empty for the dynamic array
};

struct Incident {
  enum Type {
    failed_assert,  // `detail` is the condition
    trap,
    grid_sync_without_cooperative_launch,
    division_by_zero,
    stack_overflow,
    call_to_nowhere,
    free_of_unknown_pointer,
    lanes_never_arrive,
    barrier_never_opens,
    unsupported,  // `detail` names what
    endless,
    too_large,  // `detail` gives the progress
  };

  Thread thread;
  Type type;
  std::string detail = {};
};

class Observer {
 public:
  virtual ~Observer() = default;

  // Before a valid access, if it watches those. They are the engine's hottest path.
  virtual bool watches_accesses() const { return false; }
  virtual void on_access(const WarpAccess& /*access*/) {}
  virtual void on_stray_access(const StrayAccess& /*access*/) {}
  virtual void on_incident(const Incident& /*incident*/) {}
};

}  // namespace cudacpu
