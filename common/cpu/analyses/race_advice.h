// Puts a race into words, with the fix that fits it.
#pragma once

#include "cpu/analyses/clock.h"
#include "cpu/core/observer.h"

namespace cudacpu {

struct Race {
  struct Side {
    Thread thread;
    Access kind;
    bool is_atomic;
  };

  const Side& writer() const { return later.kind == reading ? earlier : later; }
  const Side& other() const { return later.kind == reading ? later : earlier; }
  bool crosses_blocks() const { return earlier.thread.block != later.thread.block; }

  Side earlier;
  Side later;
  const Buffer* buffer;  // null for shared memory
  Address address;
  std::size_t element_bytes;
  const std::string* last_barrier;   // that the later thread passed
  bool knows_earlier_thread = true;  // else only that its block has ended
  Time earlier_time = 0;
  bool has_second_writer = false;
  bool after_listening = false;       // the later thread's block has looked at a flag or a lock
  bool lacks_readers_fence = false;   // a flag orders the two, but for that
  bool is_left_out_by_flags = false;  // flags pass on some accesses, but none the earlier one
};

UnplacedFinding explain_race(const Race& race);

}  // namespace cudacpu
