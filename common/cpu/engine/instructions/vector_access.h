// Loads and stores of several elements a lane.
#pragma once

#include <cstring>

#include "cpu/engine/access.h"

namespace cudacpu {

template <class T>
T value_at(const std::byte* pointer) {
  T value;
  std::memcpy(&value, pointer, sizeof value);
  return value;
}

template <class T>
void load_vector(const Step& step) {
  const Instruction& instruction = step.instruction;
  const int count = instruction.memory.count;
  transfer(step, reading, count * sizeof(T), [&](const Run& run) {
    for_each_lane_of(step, run, [&](int lane, const std::byte* at) {
      for (int i = 0; i < count; ++i)
        step.values<Stored<T>>(instruction.out[i])[lane] = to_lane(value_at<T>(at + i * sizeof(T)));
    });
  });
}

template <class T>
void store_vector(const Step& step) {
  const int count = step.instruction.memory.count;
  transfer(step, writing, count * sizeof(T), [&](const Run& run) {
    for_each_lane_of(step, run, [&](int lane, std::byte* at) {
      for (int i = 0; i < count; ++i)
        std::memcpy(at + i * sizeof(T), &step.in<Stored<T>>(1 + i)[lane], sizeof(T));
    });
  });
}

}  // namespace cudacpu
