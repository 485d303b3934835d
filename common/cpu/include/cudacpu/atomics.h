// GPU threads take turns here, so an atomic is a plain update. It is announced as atomic because
// two streams may update the same counter without a race.
#pragma once

#include <cstddef>

namespace cudacpu {
void announce_atomic(const void* address, std::size_t bytes);

template <class T>
struct Same {
  using Type = T;
};
}  // namespace cudacpu

#define CUDACPU_ATOMIC(name, update)                                                               \
  template <class T>                                                                               \
  __attribute__((no_sanitize("thread"), noinline)) T name(T* address,                              \
                                                          typename cudacpu::Same<T>::Type value) { \
    cudacpu::announce_atomic(address, sizeof(T));                                                  \
    const T old = *address;                                                                        \
    *address = (update);                                                                           \
    return old;                                                                                    \
  }
CUDACPU_ATOMIC(atomicAdd, old + value)
CUDACPU_ATOMIC(atomicSub, old - value)
CUDACPU_ATOMIC(atomicExch, value)
CUDACPU_ATOMIC(atomicMin, value < old ? value : old)
CUDACPU_ATOMIC(atomicMax, value > old ? value : old)
CUDACPU_ATOMIC(atomicAnd, old& value)
CUDACPU_ATOMIC(atomicOr, old | value)
CUDACPU_ATOMIC(atomicXor, old ^ value)
CUDACPU_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
CUDACPU_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef CUDACPU_ATOMIC

template <class T>
T atomicCAS(T* address, typename cudacpu::Same<T>::Type expected,
            typename cudacpu::Same<T>::Type value) {
  const T old = atomicAdd(address, 0);
  return old == expected ? atomicExch(address, value) : old;
}
