// Runs a kernel. These are the engine's entrances.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "cpu/core/observer.h"
#include "cpu/engine/device_heap.h"
#include "cpu/engine/program.h"
#include "cpu/engine/time_limit.h"

namespace cudacpu {

// What lasts from one kernel to the next.
struct Chip {
  Buffers& buffers;
  unsigned sms;
  Patience patience;
  DeviceHeap heap = {};
  u64 clock = 0;

  struct alignas(256) Room {
    std::array<std::byte, 1024> bytes = {};  // enough for a warp's access
  };
  Room behind_hollow_buffers = {};
  // Tickets and flags steer a kernel, so those in a hollow buffer keep their values during a
  // launch.
  std::unordered_map<Address, Room> hollow_flags = {};
};

constexpr std::size_t usual_printed_bytes = 8 << 20;  // a GPU's printf buffer is finite too

struct GridRequest {
  const Kernel* kernel;
  Launch launch;
  std::vector<std::byte> parameters;
  std::optional<std::pair<u64, u64>> only_blocks = {};  // from the first, and below the second
  std::size_t most_printed_bytes = usual_printed_bytes;
};

enum class Fault { none, illegal_address, misaligned_address, failed_assert, other };

struct GridOutcome {
  Fault fault = Fault::none;  // it ended the kernel early, and the observers know why
  std::string printed;
  std::size_t dropped_prints = 0;
  bool was_brief = true;  // it ended before the first look at the clock
};

GridOutcome run_grid(Chip& chip, const GridRequest& request,
                     const std::vector<Observer*>& observers);

class Worker;

// Runs one worker's share of the blocks. Throws Doubt, as when they wait for each other.
void run_chunks(Chip& chip, const GridRequest& request, Worker& worker, Observer& observer,
                GridOutcome& outcome);

}  // namespace cudacpu
