#include "cpu/cublas/system_blas.h"

#include <dlfcn.h>

#include "cpu/api/runtime.h"

namespace cudacpu::blas {
namespace {

void* open_library() {
  for (const char* name : {"libopenblas.so.0", "libblas.so.3"}) {
    void* library = dlopen(name, RTLD_NOW);
    if (library == nullptr) continue;
    // The order of its sums would depend on the number of cores.
    if (void* limit = dlsym(library, "openblas_set_num_threads"))
      reinterpret_cast<void (*)(int)>(limit)(1);
    return library;
  }
  return nullptr;
}

}  // namespace

void* find_routine(const std::string& name) {
  static void* const library = open_library();
  if (void* routine = library == nullptr ? nullptr : dlsym(library, name.c_str())) return routine;
  runtime().findings.report_and_exit(
      CallSite::here(),
      {Kind::unsupported, "the CPU backend runs cuBLAS on the system's BLAS, and finds none",
       "install one: the package is libopenblas0 on Debian and Ubuntu, and openblas elsewhere"});
}

}  // namespace cudacpu::blas
