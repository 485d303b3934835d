// Follows undefined values through a warp's registers and stacks, bit by bit. It costs nothing
// until the warp gets one.
#pragma once

#include <unordered_map>

#include "cpu/engine/routine.h"

namespace cudacpu {

struct Step;

class GarbageTracker {
 public:
  bool is_active() const { return is_active_; }
  void reset();

  // Before an instruction. The step's lanes ignore its guard.
  void prepare(const Step& step);

  // After an instruction that left something in `cargo`: moves that to its results.
  void unload(const Step& step);

  // No observer hears of the stacks, so this loads or unloads the cargo for them.
  void touch_stack(Access kind, const Run& run);
  void copy_on_stack(int lane, Address to, Address from, std::size_t bytes);
  void clear_on_stack(int lane, Address begin, std::size_t bytes);

  // During a shuffle, for a lane that takes the value of another.
  void shuffle(const Step& step, int lane, int source, bool source_is_there);
  // During a vote or a reduction: these bits of the lane's result depend on what `spoilt` offer.
  void spoil(const Step& step, int lane, Lanes spoilt, u64 bits) const;
  Lanes offered_lanes() const { return offered_.lanes; }

  // For an instruction on matrices, whose results come from many lanes and registers. There is no
  // source if these bits of the lane's register are all defined.
  const GarbageSource* source_of(const Step& step, Slot slot, int lane, u32 bits) const;
  void add(const Step& step, Slot slot, int lane, u32 bits, const GarbageSource& source) const;
  void clear(const Step& step, Slot slot) const;

  // Tells the observers that the cargo has come to matter, and empties it.
  void use_cargo(const Step& step, GarbageUse::Type type);

  Cargo cargo;

 private:
  void load_cargo(const Step& step, Cargo& into, int first_operand, int count, int bytes) const;

  bool is_active_ = false;
  Cargo offered_;
  std::unordered_map<Address, GarbageSource> on_stack_;
};

}  // namespace cudacpu
