// The device functions that <math.h> lacks. The fast approximations are exact here.
#pragma once

#include <math.h>

#include <type_traits>

namespace cudacpu {
template <class A, class B>
using Common =
    std::enable_if_t<std::is_arithmetic_v<A> && std::is_arithmetic_v<B>, decltype(+A{} + B{})>;

template <class To, class From>
To same_bits(From value) {
  return __builtin_bit_cast(To, value);
}

constexpr double pi = 3.14159265358979323846;
}  // namespace cudacpu

// As on a GPU, a NaN loses to a number.
template <class A, class B, class T = cudacpu::Common<A, B>>
T min(A a, B b) {
  return T(b) < T(a) || isnan(static_cast<double>(a)) ? T(b) : T(a);
}
template <class A, class B, class T = cudacpu::Common<A, B>>
T max(A a, B b) {
  return T(b) > T(a) || isnan(static_cast<double>(a)) ? T(b) : T(a);
}

inline float cudacpu_rsqrtf(float x) { return 1.0F / sqrtf(x); }
inline double cudacpu_rsqrt(double x) { return 1.0 / sqrt(x); }
inline float cudacpu_sinpif(float x) { return static_cast<float>(sin(cudacpu::pi * x)); }
inline float cudacpu_cospif(float x) { return static_cast<float>(cos(cudacpu::pi * x)); }
// Macros, because some versions of the C library declare these names too.
#define rsqrtf cudacpu_rsqrtf
#define rsqrt cudacpu_rsqrt
#define sinpif cudacpu_sinpif
#define cospif cudacpu_cospif
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf

inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0.0F), 1.0F); }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __frcp_rn(float x) { return 1.0F / x; }
inline int __float2int_rn(float x) { return static_cast<int>(nearbyintf(x)); }
inline int __float2int_rz(float x) { return static_cast<int>(x); }
inline float __int2float_rn(int x) { return static_cast<float>(x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (1ULL * a * b) >> 32; }

inline int __float_as_int(float x) { return cudacpu::same_bits<int>(x); }
inline unsigned __float_as_uint(float x) { return cudacpu::same_bits<unsigned>(x); }
inline float __int_as_float(int x) { return cudacpu::same_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return cudacpu::same_bits<float>(x); }
inline long long __double_as_longlong(double x) { return cudacpu::same_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return cudacpu::same_bits<double>(x); }
