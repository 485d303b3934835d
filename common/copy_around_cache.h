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
    constexpr std::size_t line = 16, page = 1024;  // in floats
    for (; done + line <= count; done += line) {
      // The CPU's own prefetcher stops at the end of each page.
      if (done + page < count) __builtin_prefetch(from + done + page, 0, 2);
      for (std::size_t i = done; i < done + line; i += 4)
        _mm_stream_ps(to + i, _mm_loadu_ps(from + i));
    }
    _mm_sfence();
  }
#endif
  std::memcpy(to + done, from + done, (count - done) * sizeof(float));
}
