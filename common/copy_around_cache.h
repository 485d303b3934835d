// memcpy for floats that this CPU will not read again. On x86 its stores go around the cache, so
// the CPU need not fetch the lines that it is about to overwrite.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstring>

#if defined(__SSE2__) && !defined(CUDACPU_BACKEND)
#include <xmmintrin.h>
#endif

inline void copy_around_cache(float* to, const float* from, std::size_t count) {
  std::size_t done = 0;
#if defined(__SSE2__) && !defined(CUDACPU_BACKEND)
  if (reinterpret_cast<std::size_t>(to) % sizeof(__m128) == 0) {
    for (; done + 4 <= count; done += 4) _mm_stream_ps(to + done, _mm_loadu_ps(from + done));
    _mm_sfence();
  }
#endif
  std::memcpy(to + done, from + done, (count - done) * sizeof(float));
}
