// A running kernel and its threads, as a message names them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "cpu/core/buffers.h"

namespace cudacpu {

constexpr int warp_size = 32;
constexpr int warps_a_group = 4;  // that run one wgmma together

// One bit for each lane of a warp.
using Lanes = std::uint32_t;
constexpr Lanes all_lanes = ~Lanes{0};

inline int first_of(Lanes lanes) { return __builtin_ctz(lanes); }
inline bool has_lane(Lanes lanes, int lane) { return (lanes >> lane & 1) != 0; }

template <class Visit>
void for_each_lane(Lanes lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_of(lanes));
}

struct Extent {
  unsigned x = 1, y = 1, z = 1;

  // A double, because an invalid launch may overflow anything else.
  double volume() const { return 1.0 * x * y * z; }

  Extent position_of(std::uint64_t number) const {
    return {static_cast<unsigned>(number % x), static_cast<unsigned>(number / x % y),
            static_cast<unsigned>(number / x / y)};
  }

  // "7" where only x is in use, else "(7, 1, 0)".
  std::string text_of(Extent position) const {
    if (y == 1 && z == 1) return std::to_string(position.x);
    return "(" + std::to_string(position.x) + ", " + std::to_string(position.y) + ", " +
           std::to_string(position.z) + ")";
  }
};

// What a kernel's code says, whichever way it is launched.
struct KernelFacts {
  struct SharedArray {
    std::string name;
    Address begin;
    std::string variable = {};
    std::vector<std::uint32_t> strides = {};  // in bytes, by index; none for a flat array
  };

  std::vector<std::string> parameter_types = {};       // such as "float4 const*"
  std::vector<std::vector<std::string>> members = {};  // the pointers in each struct parameter
  std::vector<SharedArray> shared_arrays = {};         // by address
  const std::string* definition = nullptr;             // FILE:LINE; null for a library's kernel
  // Whether it has fences or the like. If not, only barriers order its threads.
  bool signals = false;
  bool syncs_grid = false;  // by grid.sync(), and not by a barrier of its own making
  bool copies_asynchronously = false;
  bool copies_in_bulk = false;
  bool has_wgmma = false;
  bool has_true_shared_addresses = false;
  bool loads_read_only = false;
};

struct Launch {
  // An argument that may be a pointer.
  struct Pointer {
    std::size_t position;
    Address address;
    const Buffer* buffer;
  };

  std::string name;
  Extent grid;
  Extent block;
  std::size_t dynamic_shared_bytes = 0;
  CallSite site = {};
  const KernelFacts* facts = nullptr;
  std::vector<Pointer> pointers = {};

  // A pointer inside a struct that is an argument. `number` counts those of one struct from 1.
  struct Member {
    int number;
    Pointer pointer;
  };
  std::vector<Member> members = {};
  std::vector<const Buffer*> inputs = {};  // buffers that no store in the kernel's code can reach
  Address grid_barrier = 0;  // the words that grid.sync() counts on, in a cooperative launch

  bool is_cooperative() const { return grid_barrier != 0; }

  bool is_input(const Buffer* buffer) const {
    return std::find(inputs.begin(), inputs.end(), buffer) != inputs.end();
  }

  std::string type_of(const Pointer& pointer) const {
    const std::vector<std::string>& types = facts->parameter_types;
    return pointer.position < types.size() ? types[pointer.position] : "";
  }
};

// One thread, at one line.
struct Thread {
  const Launch* launch;
  std::uint64_t block;
  unsigned number;          // in its block
  unsigned seat;            // of its block: a small number that no other unfinished block has
  const std::string* line;  // null in a library's own kernel

  Place place() const { return {launch->site, line}; }
  unsigned warp() const { return number / warp_size; }
  Thread lane(int lane) const { return {launch, block, warp() * warp_size + lane, seat, line}; }

  std::string in_grid() const {
    return "thread " + launch->block.text_of(launch->block.position_of(number)) + " of block " +
           launch->grid.text_of(launch->grid.position_of(block));
  }

  std::string description() const { return in_grid() + " of " + launch->name; }
};

}  // namespace cudacpu
