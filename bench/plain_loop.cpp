#include "arrays.h"

void add_unchecked(Arrays v, std::size_t n) {
  for (std::size_t i = 0; i < n; ++i) v.c[i] = v.a[i] + v.b[i];
}
