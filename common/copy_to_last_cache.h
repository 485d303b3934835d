// memcpy for floats that the GPU will fetch next. A plain copy leaves them in the writing core's
// own cache, which the GPU reads at half speed. This one hands them on to the last cache, which all
// cores share. A CPU that cannot do so just copies.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstring>

inline void copy_to_last_cache(float* to, const float* from, std::size_t count) {
  std::size_t done = 0;
#if defined(__x86_64__) && !defined(CUDACPU_BACKEND)
  // A core keeps more lines under way if it works on several parts at once.
  constexpr std::size_t parts = 4;
  constexpr std::size_t line = 16, ahead = 8 * line, behind = 16 * line;  // in floats
  const std::size_t part_n = count / (parts * line) * line;
  done = parts * part_n;
  for (std::size_t offset = 0; offset < part_n; offset += line) {
    for (std::size_t at = offset; at < done; at += part_n) {
      if (offset + ahead < part_n) {
        __builtin_prefetch(from + at + ahead, 0, 2);
        asm volatile("prefetchw %0" : : "m"(to[at + ahead]));
      }
      std::memcpy(to + at, from + at, line * sizeof(float));
      if (offset >= behind) asm volatile("cldemote %0" : : "m"(to[at - behind]));
    }
  }
#endif
  std::memcpy(to + done, from + done, (count - done) * sizeof(float));
}
