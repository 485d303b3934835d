// A matrix or a vector that a call of cuBLAS is given.
#pragma once

#include <cstdlib>
#include <string>

#include "cpu/cublas/call.h"

namespace cudacpu::blas {

// In columns, as cuBLAS takes them. A vector has one row, and its increment as `leading`.
struct Operand {
  static Operand vector(const char* name, const void* start, std::size_t element_bytes, int n,
                        int increment) {
    return {name, start, element_bytes, 1, n, std::abs(increment), true};
  }

  // As it lies in memory, if `operation` makes it rows x columns. Refuses what cuBLAS would.
  static Operand matrix(const char* name, const void* start, std::size_t element_bytes,
                        cublasOperation_t operation, int rows, int columns, int leading);

  bool is_empty() const { return rows == 0 || columns == 0 || batches == 0; }

  template <class T>
  T* in_batch(int batch) const {
    return reinterpret_cast<T*>(address_of(start) + batch * stride * element_bytes);
  }

  Range span() const;
  std::vector<Range> ranges() const;
  std::string description() const;
  std::string advice() const;

  const char* name;
  const void* start;
  std::size_t element_bytes;
  int rows, columns, leading;
  bool is_vector = false;
  int batches = 1;
  long long stride = 0;
};

}  // namespace cudacpu::blas
