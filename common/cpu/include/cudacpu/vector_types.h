// float4 and its relatives, with the alignment that a GPU demands of them.
#pragma once

// Clang checks no alignment when it copies a plain struct, but does for a member function's call.
#ifdef __clang__
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDACPU_ASSIGN(Vector)                                        \
  Vector& operator=(const Vector& other) {                            \
    if (this != &other) __builtin_memcpy(&x, &other.x, sizeof other); \
    return *this;                                                     \
  }
#else
#define CUDACPU_ASSIGN(Vector)
#endif

#define CUDACPU_VECTORS(name, T)                                     \
  struct name##1 { T x; };                                           \
  struct alignas(2 * sizeof(T)) name##2 {                            \
    T x, y;                                                          \
    CUDACPU_ASSIGN(name##2)                                          \
  };                                                                 \
  struct name##3 { T x, y, z; };                                     \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {       \
    T x, y, z, w;                                                    \
    CUDACPU_ASSIGN(name##4)                                          \
  };                                                                 \
  inline name##1 make_##name##1(T x) { return {x}; }                 \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }         \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

CUDACPU_VECTORS(char, signed char)
CUDACPU_VECTORS(uchar, unsigned char)
CUDACPU_VECTORS(short, short)
CUDACPU_VECTORS(ushort, unsigned short)
CUDACPU_VECTORS(int, int)
CUDACPU_VECTORS(uint, unsigned)
CUDACPU_VECTORS(long, long)
CUDACPU_VECTORS(ulong, unsigned long)
CUDACPU_VECTORS(longlong, long long)
CUDACPU_VECTORS(ulonglong, unsigned long long)
CUDACPU_VECTORS(float, float)
CUDACPU_VECTORS(double, double)
#undef CUDACPU_VECTORS
#undef CUDACPU_ASSIGN
// NOLINTEND(bugprone-macro-parentheses)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) noexcept
      : x(vx), y(vy), z(vz) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
