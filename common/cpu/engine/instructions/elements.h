// Brings every type to one that this processor computes in, and back: narrow integers to 32 bits,
// halves to doubles, and a pair one element at a time.
#pragma once

#include <functional>

#include "cpu/engine/emitter.h"

namespace cudacpu {

// The modifiers that say how a float instruction rounds and limits its result.
struct FloatRules {
  FloatRules() = default;
  explicit FloatRules(Emitter& e);

  int rounding = FE_TONEAREST;
  bool flushes = false;    // .ftz
  bool saturates = false;  // .sat: to between 0 and 1
  bool rectifies = false;  // .relu
};

Slot read_element(Emitter& e, std::size_t operand, Type type, int element = 0, bool flush = false);

// A float's bits, from the type that it was computed in.
Slot finish_float(Emitter& e, Type type, Slot value, const FloatRules& rules);

// Writes the first operand from compute(0), and for a pair, compute(1).
void write_elements(Emitter& e, Type type, const std::function<Slot(int element)>& compute);

// From the type's own bits to 32, by its sign.
Slot extend(Emitter& e, Type type, Slot value);

// From 32 bits or fewer, already extended, to 64.
Slot widen(Emitter& e, Type type, Slot value);

}  // namespace cudacpu
