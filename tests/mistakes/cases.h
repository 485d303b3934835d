// Each case in this folder makes one mistake, or comes close to one and is right. The comment above
// a faulty one gives its kind, and words that the finding must hold. The finding must also cite
// each line that is marked with an exclamation mark. They are for the CPU backend: some would hang
// a GPU.
#pragma once

#include <map>
#include <string>

constexpr int n = 256;
constexpr unsigned everyone = 0xffffffff;

// `ones` and `zeros` are filled, and `fresh` comes straight from cudaMalloc.
using Case = void (*)(int* ones, int* zeros, int* fresh);

inline std::map<std::string, Case>& cases() {
  static std::map<std::string, Case> all;
  return all;
}

inline bool add_case(const char* name, Case run) noexcept {
  return cases().emplace(name, run).second;
}

#define ON_HOST(name)                                  \
  void run_##name(int*, int*, int*);                   \
  const bool has_##name = add_case(#name, run_##name); \
  void run_##name(int* ones, int* zeros, int* fresh)

// NOLINTBEGIN(bugprone-macro-parentheses): a launch takes none
#define KERNEL(name, blocks, threads)                              \
  __global__ void name(int* ones, int* zeros, int* fresh);         \
  ON_HOST(name) { name<<<blocks, threads>>>(ones, zeros, fresh); } \
  __global__ void name(int* ones, int* zeros, int* fresh)
// NOLINTEND(bugprone-macro-parentheses)

#define T static_cast<int>(threadIdx.x)
#define I static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x)
