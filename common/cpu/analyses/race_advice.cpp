#include "cpu/analyses/race_advice.h"

#include "base/text.h"
#include "cpu/core/arrays.h"
#include "cpu/core/source.h"

namespace cudacpu {
namespace {

std::string action_of(const Race::Side& side) {
  if (side.kind == atomic_update) return "atomically updates";
  return verb(side.kind);
}

bool uses_grid_sync(const Race& race) { return race.later.thread.launch->facts->syncs_grid; }

unsigned row_of(const Thread& thread) {
  const Launch& launch = *thread.launch;
  return launch.grid.position_of(thread.block).y * launch.block.y +
         launch.block.position_of(thread.number).y;
}

std::string advice_on_barrier(const Race& race) {
  const std::string* here = race.later.thread.line;
  const std::string* first = race.earlier.thread.line;
  const std::string* second = here;
  if (line_number(*first) > line_number(*second)) std::swap(first, second);
  const std::string barrier = race.earlier.thread.warp() == race.later.thread.warp()
                                  ? "__syncthreads(), or __syncwarp() if only one warp takes part "
                                    "(its lanes do not run in step),"
                                  : "__syncthreads()";
  if (first == second) {
    return "put " + barrier + " after each step of " + line_text(first, here) +
           "; if a step reads what it also overwrites, read into a variable, wait, and then write";
  }
  const int last_barrier = race.last_barrier == nullptr ? 0 : line_number(*race.last_barrier);
  if (line_number(*first) < last_barrier && last_barrier < line_number(*second)) {
    return "put " + barrier + " after " + line_text(second, here) +
           " as well, before the loop comes round to " + line_text(first, here) + " again";
  }
  return "put " + barrier + " between " + line_text(first, here) + " and " +
         line_text(second, here) + ", where every thread reaches it";
}

std::string advice_on_two_stores(const Race& race) {
  const bool is_dynamic =
      race.buffer == nullptr && is_dynamic_shared(*race.later.thread.launch, race.address);
  return std::string(is_dynamic
                         ? "if the two lines mean different arrays, those overlap in the dynamic "
                           "shared memory: start each where the one before ends, and add up the "
                           "launch's size to match. If "
                         : "if the two lines mean different elements, check their indices. If ") +
         "one is to overwrite the other, " + advice_on_barrier(race);
}

bool lacks_barrier_of_grid(const Race& race) {
  return race.later.thread.launch->is_cooperative() && race.crosses_blocks() &&
         !race.earlier.is_atomic && !race.later.is_atomic && race.other().kind == reading &&
         !race.has_second_writer;
}

// Empty unless the kernel has all that a flag needs, but for one fence.
std::string advice_on_fence(const Race& race) {
  if (race.lacks_readers_fence) {
    return "the flag is set, but the reader's cache may hold an older value: call __threadfence() "
           "after the wait, or load the flag with memory_order_acquire";
  }
  if (uses_grid_sync(race)) return "";
  if (lacks_barrier_of_grid(race) && race.after_listening) {
    return "a barrier of the grid, such as grid.sync(), must come between the two. One of your own "
           "needs __syncthreads(), then in one thread __threadfence() (not _block), the atomic, "
           "the wait and another __threadfence(), and then __syncthreads() again";
  }
  const bool reads_a_store = race.earlier.kind == writing && race.later.kind == reading;
  if (!race.is_left_out_by_flags || !reads_a_store || !race.after_listening ||
      !race.crosses_blocks() || race.earlier.is_atomic || race.later.is_atomic)
    return "";
  return "no flag or ticket hands this store over. Every thread that stores must call "
         "__threadfence() (not _block) after " +
         line_text(race.earlier.thread.line, race.later.thread.line) +
         ", and only then may its block pass __syncthreads() and set the flag. A fence before the "
         "store does not cover it, nor does another thread's before the barrier. In place of the "
         "fence, the flag may be set with memory_order_release";
}

std::string advice_on(const Race& race) {
  const bool crosses = race.crosses_blocks();
  if (race.earlier.is_atomic && race.later.is_atomic)
    return "an atomic of block scope is atomic only within its block: use the one without _block";
  if (race.earlier.is_atomic || race.later.is_atomic) {
    // An atomic clear or read would end the race and leave the result to chance.
    const Race::Side& plain = race.earlier.is_atomic ? race.later : race.earlier;
    if (plain.kind == reading && race.earlier.thread.line == race.later.thread.line) {
      return "an atomic reads the old value by itself: give it only what is to be added or "
             "compared, and do not read that element on this line";
    }
    if (!crosses && plain.kind == writing && race.buffer != nullptr) {
      return "if other blocks update it too, take the plain write out of this kernel, since a "
             "first value must be there before the launch; else " +
             advice_on_barrier(race);
    }
    if (!crosses) return advice_on_barrier(race);
    if (plain.kind == reading && !race.has_second_writer) {
      return "other blocks may not have got that far, and neither __syncthreads() nor "
             "__threadfence() waits for them: end the kernel after the atomics, and read the "
             "result in a second one";
    }
    return "no barrier orders blocks: take the plain write out of this kernel, since a first value "
           "must be there before the launch; an update such as += must be an atomic too";
  }
  if (race.buffer != nullptr && !holds_numbers(*race.later.thread.launch, *race.buffer) &&
      (race.has_second_writer || race.other().kind == writing))
    return "give each thread an element of its own: the index must differ in every block, and in "
           "each of x, y and z";
  if (race.other().kind == writing && !crosses &&
      race.earlier.thread.line != race.later.thread.line)
    return advice_on_two_stores(race);
  if (race.other().kind == writing) {
    if (race.knows_earlier_thread && row_of(race.later.thread) != row_of(race.earlier.thread)) {
      return "give each thread an element of its own. Two rows meet here: guard x and y each, and "
             "check that the index uses both, with this array's own row length";
    }
    return "give each thread an element of its own, or let only one thread write; to combine their "
           "values, use an atomic such as atomicAdd";
  }
  if (race.has_second_writer && race.writer().thread.line == race.other().thread.line) {
    return "several threads read, change and write it, so updates get lost: use an atomic such as "
           "atomicAdd or atomicMax";
  }
  if (crosses && !race.later.thread.launch->is_cooperative()) {
    return std::string("no barrier orders blocks: ") +
           (race.has_second_writer ? "update it with an atomic such as atomicAdd or atomicMax"
                                   : "read from one buffer and write to a second") +
           ", or split the work into two kernels";
  }
  if (race.has_second_writer)
    return "if the threads all update it, use an atomic such as atomicAdd; else " +
           advice_on_barrier(race);
  if (race.buffer == nullptr) return advice_on_barrier(race);
  if (crosses) {
    return "a grid.sync() that every thread reaches must come between the two, also from one round "
           "of a loop to the next; or check that the right buffer is read";
  }
  return "read from one buffer and write to a second, or " + advice_on_barrier(race);
}

}  // namespace

UnplacedFinding explain_race(const Race& race) {
  const Thread& later = race.later.thread;
  const Thread& earlier = race.earlier.thread;
  std::string fix = advice_on(race);
  if (const std::string fence = advice_on_fence(race); !fence.empty()) {
    fix = fence;
  } else if (earlier.line == later.line &&
             course::contains(source_at(*later.line, 1), "= atomic")) {
    fix =
        "an atomic stores its result by itself, and returns the old value. Unless you need that, "
        "assign nothing; if you do, keep it in a place that is the thread's own";
  } else if (race.after_listening && !uses_grid_sync(race) && !race.earlier.is_atomic &&
             !race.later.is_atomic) {
    fix += std::string(
               ". If a flag or lock is meant to order them, keep both accesses under it, with "
               "__threadfence()") +
           (race.crosses_blocks() ? " (not _block)" : "") +
           " before it is set or released and after it is taken. Where one thread waits for its "
           "whole block, the others go on only after a __syncthreads() that follows the wait";
  }
  const bool both_write = race.earlier.kind == writing && race.later.kind == writing;
  return {Kind::race,
          later.description() + " " + action_of(race.later) + " " +
              element_text(*later.launch, race.buffer, race.address, race.element_bytes) +
              ", which " +
              (race.knows_earlier_thread ? earlier.in_grid() : "a thread of another block") +
              (both_write ? " also writes" : " " + action_of(race.earlier)) + " at " +
              relative(*earlier.line) + ", and nothing orders the two",
          fix};
}

}  // namespace cudacpu
