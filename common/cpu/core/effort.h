// What a PTX instruction is likely to become in machine code.
#pragma once

#include <cstdint>
#include <vector>

namespace cudacpu {

struct Effort {
  enum Role : std::uint8_t {
    arithmetic,
    load,
    store,
    atomic,
    local_access,
    shuffle,
    barrier,
    branch,
    warpgroup_product,
    product_fence,
    tested,      // an exact quotient or root, which ends in a branch to code for the rare operands
    short_skip,  // a branch over a few instructions, which ptxas turns into predicates
  };

  // Machine instructions: all of them, and those that need each narrower pipe.
  float issued = 1;
  float logic = 0, multiplies = 0, fp64 = 0, special = 0;
  float depth = 1;            // how many of the plain ones the result waits for, one after another
  float shared_accesses = 0;  // of a short skip: those that it turns off, which still take a turn
  Role role = arithmetic;
  bool is_float = false;
  bool is_read_only = false;       // a load that may move ahead of stores
  bool is_predicated = false;      // its skip has paid for its first turn
  std::uint8_t rounds_joined = 1;  // a loop's branch, where ptxas unrolls further
  std::uint32_t products = 0;      // multiply-adds of this warp on the tensor cores
  bool is_tf32 = false;
  std::vector<std::uint32_t> sources = {}, results = {};  // PTX registers
};

}  // namespace cudacpu
