// 32 threads that run each instruction together, for as long as they take the same way.
//
// Lanes that part at a branch go on as separate paths. The path that is furthest behind always runs
// first, and paths that meet become one again.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "cpu/engine/block_state.h"
#include "cpu/engine/garbage.h"
#include "cpu/engine/memory_barrier.h"

namespace cudacpu {

enum class Progress { none, some, spun };

class Warp {
 public:
  Warp(GridState& grid, BlockState& block, int number) : grid(grid), block(block), number(number) {}

  void start();

  // Until every lane has exited or has to wait.
  Progress run();

  Lanes live() const { return live_; }
  bool is_at_open_barrier() const {
    return barrier_ != nullptr && barrier_->openings != barrier_openings_;
  }
  Incident endless_wait();  // if no barrier will ever open

  // What to add to an address on this lane's stack to reach its bytes.
  Address stack_to_host(int lane) const;

  GridState& grid;
  BlockState& block;
  const int number;

  // Since the last jump back. A loop that polls and changes nothing is waiting.
  bool polled = false;
  bool changed_memory = false;

  // On a barrier object, in this turn.
  std::optional<FailedWait> failed_wait;

  // For a collective instruction: who takes part, and each lane's mask and value.
  Lanes arrived = 0;
  std::array<u32, warp_size> masks = {};
  std::array<u64, warp_size> offered = {};

  GarbageTracker garbage;

 private:
  struct Path {
    enum State { ready, spinning, at_barrier, at_collective };

    const Instruction* next;  // while it waits: the instruction that it waits in
    Lanes lanes;
    Frame* frame;
    State state = ready;
  };

  bool follow_next_path();
  const Instruction* first_rejoin(const Frame& frame) const;
  void follow(const Instruction* next, Lanes active, Frame& frame);
  void watch(const Step& step);
  void take_effect(const Step& step);

  // Member by member: to copy a struct that has just been filled in stalls the processor.
  [[gnu::always_inline]] void set_aside(const Path& path) {
    if (path.lanes == 0) return;
    Path& added = paths_.emplace_back();
    added.next = path.next, added.lanes = path.lanes;
    added.frame = path.frame, added.state = path.state;
  }

  void remove_empty_paths();
  bool should_yield(const Step& step);
  void keep_to_time_limit(const Step& step);
  void check_time_limit(const Step& step);

  void copy_on_stack(int lane, Address to, Address from, std::size_t bytes);
  Frame& open_frame(Routine& routine, Frame* caller, Lanes lanes);
  void close_frame_if_empty(Frame& frame);
  void call(const Step& step);
  void leave(const Step& step);
  void exit(const Step& step);

  bool meet(const Step& step);
  bool complete_a_collective(bool without_the_missing);
  void announce_meeting(const Step& step);
  Barrier& announce_arrival(const Step& step);
  void arrive_at_barrier();
  bool pass_barrier();

  bool is_watched_ = false;  // at each instruction
  Lanes live_ = 0;
  std::vector<Path> paths_;
  std::vector<std::unique_ptr<Frame>> frames_;
  std::vector<std::byte> stacks_;
  std::size_t stack_bytes_ = 0;  // of each lane
  int patience_ = 0;
  const Barrier* barrier_ = nullptr;
  u32 barrier_openings_ = 0;
};

// One instruction, about to run for some lanes of a warp.
struct Step {
  Warp& warp;
  Frame& frame;
  const Instruction& instruction;
  Lanes lanes;

  template <class T>
  T* values(Slot slot) const {
    return reinterpret_cast<T*>(frame.registers() + slot);
  }

  template <class T>
  const T* in(int number) const {
    return values<T>(instruction.in[number]);
  }

  // Gives each active lane of a register value_of(lane), which must be safe for any lane.
  template <class T, class ValueOf>
  void set(Slot slot, ValueOf value_of) const {
    T results[warp_size];
    T* const __restrict out = lanes == frame.lanes ? values<T>(slot) : results;
    for (int lane = 0; lane < warp_size; ++lane) out[lane] = value_of(lane);
    if (out == results) copy_lanes(values<T>(slot), results, lanes);
  }

  // In the tables of what each instruction met last time.
  std::size_t recent_place() const {
    return address_of(&instruction) / sizeof(Instruction) % GridState::recent_places;
  }

  Thread thread(int lane) const {
    // Inside a library's function, the line is that of the call.
    const std::string* line = instruction.line;
    for (const Frame* at = &frame; line == nullptr && at->call != nullptr; at = at->caller)
      line = at->call->line;
    return {&warp.grid.request.launch, warp.block.number,
            static_cast<unsigned>(warp.number * warp_size + lane), warp.block.seat, line};
  }

  [[noreturn]] void fail(int lane, Incident::Type type, const std::string& detail = {}) const {
    warp.grid.fail({thread(lane), type, detail});
  }
};

inline void Warp::take_effect(const Step& step) {
  step.instruction.effect(step);
  if (garbage.cargo.lanes == 0) return;
  garbage.unload(step);
  is_watched_ = true;
}

}  // namespace cudacpu
