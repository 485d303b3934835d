// A register is an array with a value for each lane, and an instruction is a loop over the lanes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/bits.h"
#include "cpu/core/observer.h"

namespace cudacpu {

using course::same_bits;
using s8 = std::int8_t;
using u8 = std::uint8_t;
using s16 = std::int16_t;
using u16 = std::uint16_t;
using s32 = std::int32_t;
using u32 = std::uint32_t;
using s64 = std::int64_t;
using u64 = std::uint64_t;

// Where a register's lanes start among a frame's registers, in bytes. 0 stands for no register.
using Slot = u32;

// A lane holds 32 or 64 bits. Above a narrower value the bits mean nothing, and true is all ones.
template <class T>
using Stored = std::conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
T from_lane(Stored<T> bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return same_bits<T>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
Stored<T> to_lane(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return same_bits<Stored<T>>(value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? ~0U : 0U;
  } else {
    return static_cast<Stored<T>>(value);  // NOLINT(bugprone-signed-char-misuse): extends the sign
  }
}

// Loops vectorise with this table, and not with 1 << lane.
template <class T>
constexpr std::array<T, warp_size> lane_bit = [] {
  std::array<T, warp_size> bits{};
  for (int lane = 0; lane < warp_size; ++lane) bits[lane] = T{1} << lane;
  return bits;
}();

inline Lanes true_lanes(const u32* predicate) {
  Lanes lanes = 0;
  for (int lane = 0; lane < warp_size; ++lane) lanes |= predicate[lane] & lane_bit<u32>[lane];
  return lanes;
}

template <class T>
void copy_lanes(T* __restrict to, const T* __restrict from, Lanes lanes) {
  for (int lane = 0; lane < warp_size; ++lane) {
    const T chosen = (lanes & lane_bit<T>[lane]) != 0 ? ~T{0} : 0;
    to[lane] = (from[lane] & chosen) | (to[lane] & ~chosen);
  }
}

// Computes all 32 lanes, active or not, so it must be safe on any bits. Returns the width of a lane
// of the result, in bytes.
using LaneFunction = int (*)(const std::byte* registers, const Slot* in, void* out);

template <auto operation, class Result, class... Operands, std::size_t... i>
[[gnu::always_inline]] inline int each_lane(Result (* /*signature*/)(Operands...),
                                            std::index_sequence<i...> /*positions*/,
                                            const std::byte* registers, const Slot* in, void* out) {
  const void* const sources[] = {registers + in[i]...};
  // Each lane is read before it is written, so the output may be one of the sources.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (int lane = 0; lane < warp_size; ++lane) {
    static_cast<Stored<Result>*>(out)[lane] = to_lane(
        operation(from_lane<Operands>(static_cast<const Stored<Operands>*>(sources[i])[lane])...));
  }
  return sizeof(Stored<Result>);
}

template <class Result, class... Operands>
constexpr auto positions_of(Result (* /*signature*/)(Operands...)) {
  return std::index_sequence_for<Operands...>();
}

// Turns a function of plain values, such as float add(float, float), into one of whole registers.
template <auto operation>
int over_lanes(const std::byte* registers, const Slot* in, void* out) {
  return each_lane<operation>(operation, positions_of(operation), registers, in, out);
}

template <auto operation>
constexpr LaneFunction lanewise = over_lanes<operation>;

}  // namespace cudacpu
