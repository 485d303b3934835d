// The record that the check for races keeps of an access.
#pragma once

#include "cpu/analyses/clock.h"
#include "cpu/core/observer.h"

namespace cudacpu {

// Part of one warp's access, within 64 aligned bytes.
struct Visit {
  Lanes lanes_at(int byte) const {
    if (sharers == 0) return Lanes{1} << (origin + (byte >> log_bytes));
    return static_cast<Lanes>(bits_between(origin, origin + sharers));
  }

  bool has_same_lanes(const Visit& other) const {
    return origin == other.origin && sharers == other.sharers && log_bytes == other.log_bytes;
  }

  bool has_same_role(const Visit& other) const {
    return kind == other.kind && strength == other.strength && within_block == other.within_block &&
           listens == other.listens;
  }

  // From the first lane that still has a byte to the last.
  Lanes lanes() const {
    if (sharers != 0) return lanes_at(0);
    return static_cast<Lanes>(bits_between(first_of(lanes_at(__builtin_ctzll(bytes))),
                                           first_of(lanes_at(63 - __builtin_clzll(bytes))) + 1));
  }

  // One of its lanes stands for all the threads of both.
  void absorb(const Visit& other) {
    origin = static_cast<std::int8_t>(first_of(lanes()));
    sharers = 1;
    bytes |= other.bytes;
    is_summary = 1;
  }

  std::uint64_t bytes;  // a bit for each
  union {
    const std::string* line;
    std::uint32_t pack;  // its number in VisitPacks
  };
  std::uint32_t block;
  Time time;
  std::uint32_t next;  // an older visit, or 0
  std::uint8_t warp : 5;
  std::uint8_t is_summary : 1;  // of threads that have ended, and are no longer told apart
  std::uint8_t is_pack : 2;     // stands for all older visits. With one bit, one would be padding
  std::int8_t origin;           // the lane that has, or would have, the first byte
  std::uint16_t sharers : 6;  // lanes that all touch the same bytes; 0 if each has the next element
  std::uint16_t log_bytes : 3;
  std::uint16_t kind : 2;
  std::uint16_t strength : 2;
  std::uint16_t within_block : 1;
  std::uint16_t listens : 1;
  std::uint16_t under_lock : 1;
};

// Who may yet come to know of a visit. No later thread can tell apart two with the same audience.
using Audience = std::uint64_t;
constexpr Audience nobody = 0, unknown_audience = ~Audience{0};

}  // namespace cudacpu
