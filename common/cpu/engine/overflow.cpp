#include "cpu/engine/overflow.h"

#include <set>

namespace cudacpu {
namespace {

std::optional<Overflow> overflow_in(const Step& step, const Instruction& instruction, int lane) {
  const auto value = [&](Slot slot) { return s64{step.values<s32>(slot)[lane]}; };
  const s64 a = value(instruction.in[0]);
  const s64 b = instruction.arithmetic == Instruction::shift
                    ? s64{1} << (value(instruction.in[1]) & 31)
                    : value(instruction.in[1]);
  const s64 c = instruction.in[2] != 0 ? value(instruction.in[2]) : 0;
  const bool adds = instruction.arithmetic == Instruction::sum;
  const s64 exact = adds ? a + b : a * b + c;
  const s64 result = value(instruction.out[0]);
  if (exact == result || static_cast<s32>(exact) != result) return std::nullopt;
  return Overflow{instruction.line, std::to_string(a) + (adds ? " + " : " * ") + std::to_string(b) +
                                        (c != 0 ? " + " + std::to_string(c) : "")};
}

}  // namespace

std::optional<Overflow> overflow_before(const Step& step, int lane) {
  std::optional<Overflow> earliest;
  std::set<Slot> needed = {step.instruction.in[0]};
  // Left and then right again is how a byte is cut out of a word, so those bits are meant to go.
  std::set<Slot> shifted_right;
  for (const Instruction* at = &step.instruction; at != step.frame.routine->code.data();) {
    const Instruction& instruction = *--at;
    if (needed.erase(instruction.out[0]) == 0 || instruction.function == nullptr) continue;
    needed.insert(instruction.in.begin(), instruction.in.end());
    const bool shifts_left = instruction.arithmetic == Instruction::shift;
    const bool cuts_out = shifted_right.erase(instruction.out[0]) != 0 && shifts_left;
    if (instruction.shifts && !shifts_left) shifted_right.insert(instruction.in[0]);
    if (instruction.arithmetic == Instruction::other || cuts_out) continue;
    if (auto found = overflow_in(step, instruction, lane)) earliest = std::move(found);
  }
  return earliest;
}

}  // namespace cudacpu
