// A function after decoding, and the state of one call of it.
#pragma once

#include <array>
#include <cfenv>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "cpu/engine/fragment.h"
#include "cpu/engine/lanes.h"
#include "cpu/ptx/syntax.h"

namespace cudacpu {

struct Step;
using Effect = void (*)(const Step& step);
using AtomicUpdate = u64 (*)(u64 old, u64 operand, u64 second_operand);

// One PTX instruction becomes one or a few of these.
struct Instruction {
  enum Kind : u8 {
    compute,          // out[0] = function(in...)
    compute_rounded,  // the same, with `immediate` as the rounding mode
    act,              // effect()
    jump,             // to instruction `immediate`
    call,             // in[0] is the address; `immediate` numbers the Routine::Call
    leave,            // returns
    exit,
    arrive,      // at barrier in[0], which counts in[1] threads, without waiting
    barrier,     // the same, and waits. out[0] gets how many threads had in[2] true
    collective,  // waits for the lanes in mask in[0], shares in[1] with them, then effect()
  };

  // Of 32-bit integers, which may wrap.
  enum Arithmetic : u8 { other, sum, product, shift };

  Kind kind = compute;
  u8 lane_bytes = 0;   // of a computed register that keeps its other lanes, or of a shared value
  bool polls = false;  // a loop around it may be waiting for another thread
  bool in_library = false;  // inlined from one, even if it has a line of the user's
  bool moves_bits = false;  // each bit of the result is a bit of an operand, or a mask of them
  bool shifts = false;      // either way and at any width, unlike Arithmetic::shift
  bool aligned = false;     // a barrier that the whole block must reach in this one instruction
  bool needs_observers = false;  // an access that may take no shortcut
  Arithmetic arithmetic = other;
  MemoryOperation memory;
  Slot guard = 0;
  Lanes guard_flip = 0;
  std::array<Slot, 5> in = {};
  std::array<Slot, 4> out = {};
  u64 immediate = 0;  // for memory: the offset from the address in in[0]
  LaneFunction function = nullptr;
  Effect effect = nullptr;
  AtomicUpdate update = nullptr;
  const std::string* line = nullptr;  // the user's FILE:LINE, if it has one
  const Effort* effort = nullptr;     // on the first instruction of each statement
};

// Registers come in these, so that vector loads of them are aligned.
struct alignas(64) RegisterRow {
  std::array<u32, warp_size> lanes;
};

// The undefined bits in one register's lanes.
struct RegisterGarbage {
  int lane_bytes;
  std::array<u64, warp_size> bits;
  std::array<GarbageSource, warp_size> sources;
};

struct Routine;

// The lanes that made a call together share one.
struct Frame {
  Routine* routine = nullptr;
  std::vector<RegisterRow> rows;
  Frame* caller = nullptr;
  const Instruction* call = nullptr;
  int depth = 0;
  Lanes lanes = 0;                        // those that have not returned
  Address stack = 0;                      // its parameters and then its local variables
  std::vector<Lanes> garbage_lanes = {};  // by row; empty until there is garbage
  std::unordered_map<Slot, RegisterGarbage> garbage = {};  // valid in those lanes

  std::byte* registers() { return reinterpret_cast<std::byte*>(rows.data()); }
};

struct Routine {
  // Offsets in the caller's frame.
  struct Call {
    std::vector<std::size_t> arguments;
    std::vector<std::size_t> results;
  };

  const ptx::Function* function = nullptr;
  std::size_t number = 0;  // in its program
  std::vector<Instruction> code;
  std::vector<Effort> efforts;
  std::vector<RegisterRow> first_rows;  // with the constants in place
  std::vector<Call> calls;
  std::vector<MatrixProduct> products;
  std::vector<std::vector<Slot>> coordinates;  // of each copy of a box
  std::vector<std::string> refusals;           // what each unsupported instruction is called
  std::size_t locals_offset = 0;
  std::size_t stack_bytes = 0;
};

}  // namespace cudacpu
