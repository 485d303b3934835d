// Every constant of the model, as scripts/lab calibrate measured it on one machine.
// Times are in nanoseconds, and so a rate in bytes a nanosecond is one in GB/s.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/json_fields.h"

namespace course::model {

constexpr int card_schema = 1;
constexpr double sector_bytes = 32;
constexpr double line_bytes = 128;

// A figure that depends on a size.
struct Curve {
  // Straight between the points, level before the first, and in proportion after the last.
  double at(double size) const {
    if (size <= bytes.front()) return values.front();
    if (size >= bytes.back()) return values.back() * size / bytes.back();
    const auto i = std::upper_bound(bytes.begin(), bytes.end(), size) - bytes.begin();
    const double along = (size - bytes[i - 1]) / (bytes[i] - bytes[i - 1]);
    return values[i - 1] + along * (values[i] - values[i - 1]);
  }

  std::vector<double> bytes, values;

  LABS_FIELDS(bytes, values)
};

// As the card reports them.
struct Properties {
  double sms = 0, l2_bytes = 0, memory_bytes = 0, copy_engines = 0;
  double sm_khz = 0, memory_khz = 0, bus_bits = 0;
  double threads_an_sm = 0, blocks_an_sm = 0, shared_bytes_an_sm = 0;

  LABS_FIELDS(sms, l2_bytes, memory_bytes, copy_engines, sm_khz, memory_khz, bus_bits,
              threads_an_sm, blocks_an_sm, shared_bytes_an_sm)
};

// How long one warp's instruction keeps a part of a fully loaded SM busy.
struct SmCosts {
  double issue = 0, logic = 0, multiply = 0, fp64 = 0, special = 0, shuffle = 0, barrier = 0;
  double wavefront = 0, shared_atomic = 0, shared_float_atomic = 0;
  double l1_request = 0, l1_line = 0;
  double l2_sector = 0;  // an SM's own path to L2

  LABS_FIELDS(issue, logic, multiply, fp64, special, shuffle, barrier, wavefront, shared_atomic,
              shared_float_atomic, l1_request, l1_line, l2_sector)
};

constexpr int warps_of_barrier_latency = 8;

// How long a lone warp waits for a result.
struct Latencies {
  double arithmetic = 0, fp64 = 0, special = 0, shuffle = 0, predicate = 0, branch = 0, barrier = 0;
  double shared = 0, shared_float_atomic = 0, l1 = 0, l2 = 0, memory = 0, host = 0;
  double block = 0, block_warp = 0;  // from one block's end to the next one's start, in its place

  LABS_FIELDS(arithmetic, fp64, special, shuffle, predicate, branch, barrier, shared,
              shared_float_atomic, l1, l2, memory, host, block, block_warp)
};

// What all SMs share: how long each thing keeps it busy.
struct ChipCosts {
  double block_start = 0;
  double l2_read_sector = 0, l2_write_sector = 0, l2_read_line = 0, l2_write_line = 0;
  double read_sector = 0, write_sector = 0;
  double turnaround = 0;  // for each sector of the rarer kind, when reads and writes mix
  double scattered_read = 0, scattered_write = 0;  // a line that is used in part
  double atomic_sector = 0, atomic_in_turn = 0, float_atomic_in_turn = 0;
  double l1_bytes = 0;
  Curve l2_misses;  // the share of reads that miss, by the bytes touched since the last use

  LABS_FIELDS(block_start, l2_read_sector, l2_write_sector, l2_read_line, l2_write_line,
              read_sector, write_sector, turnaround, scattered_read, scattered_write, atomic_sector,
              atomic_in_turn, float_atomic_in_turn, l1_bytes, l2_misses)
};

// One direction of the link.
struct Direction {
  Curve pinned, pageable;                          // the time of a copy
  double duplex_share = 0;                         // of its speed, while a copy goes the other way
  double mapped_duplex_share = 0;                  // the same, while a kernel does
  double mapped_rate = 0, mapped_duplex_rate = 0;  // of a kernel on pinned memory

  LABS_FIELDS(pinned, pageable, duplex_share, mapped_duplex_share, mapped_rate, mapped_duplex_rate)
};

// The gaps between the items of a stream.
struct Gaps {
  double start = 0;  // from a call's return until an idle card begins
  double kernel = 0, graph_kernel = 0, record = 0, memset = 0, copy_on_card = 0;
  double change_of_engine = 0, change_of_stream = 0;

  LABS_FIELDS(start, kernel, graph_kernel, record, memset, copy_on_card, change_of_engine,
              change_of_stream)
};

// What each call costs the host.
struct Calls {
  double first_launch = 0, first_in_file = 0;  // these also load the code
  double launch = 0, copy = 0, record = 0, wait = 0, query = 0;
  double wake = 0, wake_from_sleep = 0;  // from the end of the work until a wait returns
  double stream = 0, event = 0;          // half of creating and destroying one
  Curve allocate, release, allocate_pinned, release_pinned, pin, unpin, memcpy;

  LABS_FIELDS(first_launch, first_in_file, launch, copy, record, wait, query, wake, wake_from_sleep,
              stream, event, allocate, release, allocate_pinned, release_pinned, pin, unpin, memcpy)
};

struct Card {
  int schema = 0;
  std::string name, card, host, driver, date, commit;
  Properties properties;
  SmCosts sm;
  Latencies latency;
  ChipCosts chip;
  Direction up, down;
  Gaps gaps;
  Calls calls;

  double l2_hit_share(double bytes_since) const {
    const Curve& misses = chip.l2_misses;
    return bytes_since > misses.bytes.back() ? 0 : 1 - std::min(1.0, misses.at(bytes_since));
  }

  LABS_FIELDS(schema, name, card, host, driver, date, commit, properties, sm, latency, chip, up,
              down, gaps, calls)
};

// `choice` is "h100", "h200" or a file. Throws std::runtime_error, naming what is wrong.
Card load_card(const std::string& choice);

}  // namespace course::model
