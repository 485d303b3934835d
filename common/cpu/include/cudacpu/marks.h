// What the compiler adds to device code, and the engine knows.
//
// It calls leave_unset for each variable of device code that is declared with no value.
// nvcc would fold such a value away. This one it must keep for as long as anything may read it, and
// the engine knows the instruction by its last operands.
//
// It also passes each index into a local array through `within`. nvcc keeps such an array in
// registers, and would drop an access past its end. The test is folded away where it cannot fail.
#pragma once

#include <type_traits>

namespace cudacpu {

constexpr unsigned unset_mark = 0x756e7365;
constexpr unsigned overrun_mark = 0x6f766572;

// The ends of the names of variables that hold a shared array's strides, and a struct's pointers.
constexpr const char* strides_suffix = "_cudacpu_strides";
constexpr const char* members_suffix = "_cudacpu_members";

constexpr unsigned hash_of_name(const char* name) {
  unsigned hash = 0;
  while (*name != '\0') hash = hash * 31 + static_cast<unsigned char>(*name++);
  return hash % (1U << 31);
}

#ifdef __CUDACC__

template <class T>
constexpr bool is_vector =
    std::is_same_v<T, float2> || std::is_same_v<T, float3> || std::is_same_v<T, float4> ||
    std::is_same_v<T, double2> || std::is_same_v<T, int2> || std::is_same_v<T, int3> ||
    std::is_same_v<T, int4>;

template <class T>
constexpr bool is_accumulator = false;
template <template <class, int, int, int, class, class> class Fragment, class Use, class T, int m,
          int n, int k>
constexpr bool is_accumulator<Fragment<Use, m, n, k, T, void>> = true;

template <unsigned name, class T>
__device__ __forceinline__ void leave_unset(T& variable) {
  if constexpr (std::is_arithmetic_v<T> && !std::is_const_v<T> && !std::is_volatile_v<T>) {
    unsigned ones = 0;
    asm("lop3.b32 %0, %1, %2, 0, 0xff;" : "=r"(ones) : "n"(name), "n"(unset_mark));
    const unsigned long long twice = static_cast<unsigned long long>(ones) << 32 | ones;
    if constexpr (std::is_same_v<T, float>) {
      variable = __uint_as_float(ones);
    } else if constexpr (std::is_same_v<T, double>) {
      variable = __longlong_as_double(static_cast<long long>(twice));
    } else {
      variable = static_cast<T>(twice);
    }
  } else if constexpr (std::is_array_v<T> && sizeof(T) <= 1024) {
#pragma unroll
    for (unsigned i = 0; i < std::extent_v<T>; ++i) leave_unset<name>(variable[i]);
  } else if constexpr (is_accumulator<T>) {
    unsigned words[sizeof variable.x / sizeof(unsigned)];
    leave_unset<name>(words);
    memcpy(variable.x, words, sizeof words);
  } else if constexpr (is_vector<T>) {
    leave_unset<name>(variable.x);
    leave_unset<name>(variable.y);
    if constexpr (sizeof variable > 2 * sizeof variable.x) leave_unset<name>(variable.z);
    if constexpr (sizeof variable > 3 * sizeof variable.x) leave_unset<name>(variable.w);
  }
}

template <unsigned length>
__device__ __forceinline__ void overrun(int index) {
  asm volatile("{ .reg .b32 t; lop3.b32 t, %0, %1, %2, 0xfe; }" ::"r"(index), "n"(overrun_mark),
               "n"(length));
}

template <class Array, class Index>
__device__ __forceinline__ constexpr Index within(Index index) {
  constexpr auto length = std::extent_v<std::remove_reference_t<Array>>;
  if constexpr (std::is_integral_v<Index> && length != 0) {
    if (static_cast<std::make_unsigned_t<decltype(+index)>>(index) >= length)
      overrun<length>(index);
  }
  return index;
}

#endif

}  // namespace cudacpu
