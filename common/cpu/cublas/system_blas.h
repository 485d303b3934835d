// The system's BLAS, which does all the arithmetic. It is opened at its first use.
#pragma once

#include <string>
#include <type_traits>

namespace cudacpu::blas {

// Ends the program, and names the package to install, if there is no BLAS.
void* find_routine(const std::string& name);

template <class T>
auto by_reference(const T& value) {
  if constexpr (std::is_pointer_v<T>) {
    return value;
  } else {
    return &value;
  }
}

// Calls a routine such as "gemm" for numbers of type T. It is Fortran, so it takes only addresses,
// and then the length of each argument that is a letter.
template <class T, class Result = void, class... Arguments>
Result run(const char* routine, const Arguments&... arguments) {
  void* found = find_routine((sizeof(T) == 4 ? "s" : "d") + std::string(routine) + "_");
  using Routine = Result (*)(decltype(by_reference(arguments))..., std::size_t, std::size_t);
  return reinterpret_cast<Routine>(found)(by_reference(arguments)..., 1, 1);
}

}  // namespace cudacpu::blas
