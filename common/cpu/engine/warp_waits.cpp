// Where lanes wait: for others of the warp at a collective instruction, for the block at a barrier.
#include <algorithm>

#include "cpu/engine/warp.h"

namespace cudacpu {

// Runs a collective instruction at once if every lane that it names is here or has exited.
bool Warp::meet(const Step& step) {
  const Instruction& instruction = step.instruction;
  const u32* named = step.in<u32>(0);
  copy_lanes(masks.data(), named, step.lanes);
  if (instruction.lane_bytes == 8) {
    copy_lanes(offered.data(), step.in<u64>(1), step.lanes);
  } else if (instruction.lane_bytes == 4) {
    u64 widened[warp_size];
    std::copy_n(step.in<u32>(1), warp_size, widened);
    copy_lanes(offered.data(), widened, step.lanes);
  }
  Lanes awaited = 0;
  if (step.lanes != live_) for_each_lane(step.lanes, [&](int lane) { awaited |= named[lane]; });
  if ((awaited & live_ & ~step.lanes) != 0) return false;
  arrived = step.lanes;
  announce_meeting(step);
  take_effect(step);
  return true;
}

void Warp::announce_meeting(const Step& step) {
  const bool is_syncwarp = step.instruction.out[0] == 0;
  grid.tell(&Observer::on_meeting,
            Meeting{step.thread(0), arrived, live_, masks.data(), is_syncwarp});
}

// Lanes belong together if they wait in the same kind of instruction with the same mask, even at
// different places in the code.
bool Warp::complete_a_collective(bool without_the_missing) {
  for (const Path& path : paths_) {
    if (path.state != Path::at_collective) continue;
    for (Lanes untried = path.lanes; untried != 0;) {
      const int first = first_of(untried);
      Lanes group = 0;
      for (const Path& other : paths_) {
        if (other.state != Path::at_collective || other.next->effect != path.next->effect) continue;
        for_each_lane(other.lanes, [&](int lane) {
          if (masks[lane] == masks[first]) group |= lane_bit<Lanes>[lane];
        });
      }
      untried &= ~group;
      if ((masks[first] & live_ & ~group) != 0) {
        if (!without_the_missing) continue;
        // The tensor cores take no mask, and have words of their own for this.
        if (!path.next->memory.is_of_matrix) {
          grid.tell({Step{*this, *path.frame, *path.next, group}.thread(first),
                     Incident::lanes_never_arrive});
        }
      }
      arrived = group;
      announce_meeting({*this, *path.frame, *path.next, group});
      for (std::size_t i = 0, waiting = paths_.size(); i < waiting; ++i) {
        const Path member = paths_[i];
        if ((member.lanes & group) == 0) continue;
        take_effect({*this, *member.frame, *member.next, member.lanes & group});
        paths_[i].lanes &= ~group;
        set_aside({member.next + 1, member.lanes & group, member.frame});
      }
      remove_empty_paths();
      return true;
    }
  }
  return false;
}

Barrier& Warp::announce_arrival(const Step& step) {
  // Where a warpgroup waits for its wgmma, it keeps step but orders no memory.
  if (step.instruction.memory.is_of_matrix)
    return block.barriers[named_barriers + number / warps_a_group];
  const int lane = first_of(step.lanes);
  const unsigned named = step.in<u32>(0)[lane] % named_barriers;
  grid.tell(&Observer::on_arrival, Arrival{step.thread(lane), named, &step.instruction,
                                           step.instruction.aligned, step.in<u32>(1)[lane] != 0});
  return block.barriers[named];
}

// By now every live lane waits at a barrier.
void Warp::arrive_at_barrier() {
  Barrier* barrier = nullptr;
  u32 threads = 0;
  for (const Path& path : paths_) {
    const Step step{*this, *path.frame, *path.next, path.lanes};
    const int lane = first_of(path.lanes);
    Barrier* const named = &announce_arrival(step);
    if (barrier != nullptr && named != barrier) step.fail(lane, Incident::barrier_never_opens);
    barrier = named;
    threads = step.in<u32>(1)[lane];
    if (path.next->in[2] != 0)
      barrier->votes += __builtin_popcount(true_lanes(step.in<u32>(2)) & path.lanes);
  }
  barrier_ = barrier;
  barrier_openings_ = barrier->openings;
  barrier->waiting_warps |= lane_bit<u32>[number];
  block.arrive(*barrier, threads);
}

bool Warp::pass_barrier() {
  if (!is_at_open_barrier()) return false;
  for (Path& path : paths_) {
    if (const Slot votes = path.next->out[0]) {
      Step{*this, *path.frame, *path.next, path.lanes}.set<u32>(
          votes, [&](int) { return barrier_->votes_at_opening; });
    }
    ++path.next;
    path.state = Path::ready;
  }
  barrier_ = nullptr;
  return true;
}

Incident Warp::endless_wait() {
  const Path& path = paths_.front();
  return {Step{*this, *path.frame, *path.next, path.lanes}.thread(first_of(path.lanes)),
          path.next->memory.is_of_matrix ? Incident::part_of_a_warpgroup
                                         : Incident::barrier_never_opens};
}

}  // namespace cudacpu
